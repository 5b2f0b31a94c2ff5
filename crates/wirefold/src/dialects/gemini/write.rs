use std::collections::BTreeMap;

use stream_collapse::{Block, Choice, Content, Json, Stop};

use crate::encode::{
    ErrorLayout, Fitted, Form, Frames, Layout, Need, Object, Slot, Text, UsageLayout, embed, object,
};

pub const LAYOUT: Layout = Layout {
    stream,
    native,
    family: "gemini",
    slot,
    id: Need::Optional,
    model: Need::Optional,
    has_choices: true,
    has_logprobs: |_| true,
    ends_by_finishing: true,
    finish_reasons: &[
        (Stop::End, "STOP"),
        (Stop::Length, "MAX_TOKENS"),
        (Stop::ToolCalls, "STOP"),
        (Stop::Filtered, "SAFETY"),
        (Stop::Filtered, "RECITATION"),
    ],
    other_finish_reason: Some("OTHER"),
    extras: &["createTime", "promptFeedback"],
    choice_extras: &[
        "groundingMetadata",
        "urlContextMetadata",
        "citationMetadata",
        "finishMessage",
    ],
    usage: UsageLayout { total: &["totalTokenCount"], ..UsageLayout::of(&super::read::USAGE) },
    error: ErrorLayout {
        build: |message, kind| {
            Text::or_null(object! {"code": 500, "message": message, "status": kind})
        },
        kind: Need::Required("INTERNAL"),
        ..ErrorLayout::MESSAGE
    },
};

fn slot(block: &Block, _: Form) -> Option<Slot> {
    let part = Slot { signature: true, ..Slot::PLAIN };
    let is_audio = |mime_type: &String| mime_type.starts_with("audio/");
    let is_understood = |kind| {
        matches!(kind, "text" | "thought" | "thoughtSignature" | "functionCall" | "inlineData")
    };
    Some(match &block.content {
        Content::Text { .. } | Content::Reasoning { .. } => Slot { runs_on: true, ..part },
        Content::ToolCall { .. } => Slot { id: Need::Optional, parses_arguments: true, ..part },
        Content::Audio { mime_type, .. } if mime_type.as_ref().is_none_or(is_audio) => {
            Slot { mime_type: Need::Required("audio/pcm"), ..part }
        }
        Content::Media { .. } => {
            Slot { mime_type: Need::Expected("application/octet-stream"), ..part }
        }
        Content::Other { kind, raw } if !is_understood(kind) && raw.as_str() != "null" => part,
        _ => return None,
    })
}

fn stream(fitted: &Fitted, out: &mut Frames) {
    // The last chunk is kept back, since the usage goes with it.
    let mut last = None;
    for choice in &fitted.choices {
        let mut candidates: Vec<_> =
            (choice.blocks.iter().flat_map(|block| parts(block, Some(out))))
                .map(|part| candidate(choice, Some(Text::or_null([part]))))
                .collect();
        let logprobs = choice.logprobs.iter();
        candidates
            .extend(logprobs.map(|entry| candidate(choice, None).with("logprobsResult", entry)));
        let closing =
            candidates.pop().unwrap_or_else(|| candidate(choice, None)).and(ending(choice));
        for candidate in last.replace(closing).into_iter().chain(candidates) {
            out.data(&object! {"candidates": [candidate]}.and(identity(fitted)));
        }
    }
    if !fitted.never_started() {
        out.data(&response(fitted, last));
    }
    if let Some(error) = &fitted.error {
        out.data(&object! {"error": error.value});
    }
}

fn native(fitted: &Fitted) -> Object {
    if let Some(error) = &fitted.error {
        return object! {"error": error.value};
    }
    let whole = |choice: &Choice| {
        let parts = Text::list(choice.blocks.iter().flat_map(|block| parts(block, None)));
        candidate(choice, parts)
            .and(ending(choice))
            .with("logprobsResult", &joined(&choice.logprobs))
    };
    response(fitted, fitted.choices.iter().map(whole))
}

fn response(fitted: &Fitted, candidates: impl IntoIterator<Item = Object>) -> Object {
    let response = object! {"candidates": Text::list(candidates), "usageMetadata": fitted.usage};
    response.and(identity(fitted)).and(Object::of(&fitted.extra))
}

fn identity(fitted: &Fitted) -> Object {
    object! {"modelVersion": fitted.model, "responseId": fitted.id}
}

fn candidate(choice: &Choice, parts: Option<Text>) -> Object {
    object! {"content": object! {"parts": parts, "role": "model"}, "index": choice.index}
}

fn ending(choice: &Choice) -> Object {
    object! {"finishReason": choice.finish_reason}.and(Object::of(&choice.extra))
}

/// A block as parts, in pieces if it is for a stream. A signature ends a block, so it goes last.
fn parts(block: &Block, stream: Option<&Frames>) -> Vec<Object> {
    let inline = |mime_type: &Option<String>, data: &str| {
        object! {"inlineData": object! {"mimeType": mime_type, "data": data}}
    };
    let mut parts = match &block.content {
        Content::Text { text, .. } | Content::Reasoning { text } => {
            let thought = matches!(block.content, Content::Reasoning { .. }).then_some(true);
            let part = |text| object! {"text": text, "thought": thought};
            match stream.filter(|_| !text.is_empty()) {
                Some(out) => out.pieces(text).map(part).collect(),
                None => vec![part(text)],
            }
        }
        Content::ToolCall { name, arguments } => {
            let call = object! {"id": block.id, "name": name, "args": embed(arguments)};
            vec![object! {"functionCall": call}]
        }
        Content::Audio { mime_type, data, .. }
            if let Some(out) = stream
                && !data.is_empty() =>
        {
            out.audio_pieces(data).map(|piece| inline(mime_type, piece)).collect()
        }
        Content::Audio { mime_type, data, .. } | Content::Media { mime_type, data } => {
            vec![inline(mime_type, data)]
        }
        Content::Other { kind, raw } => vec![object! {kind: raw}],
        _ => Vec::new(),
    };
    let last = parts.pop().map(|last| last.with("thoughtSignature", &block.signature));
    parts.extend(last);
    parts
}

/// A body has one result for all the tokens: lists are joined, and sums are added.
fn joined(logprobs: &[Json]) -> Option<Text> {
    let [_, _, ..] = logprobs else { return logprobs.first().map(Text::or_null) };
    let entries: Vec<_> = logprobs.iter().filter_map(|it| Object::parse(it.as_str())).collect();
    let mut columns = BTreeMap::<_, Vec<_>>::new();
    for (name, json) in entries.iter().flat_map(Object::members) {
        columns.entry(name).or_default().push(json);
    }
    let join = |values: &[&str]| {
        let sum: Option<f64> = values.iter().map(|json| json.parse::<f64>().ok()).sum();
        let items = values.iter().map(|json| {
            json.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(json).to_owned()
        });
        let list = || Text::list(items.filter(|items| !items.is_empty()).map(Text));
        sum.filter(|sum| sum.is_finite()).map(|sum| Text(sum.to_string())).or_else(list)
    };
    let all = columns.iter().map(|(name, values)| object! {name: join(values)});
    Some(Text::or_null(all.fold(object! {}, Object::and)))
}
