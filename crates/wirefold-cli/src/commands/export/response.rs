//! A fixture's `response`.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Map, Value, json};
use wirefold::{Block, Choice, Collapsed, Content, Dialect, Stop, Usage};
use wirefold_tape::{Ending, Tape};

use crate::tapes::outcome;

/// The only objects that aimock allows in `usage`.
const USAGE_DETAILS: [&str; 3] =
    ["prompt_tokens_details", "completion_tokens_details", "cost_details"];

/// What a tape holds and aimock will not replay.
pub type Losses = BTreeSet<&'static str>;

/// aimock refuses null where it allows a key to be missing, so no null is ever set.
#[derive(Default, Serialize)]
pub struct Response(Map<String, Value>);

impl Response {
    /// The error says why the tape must not, or cannot, become a fixture.
    pub fn of(tape: &Tape, losses: &mut Losses) -> Result<Self, String> {
        let result = tape.collapse();
        if tape.status().as_u16() >= 400 || result.error.is_some() {
            return Ok(Self::error(tape, &result));
        }
        if !tape.status().is_success()
            || result.dialect.is_none() && tape.ending() == Ending::Normal
        {
            return Err("the response is in no known dialect".into());
        }
        if !result.is_whole() || tape.ending() != Ending::Normal {
            return Err(outcome::describe(tape, &result));
        }
        losses.extend((result.integrity.unknown_events > 0).then_some("events of an unknown type"));
        losses.extend((result.choices.len() > 1).then_some("more than one choice"));
        Self::message(&result, result.choices.first().ok_or("the answer is empty")?, losses)
    }

    fn error(tape: &Tape, result: &Collapsed) -> Self {
        let body: Vec<u8> = tape.frames().iter().flat_map(|frame| frame.bytes.clone()).collect();
        let raw = result.error.as_ref().map_or(&body[..], |error| error.raw.as_str().as_bytes());
        let raw: Value = serde_json::from_slice(raw).unwrap_or_default();
        let raw = raw.get("error").filter(|inner| inner.is_object()).unwrap_or(&raw);

        let reported = result.error.as_ref().map(|error| error.message.clone());
        let message = [reported, raw["message"].as_str().map(str::to_owned)].into_iter().flatten();
        let message = message.chain([String::from_utf8_lossy(&body).chars().take(200).collect()]);
        let message = message.chain([tape.status().to_string()]).find(|m| !m.trim().is_empty());
        let mut error = Self::default();
        error.set("message", message);
        error.set("type", result.error.as_ref().and_then(|error| error.kind.as_deref()));
        error.set("code", raw["code"].as_str());
        error.set("param", raw["param"].as_str());

        // An error inside a stream came under 200, and only sometimes names a status.
        let status = result.error.as_ref().and_then(|error| error.status);
        let retry_after = result.error.as_ref().and_then(|error| error.retry_after_ms);
        let mut response = Self::default();
        response.set("error", error.0);
        response.set("status", status.unwrap_or(500));
        response.set("retryAfter", retry_after.map(|millis| millis.div_ceil(1000)));
        response
    }

    fn message(result: &Collapsed, choice: &Choice, losses: &mut Losses) -> Result<Self, String> {
        let (mut calls, mut searches, mut redacted) = (Vec::new(), Vec::new(), Vec::new());
        let (mut audio, mut signature, mut text) = (None, None, choice.text().into_owned());
        for block in &choice.blocks {
            match &block.content {
                Content::Text { citations, .. } => {
                    losses.extend((!citations.is_empty()).then_some("citations"));
                }
                Content::Reasoning { .. } => signature = block.signature.as_deref().or(signature),
                Content::RedactedReasoning { data } => redacted.push(data.as_str()),
                Content::ToolCall { name, arguments } => {
                    calls.push(call(block, name, arguments)?.0)
                }
                Content::WebSearch { query, .. } => searches.extend(query.as_deref()),
                Content::Audio { mime_type, data, transcript } => {
                    text += transcript;
                    if audio.is_some() {
                        losses.insert("audio of a second type");
                    } else if !data.is_empty() {
                        let mut clip = Self::default();
                        clip.set("b64Json", data.as_str());
                        clip.set("contentType", mime_type.as_deref());
                        audio = Some(clip.0);
                    }
                }
                Content::Refusal { .. } => drop(losses.insert("a refusal")),
                _ => drop(losses.insert("images, or what the provider's own tools did")),
            }
        }
        if text.is_empty() && calls.is_empty() && audio.is_none() {
            return Err("aimock refuses an answer with no text, call or audio".into());
        }

        let mut response = Self::default();
        let reasoning = choice.reasoning();
        response.set("content", (!text.is_empty()).then_some(text));
        response.set("reasoning", (!reasoning.is_empty()).then_some(&*reasoning));
        response.set("toolCalls", (!calls.is_empty()).then_some(calls));
        if audio.is_some() {
            let is_usual = matches!(choice.stop, None | Some(Stop::End | Stop::ToolCalls));
            losses.extend((!is_usual).then_some("a finish reason beside audio"));
            let is_gemini = result.dialect == Some(Dialect::Gemini);
            losses.extend((!is_gemini).then_some("audio to a chat client other than Gemini's"));
            response.set("audio", audio);
            return Ok(response);
        }
        response.set("blocks", interleaved(choice)?);
        // aimock replays these as Anthropic's, for which another provider's would not do.
        let dialect = result.dialect;
        if matches!(
            dialect,
            Some(Dialect::Anthropic | Dialect::BedrockConverse | Dialect::BedrockInvoke)
        ) {
            response.set("reasoningSignature", signature.filter(|_| !reasoning.is_empty()));
            response.set("redactedThinking", (!redacted.is_empty()).then_some(redacted));
        }
        response.set("webSearches", (!searches.is_empty()).then_some(searches));
        response.set("finishReason", finish_reason(choice));
        response.set("usage", result.usage.as_ref().map(|counts| usage(counts, dialect).0));
        Ok(response)
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        let value = Some(value.into()).filter(|value| !value.is_null());
        self.0.extend(value.map(|value| (key.to_owned(), value)));
    }
}

fn call(block: &Block, name: &str, arguments: &str) -> Result<Response, String> {
    if serde_json::from_str::<serde::de::IgnoredAny>(arguments).is_err() {
        return Err(format!("aimock refuses the arguments of {name}, which are not JSON"));
    }
    let mut call = Response::default();
    call.set("name", name);
    call.set("arguments", arguments);
    call.set("id", block.id.as_deref());
    Ok(call)
}

/// Text and calls in their order, if some text follows a call. Otherwise the flat fields say it all.
fn interleaved(choice: &Choice) -> Result<Option<Vec<Value>>, String> {
    let mut blocks: Vec<Value> = Vec::new();
    for block in &choice.blocks {
        match (&block.content, blocks.last_mut().and_then(|last| last.get_mut("text"))) {
            (Content::Text { text, .. }, Some(Value::String(before))) => *before += text,
            (Content::Text { text, .. }, _) if !text.is_empty() => {
                blocks.push(json!({"type": "text", "text": text}));
            }
            (Content::ToolCall { name, arguments }, _) => {
                let mut call = call(block, name, arguments)?;
                call.set("type", "toolCall");
                blocks.push(call.0.into());
            }
            _ => {}
        }
    }
    Ok(blocks.iter().skip(1).any(|block| block["type"] == "text").then_some(blocks))
}

/// In OpenAI's words, which aimock translates. It passes any other word through.
fn finish_reason(choice: &Choice) -> Option<&str> {
    match choice.stop? {
        Stop::End => Some("stop"),
        Stop::Length => Some("length"),
        Stop::ToolCalls => Some("tool_calls"),
        Stop::Filtered => Some("content_filter"),
        _ => choice.finish_reason.as_deref(),
    }
}

/// The provider's own numbers, and the two main counts under names that aimock reads for it.
fn usage(counts: &Usage, dialect: Option<Dialect>) -> Response {
    let mut usage = Response::default();
    for (key, json) in counts.raw.iter() {
        match serde_json::from_str(json.as_str()) {
            Ok(Value::Number(number)) if key != "is_byok" && !USAGE_DETAILS.contains(&key) => {
                usage.set(key, number);
            }
            Ok(Value::Object(mut details)) if USAGE_DETAILS.contains(&key) => {
                details.retain(|_, count| count.is_number());
                usage.set(key, details);
            }
            _ => {}
        }
    }
    let (input, output) = match dialect {
        Some(Dialect::OpenAiChat) => ("prompt_tokens", "completion_tokens"),
        Some(Dialect::Gemini) => ("promptTokenCount", "candidatesTokenCount"),
        _ => ("input_tokens", "output_tokens"),
    };
    usage.set(input, counts.input_tokens);
    usage.set(output, counts.output_tokens);
    usage
}
