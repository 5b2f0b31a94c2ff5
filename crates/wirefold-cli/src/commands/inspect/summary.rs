//! The message that the frames add up to, and the verdict.

use wirefold::{Block, Collapsed, Content, Outcome, TruncationKind};

use super::meaning::{in_words, tokens};
use super::page::{BAD, BOLD, GOOD, Page, count};
use crate::terminal::clip;

const MAX_CHOICES: usize = 4;
const MAX_BLOCKS: usize = 12;

pub fn write_message(page: &mut Page, result: &Collapsed) {
    if result.model.is_some() || result.usage.is_some() || !result.choices.is_empty() {
        page.line([]);
    }
    result.model.iter().for_each(|model| page.topic("model", model, ""));
    result.id.iter().for_each(|id| page.topic("id", id, ""));
    for choice in result.choices.iter().take(MAX_CHOICES) {
        if result.choices.len() > 1 {
            page.topic("choice", &choice.index.to_string(), "");
        }
        choice.blocks.iter().take(MAX_BLOCKS).for_each(|block| write_block(page, block));
        write_rest(page, choice.blocks.len().saturating_sub(MAX_BLOCKS), "more block");
        page.topic("finish", choice.finish_reason.as_deref().unwrap_or("none given"), "");
    }
    write_rest(page, result.choices.len().saturating_sub(MAX_CHOICES), "more choice");
    if let Some(usage) = &result.usage {
        let parts = [(usage.cache_read_tokens, "cached"), (usage.reasoning_tokens, "reasoning")];
        let parts = parts.map(|(part, name)| Some(format!("{} {name}", part.filter(|&n| n > 0)?)));
        page.topic("tokens", &tokens(usage), &list(parts));
    }
}

pub fn write_verdict(page: &mut Page, result: &Collapsed) {
    let (integrity, error) = (&result.integrity, result.error.as_ref());
    let class = error.and_then(|error| {
        let not = if error.is_retryable() { "" } else { "not " };
        Some(format!(" ({}, {not}retryable)", error.class?))
    });
    let outcome = match (result.outcome(), &integrity.truncation) {
        (Outcome::Error, _) => format!("error from the provider{}", class.unwrap_or_default()),
        (_, Some(second)) if second.kind == TruncationKind::Restarted => {
            format!("restarted at byte {}", second.offset)
        }
        (_, Some(truncation)) => format!("truncated at byte {}", truncation.offset),
        _ if result.is_whole() => "complete and whole".to_owned(),
        _ => "complete but not whole".to_owned(),
    };
    let dropped = integrity.dropped_chunks;
    let verdict = list([
        Some(outcome),
        (dropped > 0).then(|| format!("{} dropped", count(dropped, "chunk"))),
        (integrity.broken_calls > 0).then(|| count(integrity.broken_calls, "broken call")),
        integrity.harmony_unparsed.then(|| "harmony left unparsed".to_owned()),
    ]);
    page.line([]);
    page.line([(BOLD, "verdict: ".into()), (if result.is_whole() { GOOD } else { BAD }, verdict)]);
}

fn write_block(page: &mut Page, block: &Block) {
    let chars = |text: &str| Some(count(text.chars().count() as u64, "character"));
    let bytes = |data| Some(count(media_sniff::decoded_len(data) as u64, "byte"));
    let mut cited = 0;
    let (name, body, size) = match &block.content {
        Content::Text { text, citations } => {
            cited = citations.len() as u64;
            (None, Some(text), chars(text))
        }
        Content::Reasoning { text } | Content::Refusal { text } => (None, Some(text), chars(text)),
        Content::RedactedReasoning { data } => (None, None, chars(data)),
        Content::ToolCall { name, arguments } => (Some(name), Some(arguments), None),
        Content::WebSearch { query, .. } => (None, query.as_ref(), None),
        Content::Audio { mime_type, data, transcript } => {
            (mime_type.as_ref(), Some(transcript), bytes(data))
        }
        Content::Media { mime_type, data } => (mime_type.as_ref(), None, bytes(data)),
        Content::Other { kind, .. } => (Some(kind), None, None),
        _ => (None, None, None),
    };
    let value = Vec::from_iter(name.into_iter().chain(body).map(|part| clip(part, page.width)));
    let signed = block.signature.as_ref().map(|_| "signed".to_owned());
    let remark = list([size, (cited > 0).then(|| count(cited, "citation")), signed]);
    page.topic(in_words(block.kind()).trim_end_matches(" reasoning"), &value.join(" "), &remark);
}

fn write_rest(page: &mut Page, left_out: usize, noun: &str) {
    if left_out > 0 {
        page.topic("", &format!("and {}", count(left_out as u64, noun)), "");
    }
}

fn list(parts: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}
