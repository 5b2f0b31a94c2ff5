//! Anthropic Messages.

use super::pieces;
use crate::report::Reports;
use crate::translate::conversation::{
    Body, Conversation, Mark, Media, MediaKind, Mode, Part, Settings, json,
};
use crate::translate::json::{Members, Out};
use crate::translate::schema::NO_ARGUMENTS;

pub(super) fn write<'a>(
    conversation: &Conversation<'a>,
    out: &mut Out<'_>,
    reports: &mut Reports<'a>,
) {
    pieces::model(&conversation.settings, out);
    settings(&conversation.settings, out);
    out.raw_if("stream", pieces::stream(conversation));
    if !conversation.system.is_empty() {
        blocks("system", &conversation.system, out, reports);
    }
    out.objects("messages", &conversation.turns, |out, turn| {
        out.text("role", turn.role.name());
        blocks("content", &turn.parts, out, reports);
    });
    tools(conversation, out);
    let (choice, is_serial) = (&conversation.choice, conversation.settings.serial_calls.is_some());
    if choice.is_some() || is_serial {
        let name = choice.as_ref().and_then(|choice| choice.forced());
        let kind = match choice.as_ref().map_or(Mode::Auto, |choice| choice.mode) {
            _ if name.is_some() => "tool",
            Mode::Auto => "auto",
            Mode::None => "none",
            Mode::Required => "any",
        };
        out.nest("tool_choice", |out| {
            out.text("type", kind).text_if("name", name);
            out.raw_if("disable_parallel_tool_use", is_serial.then_some("true"));
        });
    }
}

fn settings(settings: &Settings<'_>, out: &mut Out<'_>) {
    out.raw_if("max_tokens", json(&settings.max_tokens))
        .raw_if("temperature", json(&settings.temperature))
        .raw_if("top_p", json(&settings.top_p))
        .raw_if("top_k", json(&settings.top_k));
    pieces::stop("stop_sequences", settings, out);
    mark(settings.caches.then_some(Mark::Default), out);
    let effort = pieces::claude_thinking(settings, out);
    let schema = settings.format.as_ref().and_then(|format| format.schema.as_ref());
    if effort.is_some() || schema.is_some() {
        out.nest("output_config", |out| {
            out.text_if("effort", effort);
            if let Some(schema) = schema {
                out.nest("format", |out| {
                    out.text("type", "json_schema").plain_key("schema").raw(&schema.json());
                });
            }
        });
    }
}

fn blocks<'a>(key: &str, parts: &[Part<'a>], out: &mut Out<'_>, reports: &mut Reports<'a>) {
    out.objects(key, parts, |out, part| {
        block(part, out, reports);
        mark(part.mark, out);
    });
}

fn block<'a>(part: &Part<'a>, out: &mut Out<'_>, reports: &mut Reports<'a>) {
    match &part.body {
        Body::Text(text) => _ = out.text("type", "text").text("text", text),
        Body::Media(it) => media(it, out),
        Body::Reasoning(text) => {
            out.text("type", "thinking")
                .text("thinking", text)
                .text_if("signature", part.signature());
        }
        Body::Redacted | Body::Signature(_) => {
            out.text("type", "redacted_thinking").text_if("data", part.signature());
        }
        Body::Call(call) => {
            out.text("type", "tool_use").text("id", &call.id).text("name", &call.name);
            pieces::arguments_as_object(part, call.arguments, out.plain_key("input"), reports);
        }
        Body::Result(outcome) => {
            out.text("type", "tool_result").text("tool_use_id", &outcome.id);
            out.raw_if("is_error", outcome.is_error.then_some("true"));
            match &outcome.parts[..] {
                // An error must say something.
                [] => out.text_if("content", outcome.is_error.then_some(pieces::EMPTY_RESULT)),
                [only] if only.as_text().is_some() => out.text_if("content", only.as_text()),
                parts => out.objects("content", parts, |out, part| block(part, out, reports)),
            };
        }
    }
}

fn media(media: &Media<'_>, out: &mut Out<'_>) {
    match media.kind() {
        MediaKind::Image => out.text("type", "image"),
        _ => out.text("type", "document").text_if("title", media.filename),
    };
    out.nest("source", |out| match media.url() {
        Some(url) => _ = out.text("type", "url").text("url", url),
        None => pieces::base64(
            "data",
            media,
            out.text("type", "base64").text("media_type", &media.mime),
        ),
    });
}

fn mark(mark: Option<Mark>, out: &mut Out<'_>) {
    if let Some(mark) = mark {
        out.nest("cache_control", |out| {
            _ = out.text("type", "ephemeral").text_if("ttl", mark.ttl())
        });
    }
}

fn tools(conversation: &Conversation<'_>, out: &mut Out<'_>) {
    if let Some(search) = conversation.server_tools.first() {
        out.objects("tools", [search], |out, search| {
            out.text("type", "web_search_20250305").text("name", "web_search");
            out.raw_if("allowed_domains", search.domains.map(|list| list.compact()).as_deref());
        });
    } else if !conversation.tools.is_empty() {
        out.objects("tools", &conversation.tools, |out, tool| {
            let schema = tool.schema.as_ref().map_or(NO_ARGUMENTS.into(), |it| it.json());
            out.text("name", tool.upstream_name())
                .text_if("description", tool.description.as_deref());
            out.plain_key("input_schema").raw(&schema);
            out.raw_if("strict", (tool.strict == Some(true)).then_some("true"));
            mark(tool.mark, out);
        });
    }
}
