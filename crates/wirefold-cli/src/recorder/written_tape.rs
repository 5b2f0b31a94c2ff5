//! Turns a written answer into a tape that is played and never saved.

use std::time::Duration;

use hyper::header::{CONTENT_TYPE, RETRY_AFTER};
use hyper::{HeaderMap, StatusCode};
use serde_json::Value;
use wirefold::{Collapsed, Decoder, Delta, Dialect, Encoded, Encoder};
use wirefold_tape::{Ending, Recorder, Request, Tape};

use super::model_request::{ModelRequest, Variant};

/// `error_after` says how many frames of a stream come before the answer's error.
pub fn make(
    mut answer: Collapsed,
    error_after: Option<usize>,
    asked: &ModelRequest,
    request: Request,
) -> anyhow::Result<Tape> {
    answer.model = answer.model.take().or_else(|| asked.model.clone());
    let encoder = Encoder::new(asked.dialect);
    let has_content = !answer.choices.is_empty() && answer.dialect.is_some();
    let is_refusal =
        answer.error.is_some() && !(asked.is_streamed && (error_after.is_some() || has_content));
    let mut headers = HeaderMap::new();
    if is_refusal {
        answer.choices.clear();
        add_error_headers(&answer, asked.dialect, &mut headers)?;
    }
    let is_streamed = asked.is_streamed && !is_refusal;
    let encoded =
        if is_streamed { encoder.encode(&answer) } else { encoder.encode_native(&answer) };
    let mut frames: Vec<_> = encoded.frames().collect();
    let ending;
    if let Some(after) = error_after.filter(|_| is_streamed) {
        frames.truncate(after.min(before_error(&encoded, asked.dialect)));
        // Some dialects' last event repeats all that was sent.
        let mut sent = wirefold::collapse(&frames.concat());
        (sent.dialect, sent.integrity, sent.error) =
            (None, Default::default(), answer.error.take());
        ending = encoder.encode(&sent);
        frames.extend(ending.frames().skip(before_error(&ending, asked.dialect)));
    }

    let (body, content_type) = match asked.variant {
        Variant::JsonArray if is_streamed => {
            let items =
                frames.iter().map(|it| it.strip_prefix(b"data:").unwrap_or(it).trim_ascii());
            ([b"[", &*Vec::from_iter(items).join(&b",\r\n"[..]), b"]"].concat(), "application/json")
        }
        Variant::Generate => {
            let lines = frames.into_iter().map(as_generated).collect::<Result<String, _>>()?;
            (lines.into_bytes(), encoded.content_type())
        }
        _ => (frames.concat(), encoded.content_type()),
    };
    headers.insert(CONTENT_TYPE, content_type.try_into()?);
    let status = StatusCode::from_u16(encoded.status())?;
    let mut recorder = Recorder::new(request, status, &headers, Duration::ZERO);
    recorder.push(&body, Duration::ZERO);
    Ok(recorder.finish(Ending::Normal, Duration::ZERO)?)
}

/// How many frames of a stream come before its error.
fn before_error(stream: &Encoded, dialect: Dialect) -> usize {
    let (mut decoder, mut has_failed) = (Decoder::new(dialect), false);
    // A last frame that is no event is read only at the end, but it can only be the error.
    let frames = stream.frames().take(stream.frames().count().saturating_sub(1));
    let before = frames.take_while(|frame| {
        decoder.push(frame, |delta| has_failed |= matches!(delta, Delta::Error(_)));
        !has_failed
    });
    before.count()
}

fn add_error_headers(
    answer: &Collapsed,
    dialect: Dialect,
    headers: &mut HeaderMap,
) -> anyhow::Result<()> {
    if let Some(wait) = answer.error.as_ref().and_then(|error| error.retry_after_ms) {
        headers.insert(RETRY_AFTER, wait.div_ceil(1000).into());
        headers.insert("retry-after-ms", wait.into());
    }
    if matches!(dialect, Dialect::BedrockConverse | Dialect::BedrockInvoke) {
        // Bedrock names the kind in a header: the name that its streams use, with a capital.
        let streamed = wirefold::collapse(Encoder::new(dialect).encode(answer).bytes());
        let mut kind = streamed.response.error.and_then(|error| error.kind).unwrap_or_default();
        kind.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        headers.insert("x-amzn-errortype", kind.try_into()?);
    }
    Ok(())
}

/// A line of Ollama's chat as its `/api/generate` would say it.
fn as_generated(line: &[u8]) -> serde_json::Result<String> {
    let mut members: serde_json::Map<_, _> = serde_json::from_slice(line)?;
    if let Some(Value::Object(mut message)) = members.remove("message") {
        members.insert("response".into(), message.remove("content").unwrap_or_default());
        members.extend(message.into_iter().filter(|(name, _)| name != "role"));
    }
    Ok(format!("{}\n", Value::Object(members)))
}
