//! HAR 1.2, as browsers, proxies and Polly.JS write it.

use std::time::Duration;

use anyhow::{Context, ensure};
use bytes::Bytes;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode, percent_encode};

use super::exchange::{Exchange, Message};
use super::tree::{Tree, decode_base64};

/// Each entry, or None if this is no HAR file.
pub fn entries(root: &Tree) -> Option<&[Tree]> {
    root.get("log").get("entries").items()
}

pub fn exchange(entry: &Tree) -> anyhow::Result<Exchange> {
    let (request, response) = (entry.get("request"), entry.get("response"));
    let (sent, received) = (request.get("postData"), response.get("content"));
    // Browsers leave out a body that is large, or that they no longer had.
    let is_empty = received.get("size").number().is_none_or(|size| size <= 0.0);
    let has_text = received.get("text").bytes().is_some_and(|text| !text.is_empty());
    let events =
        entry.get("_eventSourceMessages").items().filter(|_| !has_text).unwrap_or_default();
    let is_saved = is_empty || !events.is_empty() || !received.get("text").is_null();
    ensure!(is_saved, "the response's body was not saved");

    // A time that is not known is -1.
    let phase = |name| entry.get("timings").get(name).number().unwrap_or_default().max(0.0);
    let time = |milliseconds: f64| Duration::from_micros((milliseconds * 1e3).round() as u64);
    let waited = phase("send") + phase("wait");
    let (stream, arrivals) = rebuild(events, |since_first| time(waited + since_first))?;
    Ok(Exchange {
        method: request.get("method").text().unwrap_or_default(),
        url: request.get("url").text().unwrap_or_default(),
        request: message(request, sent, None).context("the request")?,
        status: response.get("status").number().context("it has no response")?,
        response: message(response, received, stream).context("the response")?,
        headers_at: time(waited),
        arrivals,
        ended_at: time(waited + phase("receive")),
    })
}

fn message(message: &Tree, content: &Tree, rebuilt: Option<Bytes>) -> anyhow::Result<Message> {
    let header = |header: &Tree| Some((header.get("name").text()?, header.get("value").bytes()?));
    let listed = message.get("headers").items().unwrap_or_default();
    let mut headers: Vec<_> = listed.iter().filter_map(header).collect();
    if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
        let media_type = content.get("mimeType").bytes().filter(|text| !text.is_empty());
        headers.extend(media_type.map(|media_type| ("content-type".into(), media_type)));
    }
    let Some(stream) = rebuilt else { return Ok(Message::new(headers, body(content)?)) };
    headers.retain(|(name, _)| !name.eq_ignore_ascii_case("content-encoding"));
    Ok(Message::new(headers, stream))
}

type Arrivals = Vec<(usize, Duration)>;

/// Chrome keeps a stream's events, each with its time in seconds, in place of its bytes.
fn rebuild(
    events: &[Tree],
    time: impl Fn(f64) -> Duration,
) -> anyhow::Result<(Option<Bytes>, Arrivals)> {
    let seconds = |event: &Tree| event.get("time").number().unwrap_or_default();
    let (mut stream, mut arrivals, mut last_id) = (String::new(), Vec::new(), String::new());
    for event in events {
        let data = event.get("data").text().context("the data of its events was not saved")?;
        let field = |name| event.get(name).text().unwrap_or_default().replace(['\r', '\n'], "");
        let (name, id) = (field("eventName"), field("eventId"));
        if !name.is_empty() && name != "message" {
            stream += &format!("event: {name}\n");
        }
        if id != last_id {
            stream += &format!("id: {id}\n");
            last_id = id;
        }
        stream.extend(data.split(['\r', '\n']).map(|line| format!("data: {line}\n")));
        stream.push('\n');
        arrivals.push((stream.len(), time((seconds(event) - seconds(&events[0])) * 1e3)));
    }
    Ok(((!events.is_empty()).then(|| stream.into()), arrivals))
}

fn body(content: &Tree) -> anyhow::Result<Bytes> {
    let Some(text) = content.get("text").bytes().filter(|text| !text.is_empty()) else {
        return Ok(form(content.get("params").items().unwrap_or_default()));
    };
    if content.get("encoding").text().as_deref() != Some("base64") {
        return Ok(text);
    }
    // Polly.JS keeps a compressed body as a list of its chunks.
    let chunks = serde_json::from_slice::<Vec<String>>(&text);
    let Ok(chunks) = chunks else { return decode_base64(&text) };
    let chunks = chunks.iter().map(|chunk| decode_base64(chunk.as_bytes()));
    Ok(chunks.collect::<Result<Vec<_>, _>>()?.concat().into())
}

/// A form may be stored as its fields alone, which some writers leave encoded and others do not.
fn form(fields: &[Tree]) -> Bytes {
    let encoded = |field: &Tree, part| {
        let plain: Vec<_> = percent_decode(&field.get(part).bytes().unwrap_or_default()).collect();
        percent_encode(&plain, NON_ALPHANUMERIC).to_string()
    };
    let pair = |field| format!("{}={}", encoded(field, "name"), encoded(field, "value"));
    fields.iter().map(pair).collect::<Vec<_>>().join("&").into()
}
