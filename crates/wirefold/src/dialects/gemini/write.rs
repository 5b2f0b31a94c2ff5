use std::collections::BTreeMap;

use stream_collapse::{Block, Choice, Content, Json, Kind, Stop};

use crate::encode::{
    ANY, Adapted, ErrorLayout, Form, Frames, Hole, Layout, Need, Object, Slot, Spot, Template,
    Text, ToJson, UsageLayout, Wording, Writer, embed, object, streamed,
};

pub const LAYOUT: Layout = Layout {
    writer: || Box::<Chunks>::default(),
    is_serial: false,
    native,
    message: |adapted| Text::or_null(object! {"role": "model", "parts": parts(adapted.blocks())}),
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
        (Stop::Filtered, "BLOCKLIST"),
        (Stop::Filtered, "PROHIBITED_CONTENT"),
        (Stop::Filtered, "SPII"),
        (Stop::Filtered, "IMAGE_SAFETY"),
        (Stop::Other, "LANGUAGE"),
        (Stop::Other, "OTHER"),
    ],
    other_finish_reason: Some("OTHER"),
    members: &["responseId", "modelVersion", "candidates", "usageMetadata", "error"],
    choice_members: Some(&["content", "finishReason"]),
    usage: UsageLayout {
        total: &["totalTokenCount"],
        enums: &["trafficType", "modality"],
        ..UsageLayout::of(&super::read::USAGE)
    },
    error: ErrorLayout {
        build: |error| {
            Text::or_null(
                object! {"code": error.status, "message": error.message, "status": error.kind},
            )
        },
        by_class: |class| match Wording::usual_status(class) {
            400 | 413 => ("INVALID_ARGUMENT", 400),
            401 => ("UNAUTHENTICATED", 401),
            404 => ("NOT_FOUND", 404),
            429 => ("RESOURCE_EXHAUSTED", 429),
            503 => ("UNAVAILABLE", 503),
            504 => ("DEADLINE_EXCEEDED", 504),
            _ => ("INTERNAL", 500),
        },
        overflow: "The input token count exceeds the maximum number of tokens allowed",
        kind: Need::Required("INTERNAL"),
        ..ErrorLayout::MESSAGE
    },
};

fn slot(block: &Block, _: Form) -> Option<Slot> {
    let part = Slot { signature: true, decodes_signature: true, extras: ANY, ..Slot::PLAIN };
    let is_audio = |mime_type: &String| mime_type.starts_with("audio/");
    let is_understood = |kind| {
        matches!(kind, "text" | "thought" | "thoughtSignature" | "functionCall" | "inlineData")
    };
    Some(match &block.content {
        Content::Text { .. } | Content::Reasoning { .. } => Slot { runs_on: true, ..part },
        Content::ToolCall { .. } => {
            Slot { id: Need::Expected("call_"), parses_arguments: true, ..part }
        }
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

#[derive(Debug, Default)]
struct Chunks {
    /// What every chunk repeats.
    identity: Object,
}

impl Writer for Chunks {
    fn start(&mut self, head: &Adapted, _: &mut Frames) {
        let [id, model] = head.brief_identity().map(|it| it.filter(|it| !it.is_empty()));
        self.identity = object! {"modelVersion": model, "responseId": id};
    }

    fn open(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) -> Option<Template> {
        let part = block.kind().is_prose().then(|| prose(block, Hole))?;
        Some(out.template(None, &self.chunk(candidate(spot.choice, Text::list([part])))))
    }

    fn write_first(
        &mut self,
        spot: Spot<'_>,
        block: &Block,
        piece: &str,
        out: &mut Frames,
    ) -> bool {
        let part = (!block.extra.is_empty())
            .then(|| prose(block, piece).followed_by(Object::of(&block.extra)));
        part.map(|it| out.data(&self.chunk(candidate(spot.choice, Text::list([it]))))).is_some()
    }

    /// A signature ends a block, so it goes on the last part.
    fn close(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) {
        let mut parts: Vec<_> = match &block.content {
            Content::Audio { mime_type, data, .. } if !data.is_empty() => {
                let pieces = out.audio_pieces(data, &inline(mime_type, ""));
                pieces.map(|piece| inline(mime_type, piece)).collect()
            }
            _ if block.kind().is_prose() => {
                block.signature.iter().map(|_| prose(block, "")).collect()
            }
            _ => vec![part(block).followed_by(Object::of(&block.extra))],
        };
        let last = parts.pop().map(|last| last.with("thoughtSignature", &block.signature));
        for part in parts.into_iter().chain(last) {
            out.data(&self.chunk(candidate(spot.choice, Text::list([part]))));
        }
    }

    fn end(&mut self, adapted: &Adapted, out: &mut Frames) {
        for choice in &adapted.choices {
            for entry in &choice.logprobs {
                out.data(&self.chunk(candidate(choice.index, None).with("logprobsResult", entry)));
            }
        }
        if !adapted.never_started() {
            // Clients index the parts of every chunk.
            let last = |choice: &Choice| {
                candidate(choice.index, Text::list([object! {"text": ""}])).and(ending(choice))
            };
            out.data(&response(adapted, adapted.choices.iter().map(last)));
        }
        // Google sends it outside any event, and its clients ignore it inside one.
        if let Some(error) = &adapted.error {
            out.bare(&object! {"error": error.value});
        }
    }

    /// Google's clients take a comment for the start of an error, and skip an empty line.
    fn keep_alive(&mut self, out: &mut Frames) {
        out.bytes.push(b'\n');
    }
}

impl Chunks {
    fn chunk(&self, candidate: Object) -> Object {
        object! {"candidates": [candidate]}.and(self.identity.clone())
    }
}

fn native(adapted: &Adapted) -> Object {
    if let Some(error) = &adapted.error {
        return object! {"error": error.value};
    }
    let whole = |choice: &Choice| {
        candidate(choice.index, Text::list(parts(&choice.blocks)))
            .and(ending(choice))
            .with("logprobsResult", &joined(&choice.logprobs))
    };
    response(adapted, adapted.choices.iter().map(whole))
}

fn response(adapted: &Adapted, candidates: impl IntoIterator<Item = Object>) -> Object {
    let response = object! {
        "candidates": Text::list(candidates),
        "usageMetadata": adapted.usage,
        "modelVersion": adapted.model,
        "responseId": adapted.id,
    };
    response.and(Object::of(&adapted.extra))
}

fn candidate(index: u64, parts: Option<Text>) -> Object {
    object! {"content": object! {"parts": parts, "role": "model"}, "index": index}
}

fn ending(choice: &Choice) -> Object {
    object! {"finishReason": choice.finish_reason}.and(Object::of(&choice.extra))
}

fn parts(blocks: &[Block]) -> Vec<Object> {
    let signed = |block: &Block| part(block).with("thoughtSignature", &block.signature);
    blocks.iter().map(|block| signed(block).followed_by(Object::of(&block.extra))).collect()
}

/// A block as one part, without its signature.
fn part(block: &Block) -> Object {
    match &block.content {
        Content::ToolCall { name, arguments } => {
            object! {"functionCall": object! {"id": block.id, "name": name, "args": embed(arguments)}}
        }
        Content::Audio { mime_type, data, .. } | Content::Media { mime_type, data } => {
            inline(mime_type, data)
        }
        Content::Other { kind, raw } => object! {}.with(kind.clone(), &raw),
        _ => prose(block, streamed(block)),
    }
}

fn prose(block: &Block, text: impl ToJson) -> Object {
    object! {"text": text, "thought": (block.kind() == Kind::Reasoning).then_some(true)}
}

fn inline(mime_type: &Option<String>, data: &str) -> Object {
    object! {"inlineData": object! {"mimeType": mime_type, "data": data}}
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
    let all = columns.iter().map(|(name, values)| object! {}.with(name.to_string(), &join(values)));
    Some(Text::or_null(all.fold(object! {}, Object::and)))
}
