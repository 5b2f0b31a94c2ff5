//! Where the frames of a body end.

use std::ops::Range;

use http::header::{CONTENT_TYPE, HeaderMap};
use memchr::memmem;
use wirefold::internal::Framing as Stream;

use crate::body::without_bom;

/// How a body is cut into frames, if it is a stream at all.
#[derive(Clone, Copy, PartialEq)]
pub struct Framing(Option<Stream>);

impl Framing {
    /// The collapser takes every body for a stream, but a tape can hold an image or a web page.
    pub fn of(headers: &HeaderMap, body: &[u8]) -> Self {
        let label = headers.get(CONTENT_TYPE).map(|value| value.as_bytes().to_ascii_lowercase());
        let says = |word: &str| label.iter().any(|l| memmem::find(l, word.as_bytes()).is_some());
        let text = without_bom(body).trim_ascii_start();
        let fields = ["data:", "event:", "id:", "retry:", ":"];
        let has_events = fields.iter().any(|field| text.starts_with(field.as_bytes()))
            || memmem::find(body, b"\ndata:").is_some();
        Self(match Stream::of(body) {
            Stream::EventStream => Some(Stream::EventStream),
            // A bare error may stand before the events.
            _ if has_events => Some(Stream::Sse),
            _ if says("ndjson") || says("jsonl") => Some(Stream::JsonLines),
            Stream::Sse => says("text/event-stream").then_some(Stream::Sse),
            Stream::JsonArray => Some(Stream::JsonArray),
            Stream::JsonLines | Stream::JsonDocuments => Some(Stream::JsonDocuments),
        })
    }

    /// The end offsets of the complete frames, in order. They stop where the framing is damaged.
    pub fn ends<'a>(self, body: &'a [u8]) -> Box<dyn Iterator<Item = usize> + 'a> {
        let json = |parser: json_frame::Parser| {
            let mut parser = parser.with_max_frame(usize::MAX);
            each_end(body, move |input| Some(parser.next(input).ok()??.range().end as usize))
        };
        let lines = |parser| Box::new(json(parser).map(move |end| past_line_ending(body, end)));
        match self.0 {
            None => Box::new(std::iter::empty()),
            Some(Stream::Sse) => {
                let mut parser = sse_frame::Parser::new().with_max_frame(usize::MAX);
                each_end(body, move |input| next_block_end(&mut parser, input, body))
            }
            Some(Stream::JsonLines) => lines(json_frame::Parser::lines()),
            Some(Stream::JsonArray) => json(json_frame::Parser::array()),
            Some(Stream::JsonDocuments) => lines(json_frame::Parser::sequence()),
            Some(Stream::EventStream) => {
                let mut parser = eventstream::Parser::new().with_max_frame(usize::MAX);
                each_end(body, move |input| Some(parser.next(input).ok()??.range().end as usize))
            }
        }
    }

    pub fn is_binary(self) -> bool {
        self.0 == Some(Stream::EventStream)
    }

    /// The part of a frame that can hold text: all of it, but for the envelope of a binary one.
    pub fn payload(self, body: &[u8], frame: Range<usize>) -> Range<usize> {
        let prelude = body[frame.clone()].first_chunk::<12>().filter(|_| self.is_binary());
        let Some(&[_, _, _, _, a, b, c, d, ..]) = prelude else { return frame };
        let start = (frame.start + 12).saturating_add(u32::from_be_bytes([a, b, c, d]) as usize);
        start.min(frame.end - 4)..frame.end - 4
    }

    /// Makes the checksum of a complete frame right again after its bytes were changed.
    pub fn reseal(self, frame: &mut [u8]) {
        if self.is_binary()
            && let Some((message, checksum)) = frame.split_last_chunk_mut()
        {
            *checksum = crc32fast::hash(message).to_be_bytes();
        }
    }
}

fn each_end<'a>(
    mut input: &'a [u8],
    mut next_end: impl FnMut(&mut &'a [u8]) -> Option<usize> + 'a,
) -> Box<dyn Iterator<Item = usize> + 'a> {
    Box::new(std::iter::from_fn(move || next_end(&mut input)))
}

/// The parser gives a comment line at once, but a block ends only at a blank line.
fn next_block_end(parser: &mut sse_frame::Parser, input: &mut &[u8], body: &[u8]) -> Option<usize> {
    loop {
        let frame = parser.next_frame(input).ok()??;
        let end = past_split_crlf(body, frame.range().end as usize);
        if !frame.is_comment() {
            return Some(end);
        }
        if matches!(body.get(end), Some(b'\r' | b'\n')) {
            return Some(past_split_crlf(body, end + 1));
        }
    }
}

fn past_split_crlf(body: &[u8], end: usize) -> usize {
    end + usize::from(body[..end].ends_with(b"\r") && body[end..].starts_with(b"\n"))
}

/// A client reads a line only once it has ended, so the ending belongs to the frame.
fn past_line_ending(body: &[u8], end: usize) -> usize {
    let blanks = body[end..].iter().take_while(|byte| b" \t\r".contains(byte)).count();
    let follows = !body[..end].ends_with(b"\n") && body.get(end + blanks) == Some(&b'\n');
    if follows { end + blanks + 1 } else { end }
}
