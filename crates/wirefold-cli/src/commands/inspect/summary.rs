//! The message that the frames add up to, and the verdict.

use std::io;

use wirefold::{Block, Collapsed, Content, Outcome, TruncationKind};

use super::meaning::{kind_name, tokens};
use super::page::{BAD, BOLD, FAINT, GOOD, PLAIN, Page, count};
use crate::terminal::clip;

const MAX_CHOICES: usize = 4;
const MAX_BLOCKS: usize = 12;

pub fn write_message(page: &mut Page, result: &Collapsed) -> io::Result<()> {
    if result.model.is_some() || result.usage.is_some() || !result.choices.is_empty() {
        page.end()?;
    }
    for (topic, value) in [("model", &result.model), ("id", &result.id)] {
        if let Some(value) = value {
            page.topic(topic)?.put_clipped(PLAIN, value)?.end()?;
        }
    }
    for choice in result.choices.iter().take(MAX_CHOICES) {
        if result.choices.len() > 1 {
            page.topic("choice")?.put(PLAIN, choice.index)?.end()?;
        }
        for block in choice.blocks.iter().take(MAX_BLOCKS) {
            write_block(page, block)?;
        }
        write_rest(page, choice.blocks.len().saturating_sub(MAX_BLOCKS), "more block")?;
        let reason = choice.finish_reason.as_deref();
        page.topic("finish")?.put_clipped(PLAIN, reason.unwrap_or("none given"))?.end()?;
    }
    write_rest(page, result.choices.len().saturating_sub(MAX_CHOICES), "more choice")?;
    if let Some(usage) = &result.usage {
        page.topic("tokens")?.put(PLAIN, tokens(usage))?;
        for (part, name) in
            [(usage.cache_read_tokens, "cached"), (usage.reasoning_tokens, "reasoning")]
        {
            if let Some(part @ 1..) = part {
                page.put(FAINT, format_args!(" ({part} {name})"))?;
            }
        }
        page.end()?;
    }
    Ok(())
}

pub fn write_verdict(page: &mut Page, result: &Collapsed) -> io::Result<()> {
    let integrity = &result.integrity;
    let outcome = match (result.outcome(), &integrity.truncation) {
        (Outcome::Error, _) => {
            match result.error.as_ref().and_then(|it| Some((it.class?, it.is_retryable()))) {
                Some((class, true)) => format!("error from the provider ({class}, retryable)"),
                Some((class, false)) => format!("error from the provider ({class}, not retryable)"),
                None => "error from the provider".to_owned(),
            }
        }
        (_, Some(second)) if second.kind == TruncationKind::Restarted => {
            format!("restarted at byte {}", second.offset)
        }
        (_, Some(truncation)) => format!("truncated at byte {}", truncation.offset),
        _ if result.is_whole() => "complete and whole".to_owned(),
        _ => "complete but not whole".to_owned(),
    };
    let dropped = integrity.dropped_chunks;
    let losses = [
        (dropped > 0).then(|| format!("{} dropped", count(dropped, "chunk"))),
        (integrity.broken_calls > 0).then(|| count(integrity.broken_calls, "broken call")),
        integrity.harmony_unparsed.then(|| "harmony left unparsed".to_owned()),
    ];
    let verdict = losses.into_iter().flatten().fold(outcome, |all, loss| all + ", " + &loss);
    page.end()?;
    let style = if result.is_whole() { GOOD } else { BAD };
    page.put(BOLD, "verdict:")?.pad(1).put(style, verdict)?.end()
}

fn write_block(page: &mut Page, block: &Block) -> io::Result<()> {
    page.topic(kind_name(block.kind()))?;
    let mut facts = Vec::new();
    let size = |text: &str| count(text.chars().count() as u64, "character");
    let (name, body) = match &block.content {
        Content::Text { text, citations } => {
            facts.push(size(text));
            facts
                .extend((!citations.is_empty()).then(|| count(citations.len() as u64, "citation")));
            (None, &text[..])
        }
        Content::Reasoning { text } | Content::Refusal { text } => {
            facts.push(size(text));
            (None, &text[..])
        }
        Content::RedactedReasoning { data } => {
            facts.push(size(data));
            (Some("reasoning"), "")
        }
        Content::ToolCall { name, arguments } => (Some(&name[..]), &arguments[..]),
        Content::WebSearch { query, .. } => (None, query.as_deref().unwrap_or_default()),
        Content::Audio { mime_type, data, transcript } => {
            facts.push(count(media_sniff::decoded_len(data) as u64, "byte"));
            (mime_type.as_deref(), &transcript[..])
        }
        Content::Media { mime_type, data } => {
            facts.push(count(media_sniff::decoded_len(data) as u64, "byte"));
            (mime_type.as_deref(), "")
        }
        Content::Other { kind, .. } => (Some(&kind[..]), ""),
        _ => (None, ""),
    };
    facts.extend(block.signature.as_ref().map(|_| "signed".to_owned()));
    let facts = if facts.is_empty() { String::new() } else { format!("({})", facts.join(", ")) };
    if let Some(name) = name {
        page.put(PLAIN, clip(name, page.room() / 2))?.pad(1);
    }
    if !body.is_empty() {
        let room = page.room().saturating_sub(facts.len() + 1).max(1);
        page.put(PLAIN, clip(body, room))?.pad(1);
    }
    page.put(FAINT, facts)?.end()
}

fn write_rest(page: &mut Page, left_out: usize, noun: &str) -> io::Result<()> {
    if left_out == 0 {
        return Ok(());
    }
    page.topic("")?.put(FAINT, format_args!("and {}", count(left_out as u64, noun)))?.end()
}
