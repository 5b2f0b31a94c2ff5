//! Where the frames of a body end.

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

    /// The end offsets of the first `most` complete frames, in order. The list stops where the
    /// framing is damaged.
    pub fn ends(self, body: &[u8], most: usize) -> Vec<usize> {
        let json = |parser: json_frame::Parser| {
            let mut parser = parser.with_max_frame(usize::MAX);
            collect(body, most, move |input| Some(parser.next(input).ok()??.range().end as usize))
        };
        let Some(framing) = self.0 else { return Vec::new() };
        match framing {
            Stream::Sse => {
                let mut parser = sse_frame::Parser::new().with_max_frame(usize::MAX);
                collect(body, most, |input| next_block_end(&mut parser, input, body))
            }
            Stream::JsonLines => with_line_endings(json(json_frame::Parser::lines()), body),
            Stream::JsonArray => json(json_frame::Parser::array()),
            Stream::JsonDocuments => with_line_endings(json(json_frame::Parser::sequence()), body),
            Stream::EventStream => {
                let mut parser = eventstream_parser();
                collect(body, most, |input| Some(parser.next(input).ok()??.range().end as usize))
            }
        }
    }

    /// Makes the checksums of complete frames right again after their bytes were changed.
    pub fn reseal(self, body: &mut [u8], ends: &[usize]) {
        if self.0 != Some(Stream::EventStream) {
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
