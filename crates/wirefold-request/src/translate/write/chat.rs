//! OpenAI Chat Completions, and the servers that imitate it.

use super::pieces;
use crate::Target;
use crate::translate::conversation::{
    Body, Choice, Conversation, Format, Media, MediaKind, Part, Role, Tool, Turn, json, texts,
};
use crate::translate::json::{Members, Out};

pub(super) fn write(conversation: &Conversation<'_>, target: Target, out: &mut Out<'_>) {
    let settings = &conversation.settings;
    let limit = if target == Target::OpenAi { "max_completion_tokens" } else { "max_tokens" };
    pieces::model(settings, out);
    out.raw_if(limit, json(&settings.max_tokens))
        .raw_if("temperature", json(&settings.temperature))
        .raw_if("top_p", json(&settings.top_p))
        .raw_if("seed", json(&settings.seed))
        .raw_if("frequency_penalty", json(&settings.frequency_penalty))
        .raw_if("presence_penalty", json(&settings.presence_penalty))
        .raw_if("stream", pieces::stream(conversation))
        .raw_if("stream_options", settings.stream.then_some(r#"{"include_usage":true}"#));
    pieces::stop("stop", settings, out);
    settings.format.as_ref().map(|it| out.nest("response_format", |out| format(it, out)));
    out.text_if("reasoning_effort", pieces::openai_effort(settings));
    out.plain_key("messages").array(|out| {
        if !conversation.system.is_empty() {
            out.object(|out| {
                out.text("role", "system").lines("content", "", texts(&conversation.system))
            });
        }
        conversation.turns.iter().for_each(|it| turn(it, out));
    });
    if !conversation.tools.is_empty() {
        tools(&conversation.tools, out.plain_key("tools"));
    }
    conversation.choice.iter().for_each(|it| choice(it, out.plain_key("tool_choice")));
    out.raw_if("parallel_tool_calls", settings.serial_calls.map(|_| "false"));
}

fn turn(turn: &Turn<'_>, out: &mut Out<'_>) {
    if let Some(Body::Result(_)) = turn.parts.first().map(|part| &part.body) {
        for part in &turn.parts {
            let Body::Result(outcome) = &part.body else { continue };
            out.object(|out| {
                out.text("role", "tool").text("tool_call_id", &outcome.id);
                pieces::result_text("content", outcome, out);
            });
        }
        return;
    }
    out.object(|out| {
        out.text("role", turn.role.name());
        match turn.role {
            Role::Assistant => assistant(turn, out),
            Role::User if !turn.is_plain => _ = out.objects("content", &turn.parts, user_part),
            _ => out.lines("content", "", texts(&turn.parts)),
        }
    });
}

fn user_part(out: &mut Out<'_>, part: &Part<'_>) {
    let Some(media) = part.as_media() else {
        out.text("type", "text").text("text", part.as_text().unwrap_or_default());
        return;
    };
    let (kind, members): (_, fn(&Media<'_>, &mut Out<'_>)) = match media.kind() {
        MediaKind::Image => ("image_url", |image, out| {
            pieces::url("url", image, out);
            out.text_if("detail", image.detail);
        }),
        MediaKind::Audio => ("input_audio", |audio, out| {
            pieces::base64("data", audio, out);
            out.text_if("format", audio.format());
        }),
        _ => ("file", |file, out| {
            out.text("filename", file.filename.unwrap_or("document.pdf"));
            pieces::url("file_data", file, out);
        }),
    };
    out.text("type", kind).nest(kind, |out| members(media, out));
}

fn assistant(turn: &Turn<'_>, out: &mut Out<'_>) {
    let has_calls = turn.calls().next().is_some();
    if has_calls && texts(&turn.parts).next().is_none() {
        out.plain_key("content").raw("null");
    } else {
        out.lines("content", "", texts(&turn.parts));
    }
    // Some servers demand the key beside calls, so reasoning whose text was withheld still gives it.
    let mut thoughts = turn.parts.iter().filter_map(reasoning).peekable();
    if thoughts.peek().is_some() {
        out.lines("reasoning_content", "", thoughts.filter(|text| !text.is_empty()));
    }
    let signed = |is_reasoning| {
        let is_wanted = move |part: &&Part<'_>| part.is_reasoning() == is_reasoning;
        turn.parts.iter().filter(is_wanted).filter(|part| part.signature().is_some())
    };
    if signed(true).next().is_some() {
        out.objects("reasoning_details", signed(true), detail);
    }
    signed(false)
        .rfind(|part| part.as_text().is_some())
        .inspect(|text| google_signature(text, out));
    if has_calls {
        out.objects("tool_calls", turn.calls(), |out, (part, call)| {
            out.text("id", &call.id).text("type", "function").nest("function", |out| {
                out.text("name", &call.name);
                pieces::arguments_as_text(call.arguments, out);
            });
            google_signature(part, out);
        });
    }
}

fn reasoning<'p>(part: &'p Part<'_>) -> Option<&'p str> {
    if let Body::Reasoning(text) = &part.body { Some(text) } else { None }
}

fn detail(out: &mut Out<'_>, part: &Part<'_>) {
    match reasoning(part) {
        Some(text) => out
            .text("type", "reasoning.text")
            .text("text", text)
            .text_if("signature", part.signature()),
        None => out.text("type", "reasoning.encrypted").text_if("data", part.signature()),
    };
    out.text_if("id", part.issued_id()).text_if("format", part.extra("format"));
}

fn google_signature(part: &Part<'_>, out: &mut Out<'_>) {
    if let Some(signature) = part.signature() {
        out.nest("extra_content", |out| {
            out.nest("google", |out| _ = out.text("thought_signature", signature));
        });
    }
}

pub(super) fn tools(tools: &[Tool<'_>], out: &mut Out<'_>) {
    let function = |tool: &Tool<'_>, out: &mut Out<'_>| {
        out.text("name", tool.upstream_name())
            .text_if("description", tool.description.as_deref())
            .raw_if("parameters", tool.schema.as_ref().map(|it| it.json()).as_deref())
            .raw_if("strict", tool.strict.map(pieces::flag));
    };
    out.array(|out| {
        for tool in tools {
            out.object(|out| {
                _ = out.text("type", "function").nest("function", |out| function(tool, out))
            });
        }
    });
}

fn choice(choice: &Choice<'_>, out: &mut Out<'_>) {
    let named = |out: &mut Out<'_>, name: &str| {
        out.text("type", "function").nest("function", |out| _ = out.text("name", name));
    };
    let mode = choice.mode.name();
    match choice.forced() {
        Some(name) => out.object(|out| named(out, name)),
        None if choice.among.is_empty() => out.string(mode),
        None => out.object(|out| {
            out.text("type", "allowed_tools").nest("allowed_tools", |out| {
                out.text("mode", mode).objects("tools", &choice.among, |out, it| named(out, &it.1));
            });
        }),
    };
}

fn format(format: &Format<'_>, out: &mut Out<'_>) {
    if format.schema.is_none() {
        out.text("type", "json_object");
    } else {
        out.text("type", "json_schema")
            .nest("json_schema", |out| pieces::openai_schema(format, out));
    }
}
