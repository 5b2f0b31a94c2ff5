//! What more than one dialect writes in the same way.

use std::borrow::Cow;
use std::iter;

use json_shape::{is_json, tidy};

use crate::lookup::Lookup;
use crate::report::Reports;
use crate::translate::conversation::{
    Arguments, Conversation, Format, Media, Outcome, Part, Reasoning, Settings, Source, texts,
};
use crate::translate::json::{Members, Out, has_line_break, on_one_line, unescaped};

/// How deep JSON that came as text may nest. With the request around it, a server still reads it.
const MAX_DEPTH: usize = 100;

pub(super) const EMPTY_RESULT: &str = "[empty tool result]";

pub(super) fn model(settings: &Settings<'_>, out: &mut Out<'_>) {
    settings.model.as_ref().map(|model| out.plain_key("model").string(model));
}

pub(super) fn stop(key: &str, settings: &Settings<'_>, out: &mut Out<'_>) {
    if !settings.stop.is_empty() {
        out.plain_key(key)
            .array(|out| settings.stop.iter().for_each(|it| _ = out.raw(it.source())));
    }
}

/// Standard, padded base64, or a URL.
fn source<'m>(media: &'m Media<'_>) -> impl Iterator<Item = &'m str> {
    let (mut rest, is_loose) = match &media.source {
        Source::Base64(text) | Source::Url(text) => (*text, false),
        Source::LooseBase64(digits) => (&**digits, true),
    };
    let padding = if is_loose { &"==="[..rest.len().wrapping_neg() % 4] } else { "" };
    let pieces = iter::from_fn(move || {
        let loose = is_loose.then(|| memchr::memchr2(b'-', b'_', rest.as_bytes())).flatten();
        let piece;
        (piece, rest) = rest.split_at(loose.map_or(rest.len(), |at| at.max(1)));
        match piece {
            "" => None,
            "-" if is_loose => Some("+"),
            "_" if is_loose => Some("/"),
            _ => Some(piece),
        }
    });
    pieces.chain([padding])
}

pub(super) fn base64(key: &str, media: &Media<'_>, out: &mut Out<'_>) {
    out.plain_key(key).escaped_string(source(media));
}

/// The media's own URL, or a `data:` URL.
pub(super) fn url(key: &str, media: &Media<'_>, out: &mut Out<'_>) {
    let header = ["data:", &media.mime, ";base64,"].into_iter().filter(|_| media.url().is_none());
    out.plain_key(key).escaped_string(header.chain(source(media)));
}

/// Arguments as a string of JSON.
pub(super) fn arguments_as_text(arguments: Arguments<'_>, out: &mut Out<'_>) {
    match arguments {
        Arguments::Empty => out.text("arguments", "{}"),
        Arguments::Json(json) => out.text("arguments", json),
        Arguments::Value(value) => out.plain_key("arguments").string(&value.compact()),
        Arguments::Input(text) => out.plain_key("arguments").escaped_string(
            [r#"{\"input\":\""#].into_iter().chain(json_shape::escape(text)).chain([r#"\"}"#]),
        ),
    };
}

/// Arguments as an object. Any that are not one become its only member.
pub(super) fn arguments_as_object<'a>(
    part: &Part<'a>,
    arguments: Arguments<'_>,
    out: &mut Out<'_>,
    reports: &mut Reports<'a>,
) {
    let mut wrap = |out: &mut Out<'_>, json: &str| {
        reports.add(part.at, "its arguments are not a JSON object, so they were put inside one");
        out.plain_key("arguments").raw(json);
    };
    match arguments {
        Arguments::Empty => out.raw("{}"),
        Arguments::Input(text) => out.object(|out| _ = out.text("input", text)),
        Arguments::Value(value) if value.is_object() => out.raw(&on_one_line(value)),
        Arguments::Value(value) => out.object(|out| wrap(out, &value.compact())),
        Arguments::Json(text) => match object_in(text) {
            Some(object) => out.raw(&object),
            None => out.object(|out| wrap(out, &format!("\"{text}\""))),
        },
    };
}

/// The JSON object that an escaped string holds, if it holds one.
pub(super) fn object_in(text: &str) -> Option<Cow<'_, str>> {
    let json = unescaped(text);
    let is_object = json.trim_ascii_start().starts_with('{') && is_json(json.as_bytes(), MAX_DEPTH);
    // Only a line break or half a surrogate pair needs tidying.
    let is_tidy = !has_line_break(&json) && !json.contains("\\u");
    is_object.then(|| if is_tidy { json } else { tidy(&json).map_or(json, Into::into) })
}

/// A result's texts as one string, for OpenAI, which has no flag for an error.
pub(super) fn result_text(key: &str, outcome: &Outcome<'_>, out: &mut Out<'_>) {
    let empty = texts(&outcome.parts).next().is_none().then_some(EMPTY_RESULT);
    out.lines(key, error_label(outcome), texts(&outcome.parts).chain(empty));
}

pub(super) fn error_label(outcome: &Outcome<'_>) -> &'static str {
    if outcome.is_error { "Error: " } else { "" }
}

pub(super) fn openai_effort(settings: &Settings<'_>) -> Option<&'static str> {
    match settings.reasoning? {
        Reasoning::Effort(effort) => Some(effort.name()),
        _ => Some("none"),
    }
}

pub(super) fn flag(flag: bool) -> &'static str {
    if flag { "true" } else { "false" }
}

pub(super) fn description<'f>(format: &Format<'f>) -> Option<&'f str> {
    Some(format.description?.string()?.raw())
}

/// Claude's `thinking`. It gives the effort, which goes elsewhere.
pub(super) fn claude_thinking(settings: &Settings<'_>, out: &mut Out<'_>) -> Option<&'static str> {
    let reasoning = settings.reasoning?;
    out.nest("thinking", |out| {
        match reasoning {
            Reasoning::Off => out.text("type", "disabled"),
            Reasoning::Budget(budget) => {
                out.text("type", "enabled").plain_key("budget_tokens").raw(&budget.to_string())
            }
            Reasoning::Adaptive | Reasoning::Effort(_) => out
                .text("type", "adaptive")
                .text_if("display", settings.shows_reasoning().then_some("summarized")),
        };
    });
    if let Reasoning::Effort(effort) = reasoning { Some(effort.name()) } else { None }
}

pub(super) fn openai_schema(format: &Format<'_>, out: &mut Out<'_>) {
    out.text_if("name", format.name)
        .text_if("description", description(format))
        .raw_if("schema", format.schema.as_ref().map(|it| it.json()).as_deref())
        .raw_if("strict", format.strict.map(flag));
}

/// The value of `stream`. False is only written if the client wrote it.
pub(super) fn stream(conversation: &Conversation<'_>) -> Option<&'static str> {
    let stream = conversation.settings.stream;
    (stream || conversation.root.get("stream").is_bool()).then(|| flag(stream))
}
