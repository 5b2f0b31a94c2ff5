//! Tells the framing from the first bytes. A dialect's own is only the default: a request that fails
//! or is not streamed gets plain JSON whatever the dialect.

use crate::dialects::Framing;
use crate::reader::Reader;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Sse,
    EventStream,
    Lines,
    Array,
    /// JSON that spans lines.
    Documents,
}

#[derive(Debug)]
pub(crate) struct Sniffer {
    /// Part of a byte-order mark, or part of a first line of JSON.
    pub(super) held: Vec<u8>,
    /// Where that starts in the stream.
    pub(super) offset: u64,
}

impl Sniffer {
    pub(super) fn at(offset: u64) -> Self {
        Self { held: Vec::new(), offset }
    }

    /// Gives the format as soon as it shows. Until then all of the input is consumed.
    pub(super) fn push(&mut self, input: &mut &[u8], reader: &Reader) -> Option<Format> {
        while self.offset == 0
            && BYTE_ORDER_MARK.starts_with(&self.held)
            && *input.first()? == BYTE_ORDER_MARK[self.held.len()]
        {
            self.held.extend(input.split_off_first());
            if self.held == BYTE_ORDER_MARK {
                *self = Self::at(BYTE_ORDER_MARK.len() as u64);
            }
        }
        if self.held.is_empty() {
            let content = input.trim_ascii_start();
            self.offset += (input.len() - content.len()) as u64;
            *input = content;
        }

        let framing = reader.dialect.map(|dialect| dialect.spec().framing);
        Some(match (*self.held.first().or(input.first())?, framing) {
            (b'{', _) => return self.first_line(input, reader.assembler.limits().frame),
            (_, Some(Framing::EventStream | Framing::WrappedEventStream)) => Format::EventStream,
            (b'[', _) => Format::Array,
            // The top byte of a message's length.
            (..=8, None) => Format::EventStream,
            (_, Some(Framing::Lines)) => Format::Lines,
            _ => Format::Sse,
        })
    }

    pub(super) fn finish(&self) -> Format {
        if self.held.starts_with(b"{") { Format::Lines } else { Format::Sse }
    }

    /// A first line that stops where JSON would go on is the start of a document that spans lines.
    fn first_line(&mut self, input: &mut &[u8], max_frame: usize) -> Option<Format> {
        let len = memchr::memchr(b'\n', input);
        if self.held.len() + len.unwrap_or(input.len()) > max_frame {
            return Some(Format::Lines);
        }
        let Some(len) = len else {
            self.held.extend_from_slice(std::mem::take(input));
            return None;
        };
        let last = input[..len].trim_ascii_end().last().or(self.held.trim_ascii_end().last());
        Some(if matches!(last, Some(b'{' | b'[' | b',' | b':')) {
            Format::Documents
        } else {
            Format::Lines
        })
    }
}
