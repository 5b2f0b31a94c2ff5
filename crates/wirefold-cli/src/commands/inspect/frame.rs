//! The frame that is being shown.

use std::ops::Range;

pub use wirefold::internal::Framing;

/// A copy of one frame.
#[derive(Default)]
pub struct Frame {
    /// What to call its file.
    pub file: String,
    /// Counts from 1.
    pub number: u64,
    pub offset: u64,
    /// Where lines mean something.
    pub line: Option<u64>,
    /// The SSE event's name or the `:event-type` header.
    label: String,
    pub raw: Vec<u8>,
    /// The part of `raw` that holds the JSON. In SSE that is all of its lines.
    pub payload: Range<usize>,
    pub framing: Framing,
}

impl Frame {
    pub fn new(file: &str) -> Self {
        Self { file: file.to_owned(), ..Self::default() }
    }

    pub fn fill(&mut self, raw: &[u8], label: &[u8], framing: Framing) {
        raw.clone_into(&mut self.raw);
        self.label = String::from_utf8_lossy(&label[..label.len().min(100)]).into_owned();
        (self.payload, self.framing) = (0..raw.len(), framing);
    }

    /// The label, without what every event of its dialect has.
    pub fn event(&self) -> &str {
        match &self.label[..] {
            "chunk" if self.framing == Framing::EventStream => "",
            label => label.strip_prefix("response.").unwrap_or(label),
        }
    }

    /// The places in `raw` that could each be a payload.
    pub fn payloads(&self) -> impl Iterator<Item = Range<usize>> {
        let is_sse = self.framing == Framing::Sse;
        let mut end = self.payload.start;
        let is_break = move |byte: &u8| is_sse && matches!(byte, b'\r' | b'\n');
        self.raw[self.payload.clone()].split_inclusive(is_break).filter_map(move |line| {
            end += line.len();
            let value = if is_sse && !line.trim_ascii_start().starts_with(b"{") {
                line.strip_prefix(b"data:")?
            } else {
                line
            };
            let start = end - value.trim_ascii_start().len();
            Some(start..start + value.trim_ascii().len())
        })
    }
}
