//! Puts payloads into a dialect's frames.

use std::borrow::Cow;
use std::iter;

use base64_simd::STANDARD;
use eventstream::{Header, Value};

use super::report::Reports;
use super::{Encoded, Object, object};
use crate::frame::Transport;

/// Audio is cut no finer than this, since a few samples to an event serve nobody.
const MIN_AUDIO_PIECE: usize = 4096;

#[derive(Debug)]
pub(crate) struct Frames {
    transport: Transport,
    piece_size: usize,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// Why a frame could not be written. None follows it, so the stream is truncated there.
    refusal: Option<String>,
}

impl Frames {
    /// The number of frames so far.
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// Cuts text into pieces of whole characters.
    pub fn pieces<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        split(text, self.piece_size)
    }

    /// Cuts base64 into pieces that are each base64.
    pub fn audio_pieces<'a>(&self, data: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        split(data, self.piece_size.max(MIN_AUDIO_PIECE) / 4 * 4)
    }

    /// A frame with no name.
    pub fn data(&mut self, payload: &Object) {
        self.write(None, &payload.to_string());
    }

    pub fn event(&mut self, name: &str, payload: &Object) {
        self.write(Some(name), &payload.to_string());
    }

    /// A frame whose name is also its payload's `type`.
    pub fn typed(&mut self, name: &str, rest: Object) {
        self.event(name, &object! {"type": name}.and(rest));
    }

    pub fn done(&mut self) {
        self.write(None, "[DONE]");
    }

    /// An EventStream exception.
    pub fn exception(&mut self, kind: Option<&str>, payload: &str) {
        self.message("exception", ":exception-type", kind, payload);
    }

    pub fn new(transport: Transport, piece_size: usize) -> Self {
        Self { transport, piece_size, bytes: Vec::new(), ends: Vec::new(), refusal: None }
    }

    /// Starts a frame and stops inside it.
    pub fn cut(&mut self) {
        let start = self.bytes.len();
        self.write(None, r#"{"cut":true}"#);
        if self.refusal.is_none() {
            self.bytes.truncate(start + 10);
            self.ends.pop();
            self.ends.push(self.bytes.len());
        }
    }

    pub fn finish(self, reports: &mut Reports) -> Encoded {
        if let Some(refusal) = self.refusal {
            reports.lost("choices", format_args!("the stream stops early: {refusal}"));
        }
        let content_type = match self.transport {
            Transport::Sse => "text/event-stream",
            Transport::Lines => "application/x-ndjson",
            Transport::EventStream | Transport::WrappedEventStream => {
                "application/vnd.amazon.eventstream"
            }
        };
        Encoded { bytes: self.bytes, ends: self.ends, content_type, reports: Vec::new() }
    }

    fn write(&mut self, name: Option<&str>, payload: &str) {
        match self.transport {
            Transport::Sse => self.append(|out| {
                sse_frame::write_event(out, name, &one_line(payload))
                    .map_err(|error| error.to_string())
            }),
            Transport::Lines => self.append(|out| {
                out.extend_from_slice(one_line(payload).as_bytes());
                out.push(b'\n');
                Ok(())
            }),
            Transport::EventStream => self.message("event", ":event-type", name, payload),
            Transport::WrappedEventStream => {
                let wrapper = object! {"bytes": STANDARD.encode_to_string(payload)};
                self.message("event", ":event-type", Some("chunk"), &wrapper.to_string());
            }
        }
    }

    fn message(&mut self, sort: &str, type_header: &str, name: Option<&str>, payload: &str) {
        let headers = [
            (type_header, name),
            (":content-type", Some("application/json")),
            (":message-type", Some(sort)),
        ];
        let headers = headers
            .into_iter()
            .filter_map(|(name, value)| Some(Header::new(name, Value::String(value?))));
        self.append(|out| {
            eventstream::write_message(out, headers, payload.as_bytes())
                .map_err(|error| error.to_string())
        });
    }

    fn append(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<(), String>) {
        if self.refusal.is_none() {
            match write(&mut self.bytes) {
                Ok(()) => self.ends.push(self.bytes.len()),
                Err(refusal) => self.refusal = Some(refusal),
            }
        }
    }
}

/// JSON allows these in a string, but readers built on Python's `splitlines` end the line there.
fn one_line(json: &str) -> Cow<'_, str> {
    let breaks = [('\u{85}', "\\u0085"), ('\u{2028}', "\\u2028"), ('\u{2029}', "\\u2029")];
    breaks.into_iter().fold(json.into(), |json, (raw, escaped)| {
        if json.contains(raw) { json.replace(raw, escaped).into() } else { json }
    })
}

fn split(mut text: &str, size: usize) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let first = text.chars().next()?.len_utf8();
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(size).max(first));
        Some(piece)
    })
}
