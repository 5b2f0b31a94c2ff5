//! Tells the framing from the first bytes.

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// How a body is cut into frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Framing {
    /// Server-sent events. Anything that is in no other framing is read as these.
    #[default]
    Sse,
    /// AWS EventStream.
    EventStream,
    /// A JSON document on each line.
    JsonLines,
    /// The elements of one array.
    JsonArray,
    /// JSON documents that span lines.
    JsonDocuments,
}

impl Framing {
    /// The framing of an entire body.
    pub fn of(mut body: &[u8]) -> Self {
        let mut sniffer = Sniffer::at(0);
        sniffer.push(&mut body, None, usize::MAX).unwrap_or_else(|| sniffer.finish())
    }

    /// Whether a framer would pass over this byte after a frame, and stay as it is.
    #[inline(always)]
    pub(crate) fn lies_between_frames(self, byte: u8) -> bool {
        matches!((byte, self), (b'\r' | b'\n', _) | (b',', Self::JsonArray))
    }
}

/// How a dialect sends a stream. That is only a hint for reading one: a request that fails or is
/// not streamed gets plain JSON whatever the dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transport {
    Sse,
    Lines,
    EventStream,
    /// EventStream, with each payload as base64 in a `bytes` member.
    WrappedEventStream,
}

#[derive(Debug)]
pub(crate) struct Sniffer {
    /// Part of a byte-order mark, or part of a first line of JSON.
    pub held: Vec<u8>,
    /// Where that starts in the stream.
    pub offset: u64,
}

impl Sniffer {
    pub fn at(offset: u64) -> Self {
        Self { held: Vec::new(), offset }
    }

    /// Gives the framing as soon as it shows. Until then all of the input is consumed.
    pub fn push(
        &mut self,
        input: &mut &[u8],
        hint: Option<Transport>,
        max_frame: usize,
    ) -> Option<Framing> {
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
        Some(match (*self.held.first().or(input.first())?, hint) {
            (b'{', _) => return self.first_line(input, max_frame),
            (_, Some(Transport::EventStream | Transport::WrappedEventStream)) => {
                Framing::EventStream
            }
            (b'[', _) => Framing::JsonArray,
            // The top byte of a message's length.
            (..=8, None) => Framing::EventStream,
            (_, Some(Transport::Lines)) => Framing::JsonLines,
            _ => Framing::Sse,
        })
    }

    pub fn finish(&self) -> Framing {
        if self.held.starts_with(b"{") { Framing::JsonLines } else { Framing::Sse }
    }

    /// A first line that stops where JSON would go on is the start of a document that spans lines.
    fn first_line(&mut self, input: &mut &[u8], max_frame: usize) -> Option<Framing> {
        let len = memchr::memchr(b'\n', input);
        if self.held.len() + len.unwrap_or(input.len()) > max_frame {
            return Some(Framing::JsonLines);
        }
        let Some(len) = len else {
            self.held.extend_from_slice(std::mem::take(input));
            return None;
        };
        let last = input[..len].trim_ascii_end().last().or(self.held.trim_ascii_end().last());
        let goes_on = matches!(last, Some(b'{' | b'[' | b',' | b':'));
        Some(if goes_on { Framing::JsonDocuments } else { Framing::JsonLines })
    }
}
