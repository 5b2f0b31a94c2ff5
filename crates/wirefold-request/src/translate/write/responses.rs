//! OpenAI Responses.

use super::pieces;
use crate::translate::conversation::{
    Body, Choice, Conversation, MediaKind, Outcome, Part, Role, Settings, Turn, json, texts,
};
use crate::translate::json::{Members, Out};
use crate::translate::schema::NO_ARGUMENTS;

pub(super) fn write(conversation: &Conversation<'_>, out: &mut Out<'_>) {
    pieces::model(&conversation.settings, out);
    settings(&conversation.settings, out);
    out.raw_if("stream", pieces::stream(conversation));
    if !conversation.system.is_empty() {
        out.lines("instructions", "", texts(&conversation.system));
    }
    out.plain_key("input").array(|out| conversation.turns.iter().for_each(|it| turn(it, out)));
    if let Some(search) = conversation.server_tools.first() {
        out.objects("tools", [search], |out, search| {
            out.text("type", "web_search");
            if let Some(domains) = search.domains {
                out.nest("filters", |out| {
                    _ = out.plain_key("allowed_domains").raw(&domains.compact())
                });
            }
        });
    } else if !conversation.tools.is_empty() {
        out.objects("tools", &conversation.tools, |out, tool| {
            let schema = tool.schema.as_ref().map_or(NO_ARGUMENTS.into(), |it| it.json());
            out.text("type", "function").text("name", tool.upstream_name());
            out.text_if("description", tool.description.as_deref());
            // A tool that does not say is strict.
            out.plain_key("parameters")
                .raw(&schema)
                .plain_key("strict")
                .raw(pieces::flag(tool.strict == Some(true)));
        });
    }
    conversation.choice.iter().for_each(|it| choice(it, out.plain_key("tool_choice")));
}

fn settings(settings: &Settings<'_>, out: &mut Out<'_>) {
    let include = settings.encrypts_reasoning.then_some(r#"["reasoning.encrypted_content"]"#);
    out.raw_if("max_output_tokens", json(&settings.max_tokens))
        .raw_if("temperature", json(&settings.temperature))
        .raw_if("top_p", json(&settings.top_p))
        .raw_if("parallel_tool_calls", settings.serial_calls.map(|_| "false"))
        .raw_if("store", Some("false"))
        .raw_if("include", include);
    if let Some(effort) = pieces::openai_effort(settings) {
        let summary = (settings.is_reasoning_on() && settings.shows_reasoning()).then_some("auto");
        out.nest("reasoning", |out| _ = out.text("effort", effort).text_if("summary", summary));
    }
    if let Some(format) = &settings.format {
        out.nest("text", |out| {
            out.nest("format", |out| match format.schema {
                Some(_) => {
                    pieces::openai_schema(format, out.text("type", "json_schema"));
                    out.raw_if("strict", format.strict.is_none().then_some("false"));
                }
                None => _ = out.text("type", "json_object"),
            });
        });
    }
}

fn turn(turn: &Turn<'_>, out: &mut Out<'_>) {
    let has_results = matches!(turn.parts.first().map(|part| &part.body), Some(Body::Result(_)));
    if turn.role == Role::Assistant || has_results {
        let items = turn
            .parts
            .chunk_by(is_one_item)
            .filter(|parts| texts(parts).next().is_some() || parts[0].as_text().is_none());
        return items.for_each(|parts| _ = out.object(|out| item(parts, out)));
    }
    out.object(|out| {
        out.text("role", turn.role.name());
        if turn.is_plain || turn.role.is_system() {
            out.lines("content", "", texts(&turn.parts));
        } else {
            out.objects("content", &turn.parts, |out, part| input_part("", part, out));
        }
    });
}

fn is_one_item(first: &Part<'_>, second: &Part<'_>) -> bool {
    first.issued_id() == second.issued_id()
        && match first.body {
            Body::Text(_) => second.as_text().is_some(),
            Body::Reasoning(_) => second.is_reasoning(),
            _ => false,
        }
}

fn item(parts: &[Part<'_>], out: &mut Out<'_>) {
    let first = &parts[0];
    match (&first.body, first.issued_id()) {
        (Body::Call(call), _) => {
            // The id of a custom call's item would be refused on a function's.
            let id = first.extra("item_id").filter(|_| first.extra("type").is_none());
            out.text("type", "function_call").text_if("id", id);
            out.text("call_id", &call.id).text("name", &call.name);
            pieces::arguments_as_text(call.arguments, out);
        }
        (Body::Result(outcome), _) => result(outcome, out),
        (Body::Text(_), None) => out.text("role", "assistant").lines("content", "", texts(parts)),
        (Body::Text(_), Some(id)) => {
            out.text("type", "message").text("id", id).text("status", "completed");
            out.text("role", "assistant").text_if("phase", first.extra("phase"));
            out.objects("content", texts(parts), |out, text| {
                out.text("type", "output_text")
                    .text("text", text)
                    .plain_key("annotations")
                    .raw("[]");
            });
        }
        (_, id) => {
            out.text("type", "reasoning").text_if("id", id.or(first.extra("item_id")));
            reasoning(parts, out);
        }
    }
}

fn reasoning(parts: &[Part<'_>], out: &mut Out<'_>) {
    for (key, kind) in [("summary", "summary_text"), ("content", "reasoning_text")] {
        let texts = parts.iter().filter_map(|part| match &part.body {
            Body::Reasoning(text) if part.extra("type").unwrap_or("summary_text") == kind => {
                Some(text)
            }
            _ => None,
        });
        if key == "summary" || texts.clone().next().is_some() {
            out.objects(key, texts, |out, text| _ = out.text("type", kind).text("text", text));
        }
    }
    out.text_if("encrypted_content", parts.iter().rev().find_map(Part::signature));
}

fn result(outcome: &Outcome<'_>, out: &mut Out<'_>) {
    out.text("type", "function_call_output").text("call_id", &outcome.id);
    if outcome.parts.iter().all(|part| part.as_media().is_none()) {
        return pieces::result_text("output", outcome, out);
    }
    let mut label = pieces::error_label(outcome);
    out.plain_key("output").array(|out| {
        if outcome.is_error && outcome.parts[0].as_text().is_none() {
            out.object(|out| {
                _ = out.text("type", "input_text").text("text", std::mem::take(&mut label))
            });
        }
        for part in &outcome.parts {
            out.object(|out| input_part(std::mem::take(&mut label), part, out));
        }
    });
}

/// `label` goes in front of a text.
fn input_part(label: &str, part: &Part<'_>, out: &mut Out<'_>) {
    match part.as_media() {
        None => out.text("type", "input_text").lines("text", label, part.as_text().into_iter()),
        Some(image) if image.kind() == MediaKind::Image => {
            pieces::url("image_url", image, out.text("type", "input_image"));
            out.text("detail", image.detail.unwrap_or("auto"));
        }
        Some(file) if file.url().is_some() => {
            pieces::url("file_url", file, out.text("type", "input_file"))
        }
        Some(file) => {
            out.text("type", "input_file")
                .text("filename", file.filename.unwrap_or("document.pdf"));
            pieces::url("file_data", file, out);
        }
    }
}

fn choice(choice: &Choice<'_>, out: &mut Out<'_>) {
    let named = |out: &mut Out<'_>, name: &str| _ = out.text("type", "function").text("name", name);
    let mode = choice.mode.name();
    match choice.forced() {
        Some(name) => out.object(|out| named(out, name)),
        None if choice.among.is_empty() => out.string(mode),
        None => out.object(|out| {
            out.text("type", "allowed_tools").text("mode", mode);
            out.objects("tools", &choice.among, |out, it| named(out, &it.1));
        }),
    };
}
