//! The cassettes of VCR.py, Ruby's VCR and go-vcr, which differ in little but their names.

use std::time::Duration;

use anyhow::{Context, bail};
use bytes::Bytes;

use super::exchange::{Exchange, Message};
use super::tree::{Tree, decode_base64};

/// Each request with its response, or None if this is no cassette.
pub fn pairs(root: &Tree) -> Option<Vec<(&Tree, &Tree)>> {
    if let Some(interactions) = root.first_of(&["interactions", "http_interactions"]).items() {
        return Some(
            interactions.iter().map(|one| (one.get("request"), one.get("response"))).collect(),
        );
    }
    // A custom persister gets two lists from VCR.py, and LangChain's writes them as they are.
    let (requests, responses) = (root.get("requests").items()?, root.get("responses").items()?);
    let request = |index| requests.get(index).unwrap_or(&Tree::Null);
    Some(responses.iter().enumerate().map(|(index, response)| (request(index), response)).collect())
}

pub fn exchange(request: &Tree, response: &Tree) -> anyhow::Result<Exchange> {
    let status = match response.first_of(&["code", "status_code", "status"]) {
        status @ Tree::Map(_) => status.get("code"),
        code => code,
    };
    // go-vcr times a round trip, which ends when the headers have come.
    let took = duration(response.get("duration")).unwrap_or_default();
    Ok(Exchange {
        method: request.get("method").text().unwrap_or_default().trim_start_matches(':').into(),
        url: request.first_of(&["uri", "url"]).text().unwrap_or_default(),
        request: message(request).context("the request")?,
        status: status.number().context("it has no response")?,
        response: message(response).context("the response")?,
        headers_at: took,
        arrivals: Vec::new(),
        ended_at: took,
    })
}

fn message(message: &Tree) -> anyhow::Result<Message> {
    let mut headers = Vec::new();
    for (name, values) in message.get("headers").members() {
        let values = values.items().unwrap_or(std::slice::from_ref(values));
        headers.extend(values.iter().filter_map(|value| Some((name.clone(), value.bytes()?))));
    }
    // Some suites store JSON as YAML, to be read in a diff. Older VCR.py has `content` for httpx.
    let body = match message.get("parsed_body") {
        Tree::Null => body(message.first_of(&["body", "content"]))?,
        parsed => serde_json::to_vec(parsed)?.into(),
    };
    Ok(Message::new(headers, body))
}

fn body(stored: &Tree) -> anyhow::Result<Bytes> {
    let has = |name: &str| stored.members().iter().any(|(key, _)| key == name);
    match stored {
        Tree::Map(_) if has("base64_string") => {
            decode_base64(&stored.get("base64_string").bytes().unwrap_or_default())
        }
        Tree::Map(members) if has("string") || members.is_empty() => body(stored.get("string")),
        // Python's BytesIO, whose state starts with its content.
        Tree::Map(_) if let Some([content, ..]) = stored.get("state").items() => body(content),
        Tree::Map(_) => bail!("its body is stored in a form that is not known"),
        // An upload that was sent from an iterator, in pieces.
        Tree::List(pieces) => {
            Ok(pieces.iter().map(body).collect::<Result<Vec<_>, _>>()?.concat().into())
        }
        scalar => Ok(scalar.bytes().unwrap_or_default()),
    }
}

/// As Go prints one, such as `1m2.5s` or `340µs`, or a number of nanoseconds.
fn duration(stored: &Tree) -> Option<Duration> {
    let text = stored.text()?;
    let is_digit = |c: char| c.is_ascii_digit() || c == '.';
    let mut units = text.split(is_digit).filter(|unit| !unit.is_empty());
    let mut nanoseconds = 0.0;
    for number in text.split(|c| !is_digit(c)).filter(|number| !number.is_empty()) {
        let unit = match units.next().unwrap_or("ns") {
            "h" => 3600e9,
            "m" => 60e9,
            "s" => 1e9,
            "ms" => 1e6,
            "µs" | "us" => 1e3,
            "ns" => 1.0,
            _ => return None,
        };
        nanoseconds += number.parse::<f64>().ok()? * unit;
    }
    Some(Duration::from_nanos(nanoseconds.round() as u64))
}
