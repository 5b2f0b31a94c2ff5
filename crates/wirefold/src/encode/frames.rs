//! Puts payloads into a dialect's frames.

use std::ops::Range;
use std::{iter, mem};

use base64_simd::STANDARD;
use eventstream::{Header, Value};

use super::encoded::Encoded;
use super::json::{Object, Text, object};
use super::report::Reports;
use super::template::{HOLE, Template, one_line, write_escaped};
use crate::frame::Transport;

/// Audio is cut no finer than this, since a few samples to an event serve nobody.
const MIN_AUDIO_PIECE: usize = 4096;

#[derive(Debug)]
pub(crate) struct Frames {
    transport: Transport,
    piece_size: usize,
    /// In a live stream this is the caller's buffer, for the length of a call.
    pub bytes: Vec<u8>,
    count: usize,
    /// Where each frame ends, unless the stream is live.
    ends: Option<Vec<usize>>,
    /// A payload on its way into a binary frame, and its wrapper.
    scratch: [Vec<u8>; 2],
    /// Why a frame could not be written. None follows it, so the stream is truncated there.
    refusal: Option<String>,
    /// Where the first frame with a [`Quote`] starts.
    quotes_from: Option<usize>,
    /// The length of what has been written outside any frame, at the very end.
    pub last_write: usize,
}

/// Stands in a payload for text that is in the message, so that a writer which repeats a block's text
/// needs no copy of it. It is for text framings only.
#[derive(Clone, Debug)]
pub(crate) struct Quote {
    pub block: usize,
    pub bytes: Range<usize>,
}

impl Quote {
    pub fn to_text(&self) -> Text {
        Text(format!("\"{HOLE}{} {} {}{HOLE}\"", self.block, self.bytes.start, self.bytes.end))
    }

    fn parse(text: &[u8]) -> Option<Self> {
        let mut numbers = str::from_utf8(text).ok()?.split(' ').flat_map(str::parse);
        Some(Self { block: numbers.next()?, bytes: numbers.next()?..numbers.next()? })
    }
}

impl Frames {
    /// The number of frames so far.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Cuts text into pieces, never inside a character.
    pub fn pieces<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        split(text, self.piece_size)
    }

    /// Cuts base64 into pieces that are each base64, and no smaller than what each `repeats`.
    pub fn audio_pieces<'a>(
        &self,
        data: &'a str,
        repeats: &Object,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        split(data, self.piece_size.max(MIN_AUDIO_PIECE).max(repeats.to_string().len()) / 4 * 4)
    }

    /// A frame with no name.
    pub fn data(&mut self, payload: &Object) {
        self.write(None, &payload.text());
    }

    pub fn event(&mut self, name: &str, payload: &Object) {
        self.write(Some(name), &payload.text());
    }

    /// A frame whose name is also its payload's `type`.
    pub fn typed(&mut self, name: &str, rest: Object) {
        self.event(name, &object! {"type": name}.and(rest));
    }

    /// The frame for a `payload` that has a [`Hole`](super::Hole).
    pub fn template(&self, name: Option<&'static str>, payload: &Object) -> Template {
        Template::new(name, &self.framed(name, &payload.text()))
    }

    /// The same, for a frame whose name is also its payload's `type`.
    pub fn typed_template(&self, name: &'static str, rest: Object) -> Template {
        self.template(Some(name), &object! {"type": name}.and(rest))
    }

    /// Writes a template's frame with `text`, which is UTF-8, in its hole.
    #[inline(always)]
    pub fn fill(&mut self, template: &Template, text: &[u8]) {
        if let Transport::Sse | Transport::Lines = self.transport {
            template.write(text, self.count, &mut self.bytes);
            return self.end_frame();
        }
        self.fill_binary(template, text);
    }

    #[cold]
    #[inline(never)]
    fn fill_binary(&mut self, template: &Template, text: &[u8]) {
        let mut payload = mem::take(&mut self.scratch[0]);
        payload.clear();
        template.write(text, self.count, &mut payload);
        self.binary(template.name, &payload);
        self.scratch[0] = payload;
    }

    /// Replaces each [`Quote`] that has been written with its text.
    #[inline]
    pub fn fill_quotes<'a>(&mut self, text_of: impl Fn(Quote) -> Option<&'a [u8]>) {
        let Some(start) = self.quotes_from.take() else { return };
        let written = self.bytes.split_off(start);
        let mut parts = written.split(|&byte| byte == 0);
        while let Some(part) = parts.next() {
            self.bytes.extend_from_slice(part);
            let text = parts.next().and_then(Quote::parse).and_then(&text_of);
            write_escaped(text.unwrap_or_default(), &mut self.bytes);
        }
    }

    pub fn done(&mut self) {
        self.write(None, "[DONE]");
    }

    /// JSON with no framing, which must come last.
    pub fn bare(&mut self, payload: &Object) {
        let line = [&one_line(&payload.text()), "\n"].concat();
        self.bytes.extend_from_slice(line.as_bytes());
        self.last_write = line.len();
        self.end_frame();
    }

    /// A comment, if the framing has them.
    pub fn filler(&mut self) {
        if self.transport == Transport::Sse {
            self.bytes.extend_from_slice(b": keep-alive\n\n");
        }
    }

    /// An EventStream exception.
    pub fn exception(&mut self, kind: Option<&str>, payload: &str) {
        self.message("exception", ":exception-type", kind, payload.as_bytes());
    }

    /// Frames for a finished result.
    pub fn new(transport: Transport, piece_size: usize) -> Self {
        Self { piece_size, ends: Some(Vec::new()), ..Self::live(transport) }
    }

    /// Frames for text that is in pieces already.
    pub fn live(transport: Transport) -> Self {
        let (bytes, scratch) = Default::default();
        let piece_size = usize::MAX;
        Self {
            transport,
            piece_size,
            bytes,
            count: 0,
            ends: None,
            scratch,
            refusal: None,
            quotes_from: None,
            last_write: 0,
        }
    }

    /// Starts a frame and stops inside it.
    pub fn cut(&mut self) {
        let start = self.bytes.len();
        self.write(None, r#"{"cut":true}"#);
        if let (None, Some([.., end])) = (&self.refusal, self.ends.as_deref_mut()) {
            self.bytes.truncate(start + 10);
            *end = self.bytes.len();
        }
    }

    pub fn finish(self, reports: &mut Reports) -> Encoded {
        if let Some(refusal) = &self.refusal {
            reports.lost("choices", format_args!("the stream stops early: {refusal}"));
        }
        let (content_type, ends) = (self.content_type(), self.ends.unwrap_or_default());
        Encoded {
            bytes: self.bytes,
            ends,
            content_type,
            status: 200,
            headers: Vec::new(),
            reports: Vec::new(),
        }
    }

    pub fn content_type(&self) -> &'static str {
        match self.transport {
            Transport::Sse => "text/event-stream",
            Transport::Lines => "application/x-ndjson",
            Transport::EventStream | Transport::WrappedEventStream => {
                "application/vnd.amazon.eventstream"
            }
        }
    }

    fn write(&mut self, name: Option<&str>, payload: &str) {
        if let Transport::Sse | Transport::Lines = self.transport {
            if payload.contains(HOLE) {
                self.quotes_from.get_or_insert(self.bytes.len());
            }
            self.bytes.extend_from_slice(self.framed(name, payload).as_bytes());
            self.end_frame();
        } else {
            self.binary(name, payload.as_bytes());
        }
    }

    /// A payload in its text frame. Names are the dialects' own, and JSON is on one line.
    fn framed(&self, name: Option<&str>, payload: &str) -> String {
        match (self.transport, name) {
            (Transport::Sse, Some(name)) => {
                ["event: ", name, "\ndata: ", &one_line(payload), "\n\n"].concat()
            }
            (Transport::Sse, None) => ["data: ", &one_line(payload), "\n\n"].concat(),
            (Transport::Lines, _) => [&one_line(payload), "\n"].concat(),
            (Transport::EventStream | Transport::WrappedEventStream, _) => payload.to_owned(),
        }
    }

    fn binary(&mut self, name: Option<&str>, payload: &[u8]) {
        if self.transport == Transport::EventStream {
            return self.message("event", ":event-type", name, payload);
        }
        let mut wrapper = mem::take(&mut self.scratch[1]);
        wrapper.clear();
        wrapper.extend_from_slice(br#"{"bytes":""#);
        STANDARD.encode_append(payload, &mut wrapper);
        wrapper.extend_from_slice(br#""}"#);
        self.message("event", ":event-type", Some("chunk"), &wrapper);
        self.scratch[1] = wrapper;
    }

    fn message(&mut self, sort: &str, type_header: &str, name: Option<&str>, payload: &[u8]) {
        let headers = [
            (type_header, name),
            (":content-type", Some("application/json")),
            (":message-type", Some(sort)),
        ];
        let headers = headers
            .into_iter()
            .filter_map(|(name, value)| Some(Header::new(name, Value::String(value?))));
        if self.refusal.is_none() {
            match eventstream::write_message(&mut self.bytes, headers, payload) {
                Ok(()) => self.end_frame(),
                Err(refusal) => self.refusal = Some(refusal.to_string()),
            }
        }
    }

    #[inline]
    fn end_frame(&mut self) {
        self.count += 1;
        if let Some(ends) = &mut self.ends {
            ends.push(self.bytes.len());
        }
    }
}

fn split(mut text: &str, size: usize) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let first = text.chars().next()?.len_utf8();
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(size).max(first));
        Some(piece)
    })
}
