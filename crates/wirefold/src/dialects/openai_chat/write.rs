use std::collections::BTreeSet;

use stream_collapse::{Block, Choice, Content, Fields, Stop};

use super::write_native::native;
use crate::encode::{
    Citations, ErrorLayout, Fitted, Form, Frames, Layout, Need, Object, Slot, Text, UsageLayout,
    is_json, member, object, string,
};

pub const LAYOUT: Layout = Layout {
    stream,
    native,
    family: "openai-chat",
    slot,
    id: Need::Expected("chatcmpl-"),
    model: Need::Expected("unknown"),
    has_choices: true,
    has_logprobs: |_| true,
    ends_by_finishing: false,
    finish_reasons: &[
        (Stop::End, "stop"),
        (Stop::Length, "length"),
        (Stop::ToolCalls, "tool_calls"),
        (Stop::Filtered, "content_filter"),
    ],
    other_finish_reason: None,
    extras: &[
        "created",
        "system_fingerprint",
        "service_tier",
        "provider",
        "citations",
        "search_results",
        "images",
        "related_questions",
    ],
    choice_extras: &["native_finish_reason", "images"],
    usage: UsageLayout { total: &["total_tokens"], ..UsageLayout::of(&super::read::USAGE) },
    error: ErrorLayout {
        build: |message, kind| Text::or_null(object! {"message": message, "type": kind}),
        kind: Need::Optional,
        ..ErrorLayout::MESSAGE
    },
};

/// A body is read in this order: reasoning details, content, audio, calls.
fn slot(block: &Block, _: Form) -> Option<Slot> {
    let prose = Slot { runs_on: true, sections: 1..=1, ..Slot::PLAIN };
    Some(match &block.content {
        Content::Text { .. } => Slot { citations: Citations::OnBlock, ..prose },
        Content::Refusal { .. } => prose,
        Content::Reasoning { .. } => Slot { signature: true, sections: 0..=1, ..prose },
        Content::RedactedReasoning { .. } => {
            Slot { id: Need::Optional, extras: &["format"], ..Slot::PLAIN }
        }
        Content::Other { kind, raw }
            if string(raw, "type").as_deref().unwrap_or("unknown") == kind =>
        {
            Object::parse(raw.as_str())?;
            Slot { id: Need::Optional, runs_on: false, ..prose }
        }
        Content::Audio { .. } => Slot {
            id: Need::Expected("audio_"),
            transcript: true,
            extras: &["expires_at"],
            sections: 2..=2,
            ..Slot::PLAIN
        },
        Content::ToolCall { .. } => {
            Slot { id: Need::Expected("call_"), signature: true, sections: 3..=3, ..Slot::PLAIN }
        }
        _ => return None,
    })
}

fn stream(fitted: &Fitted, out: &mut Frames) {
    if !fitted.never_started() {
        let head = head(fitted, "chat.completion.chunk");
        for choice in &fitted.choices {
            Chunks { head: &head, index: choice.index, out }.choice(choice);
        }
        let has_more = fitted.extra.iter().any(|(key, _)| head.get(key).is_none());
        if fitted.usage.is_some() || has_more || fitted.choices.is_empty() {
            let last = object! {"choices": Text::empty_list(), "usage": fitted.usage};
            out.data(&head.and(last).and(Object::of(&fitted.extra)));
        }
    }
    match &fitted.error {
        Some(error) => out.data(&object! {"error": error.value}),
        None if fitted.is_complete => out.done(),
        None => {}
    }
}

/// What every chunk repeats.
pub fn head(fitted: &Fitted, object: &str) -> Object {
    let extra = |key| fitted.extra.get(key);
    object! {"id": fitted.id, "object": object, "created": 0, "model": fitted.model}.and(object! {
        "created": extra("created"),
        "service_tier": extra("service_tier"),
        "system_fingerprint": extra("system_fingerprint"),
    })
}

struct Chunks<'a> {
    head: &'a Object,
    index: u64,
    out: &'a mut Frames,
}

impl Chunks<'_> {
    fn choice(&mut self, choice: &Choice) {
        self.delta(object! {"role": "assistant"});
        let (mut calls, mut ids) = (0, BTreeSet::new());
        for block in &choice.blocks {
            let Content::ToolCall { arguments, .. } = &block.content else {
                self.block(block);
                continue;
            };
            // In pieces, these could be taken for more of an earlier call, or for resent arguments.
            let is_whole =
                !is_json(arguments) || block.id.as_ref().is_some_and(|id| !ids.insert(id));
            let first = call(block, if is_whole { arguments } else { "" });
            self.delta(object! {"tool_calls": [object! {"index": calls}.and(first)]});
            for piece in self.out.pieces(if is_whole { "" } else { arguments }) {
                let more = object! {"index": calls, "function": object! {"arguments": piece}};
                self.delta(object! {"tool_calls": [more]});
            }
            calls += 1;
        }
        for entry in choice.logprobs.iter().filter(|entry| !is_token(entry.as_str())) {
            self.send(object! {"delta": object! {}, "logprobs": entry});
        }
        let tokens = Text::list(choice.logprobs.iter().filter(|entry| is_token(entry.as_str())));
        if choice.finish_reason.is_some() || tokens.is_some() || !choice.extra.is_empty() {
            self.send(object! {
                "delta": object! {"images": choice.extra.get("images")},
                "logprobs": tokens.map(|tokens| object! {"content": tokens}),
                "finish_reason": choice.finish_reason,
                "native_finish_reason": choice.extra.get("native_finish_reason"),
            });
        }
    }

    fn block(&mut self, block: &Block) {
        match &block.content {
            Content::Text { text, citations } => {
                self.prose("content", text);
                if !citations.is_empty() {
                    self.delta(object! {"annotations": citations});
                }
            }
            Content::Refusal { text } => self.prose("refusal", text),
            Content::Reasoning { text } => {
                self.prose("reasoning_content", text);
                if block.signature.is_some() {
                    self.delta(object! {"reasoning_details": [detail(block, None)]});
                }
            }
            Content::RedactedReasoning { .. } => {
                self.delta(object! {"reasoning_details": [detail(block, None)]});
            }
            Content::Audio { data, transcript, .. } => {
                let words = self.out.pieces(transcript).map(|piece| object! {"transcript": piece});
                let sound = self.out.audio_pieces(data).map(|piece| object! {"data": piece});
                for piece in words.chain(sound) {
                    self.delta(object! {"audio": audio(&block.id, piece, &block.extra)});
                }
            }
            Content::Other { raw, .. } => self.delta(object! {"executed_tools": [raw]}),
            _ => {}
        }
    }

    fn prose(&mut self, key: &'static str, text: &str) {
        self.out.pieces(text).for_each(|piece| self.delta(object! {key: piece}));
    }

    fn delta(&mut self, delta: Object) {
        self.send(object! {"delta": delta});
    }

    fn send(&mut self, rest: Object) {
        let choice =
            object! {"index": self.index, "delta": object! {}, "finish_reason": Text::null()};
        self.out.data(&self.head.clone().with("choices", &[choice.and(rest)]));
    }
}

pub fn call(block: &Block, arguments: &str) -> Object {
    let name = block.as_tool_call().map(|call| call.name);
    let signed = |signature| object! {"google": object! {"thought_signature": signature}};
    object! {
        "id": block.id,
        "type": "function",
        "function": object! {"name": name, "arguments": arguments},
        "extra_content": block.signature.as_ref().map(signed),
    }
}

/// An entry of `reasoning_details`.
pub fn detail(block: &Block, text: Option<&str>) -> Object {
    match &block.content {
        Content::RedactedReasoning { data } => {
            object! {"type": "reasoning.encrypted", "data": data, "id": block.id}
                .and(Object::of(&block.extra))
        }
        _ => object! {"type": "reasoning.text", "text": text, "signature": block.signature},
    }
}

pub fn audio(id: &Option<String>, content: Object, extra: &Fields) -> Object {
    object! {"id": id}.and(content).and(Object::of(extra))
}

/// Whether an entry of the log probabilities is one token's, and not the older form's whole object.
pub fn is_token(entry: &str) -> bool {
    entry.starts_with('{') && member(entry, "tokens").is_none()
}
