//! Tapes through the public API.

mod collapse;
mod credentials;
mod format;
mod frames;
mod large;
mod masking;
mod matching;

use std::time::Duration;

use http::{HeaderMap, StatusCode};
use wirefold_tape::{Ending, Pointer, Recorder, Request, Tape};

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
    pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}

fn pointers(texts: &[&str]) -> Vec<Pointer> {
    texts.iter().map(|text| text.parse().unwrap()).collect()
}

fn request(target: &str, sent: &[(&str, &str)], body: &[u8], redact: &[&str]) -> Request {
    let (mut head, ()) = http::Request::post(target).body(()).unwrap().into_parts();
    head.headers = headers(sent);
    Request::new(&head, body, &pointers(redact))
}

fn post(body: &str) -> Request {
    request("/chat", &[], body.as_bytes(), &[])
}

fn recorder(request: Request) -> Recorder {
    Recorder::new(request, StatusCode::OK, &HeaderMap::new(), ms(0))
}

/// The tape of one chunk, after a trip through its file.
fn tape(mut recorder: Recorder, body: &[u8]) -> Tape {
    recorder.push(body, ms(1));
    Tape::from_json(recorder.finish(Ending::Normal, ms(2)).unwrap().to_json().as_bytes()).unwrap()
}

fn body(tape: &Tape) -> Vec<u8> {
    tape.frames().iter().flat_map(|frame| frame.bytes.clone()).collect()
}

fn message(payload: &[u8]) -> Vec<u8> {
    let header = eventstream::Header::new(":event-type", eventstream::Value::String("chunk"));
    let mut message = Vec::new();
    eventstream::write_message(&mut message, [header], payload).unwrap();
    message
}
