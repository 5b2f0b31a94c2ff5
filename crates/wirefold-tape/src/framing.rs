//! Where the frames of a body end.

use http::header::{CONTENT_TYPE, HeaderMap};
use memchr::memmem;

use crate::body::{starts_as_json, without_bom};

#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Sse,
    JsonLines,
    JsonArray,
    JsonSequence,
    EventStream,
    None,
}

impl Framing {
    /// Servers mislabel their streams, so the bytes decide where they can.
    pub fn of(headers: &HeaderMap, body: &[u8]) -> Self {
        let label = headers.get(CONTENT_TYPE).map(|value| value.as_bytes().to_ascii_lowercase());
        let says = |word: &str| label.iter().any(|l| memmem::find(l, word.as_bytes()).is_some());
        let text = without_bom(body).trim_ascii_start();
        let starts_with_field = ["data:", "event:", "id:", "retry:", ":"]
            .iter()
            .any(|field| text.starts_with(field.as_bytes()));

        if matches!(eventstream_parser().next(&mut &*body), Ok(Some(_))) {
            Self::EventStream
        } else if starts_with_field || memmem::find(body, b"\ndata:").is_some() {
            Self::Sse
        } else if says("ndjson") || says("jsonl") {
            Self::JsonLines
        } else if text.starts_with(b"[") {
            Self::JsonArray
        } else if starts_as_json(body) {
            Self::JsonSequence
        } else if says("text/event-stream") {
            Self::Sse
        } else {
            Self::None
        }
    }

    /// The ends of the first `most` whole frames, rising. Framing that breaks ends the list.
    pub fn ends(self, body: &[u8], most: usize) -> Vec<usize> {
        let json = |parser: json_frame::Parser| {
            let mut parser = parser.with_max_frame(usize::MAX);
            collect(body, most, move |input| Some(parser.next(input).ok()??.range().end as usize))
        };
        match self {
            Self::Sse => {
                let mut parser = sse_frame::Parser::new().with_max_frame(usize::MAX);
                collect(body, most, |input| next_block_end(&mut parser, input, body))
            }
            Self::JsonLines => with_line_endings(json(json_frame::Parser::lines()), body),
            Self::JsonArray => json(json_frame::Parser::array()),
            Self::JsonSequence => with_line_endings(json(json_frame::Parser::sequence()), body),
            Self::EventStream => {
                let mut parser = eventstream_parser();
                collect(body, most, |input| Some(parser.next(input).ok()??.range().end as usize))
            }
            Self::None => Vec::new(),
        }
    }

    /// Makes the checksums of whole frames right again after their bytes were changed.
    pub fn reseal(self, body: &mut [u8], ends: &[usize]) {
        if self != Self::EventStream {
            return;
        }
        for (&start, &end) in [0].iter().chain(ends).zip(ends) {
            if let Some((message, checksum)) = body[start..end].split_last_chunk_mut() {
                *checksum = crc32fast::hash(message).to_be_bytes();
            }
        }
    }
}

fn collect<'a>(
    mut input: &'a [u8],
    most: usize,
    mut next_end: impl FnMut(&mut &'a [u8]) -> Option<usize>,
) -> Vec<usize> {
    std::iter::from_fn(|| next_end(&mut input)).take(most).collect()
}

fn eventstream_parser() -> eventstream::Parser {
    eventstream::Parser::new().with_max_frame(usize::MAX)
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
fn with_line_endings(mut ends: Vec<usize>, body: &[u8]) -> Vec<usize> {
    for end in ends.iter_mut().filter(|end| !body[..**end].ends_with(b"\n")) {
        let blanks = body[*end..].iter().take_while(|byte| b" \t\r".contains(byte)).count();
        if body.get(*end + blanks) == Some(&b'\n') {
            *end += blanks + 1;
        }
    }
    ends
}
