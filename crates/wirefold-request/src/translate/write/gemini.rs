//! Gemini's `generateContent`.

use super::pieces;
use crate::report::Reports;
use crate::translate::conversation::{
    Body, Choice, Conversation, Media, Mode, Outcome, Part, Reasoning, Role, Settings, Turn, json,
    texts,
};
use crate::translate::json::{Members, Out};

/// What Google documents in place of the signature of a call that another model made.
pub(in crate::translate) const SKIP_SIGNATURE: &str = "skip_thought_signature_validator";

pub(super) fn write<'a>(
    conversation: &Conversation<'a>,
    out: &mut Out<'_>,
    reports: &mut Reports<'a>,
) {
    if !conversation.system.is_empty() {
        out.nest("systemInstruction", |out| {
            out.objects("parts", texts(&conversation.system), |out, text| {
                _ = out.text("text", text)
            });
        });
    }
    let mut has_ids = true;
    out.objects("contents", &conversation.turns, |out, turn| {
        if turn.role == Role::Assistant {
            // Calls that Gemini made with no ids go back with none, and so do their results.
            has_ids = !turn.calls().any(|(it, _)| it.state.is_some() && it.issued_id().is_none());
        }
        content(turn, has_ids, out, reports);
    });
    if !conversation.server_tools.is_empty() {
        out.plain_key("tools").raw(r#"[{"googleSearch":{}}]"#);
    } else if !conversation.tools.is_empty() {
        out.objects("tools", [&conversation.tools], |out, tools| {
            out.objects("functionDeclarations", tools, |out, tool| {
                let schema = tool.schema.as_ref().map(|it| it.json());
                out.text("name", tool.upstream_name())
                    .text_if("description", tool.description.as_deref());
                out.raw_if("parametersJsonSchema", schema.as_deref());
            });
        });
    }
    if let Some(it) = &conversation.choice {
        out.nest("toolConfig", |out| _ = out.nest("functionCallingConfig", |out| choice(it, out)));
    }
    out.nest("generationConfig", |out| settings(&conversation.settings, out));
}

fn content<'a>(turn: &Turn<'a>, has_ids: bool, out: &mut Out<'_>, reports: &mut Reports<'a>) {
    out.text("role", if turn.role == Role::Assistant { "model" } else { "user" });
    let mut is_first_call = true;
    out.objects("parts", &turn.parts, |out, part| {
        let mut signature = part.signature();
        match &part.body {
            Body::Text(text) => _ = out.text("text", text),
            Body::Reasoning(text) => _ = out.text("text", text).plain_key("thought").raw("true"),
            Body::Redacted | Body::Signature(_) => _ = out.text("text", ""),
            Body::Media(it) => media(out, it),
            Body::Call(call) => {
                out.nest("functionCall", |out| {
                    out.text_if("id", has_ids.then_some(&call.id)).text("name", &call.name);
                    pieces::arguments_as_object(
                        part,
                        call.arguments,
                        out.plain_key("args"),
                        reports,
                    );
                });
                if std::mem::take(&mut is_first_call) && signature.is_none() {
                    reports.add(part.at, "invented the signature that has Gemini skip its check");
                    signature = Some(SKIP_SIGNATURE);
                }
            }
            Body::Result(outcome) => {
                out.nest("functionResponse", |out| {
                    result(outcome, out.text_if("id", has_ids.then_some(&outcome.id)));
                });
            }
        }
        out.text_if("thoughtSignature", signature);
    });
}

fn media(out: &mut Out<'_>, media: &Media<'_>) {
    match media.url() {
        Some(url) => {
            out.nest("fileData", |out| _ = out.text("mimeType", &media.mime).text("fileUri", url))
        }
        None => out.nest("inlineData", |out| {
            pieces::base64("data", media, out.text("mimeType", &media.mime))
        }),
    };
}

fn result(outcome: &Outcome<'_>, out: &mut Out<'_>) {
    out.text("name", &outcome.name);
    let mut all = texts(&outcome.parts);
    // Gemini takes a `$ref` for the name of one of the result's files, and refuses it.
    let object = match (all.next(), all.next()) {
        (Some(only), None)
            if !outcome.is_error && only.starts_with('{') && !only.contains("$ref") =>
        {
            pieces::object_in(only)
        }
        _ => None,
    };
    let key = if outcome.is_error { "error" } else { "output" };
    match object {
        Some(object) => out.plain_key("response").raw(&object),
        None => out.nest("response", |out| out.lines(key, "", texts(&outcome.parts))),
    };
    let mut files = outcome.parts.iter().filter_map(Part::as_media).peekable();
    if files.peek().is_some() {
        out.objects("parts", files, media);
    }
}

fn choice(choice: &Choice<'_>, out: &mut Out<'_>) {
    let mode = match choice.mode {
        Mode::Auto if choice.among.is_empty() => "AUTO",
        Mode::Auto => "VALIDATED",
        Mode::None => "NONE",
        Mode::Required => "ANY",
    };
    out.text("mode", mode);
    if !choice.among.is_empty() {
        out.plain_key("allowedFunctionNames").array(|out| {
            choice.among.iter().for_each(|(_, name)| _ = out.escaped(name));
        });
    }
}

fn settings(settings: &Settings<'_>, out: &mut Out<'_>) {
    out.raw_if("maxOutputTokens", json(&settings.max_tokens))
        .raw_if("temperature", json(&settings.temperature))
        .raw_if("topP", json(&settings.top_p))
        .raw_if("topK", json(&settings.top_k))
        .raw_if("seed", json(&settings.seed))
        .raw_if("frequencyPenalty", json(&settings.frequency_penalty))
        .raw_if("presencePenalty", json(&settings.presence_penalty));
    pieces::stop("stopSequences", settings, out);
    if let Some(format) = &settings.format {
        out.text("responseMimeType", "application/json");
        out.raw_if("responseJsonSchema", format.schema.as_ref().map(|it| it.json()).as_deref());
    }
    let Some(reasoning) = settings.reasoning else { return };
    out.nest("thinkingConfig", |out| {
        match reasoning {
            Reasoning::Off => out.plain_key("thinkingBudget").raw("0"),
            Reasoning::Adaptive => out.plain_key("thinkingBudget").raw("-1"),
            Reasoning::Budget(budget) => out.plain_key("thinkingBudget").raw(&budget.to_string()),
            Reasoning::Effort(effort) => {
                out.text("thinkingLevel", &effort.name().to_ascii_uppercase())
            }
        };
        let is_shown = settings.is_reasoning_on() && settings.shows_reasoning();
        out.raw_if("includeThoughts", is_shown.then_some("true"));
    });
}
