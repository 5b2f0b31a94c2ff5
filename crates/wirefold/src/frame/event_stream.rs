//! AWS EventStream, as Bedrock uses it.

use std::ops::Range;

use eventstream::{ErrorKind, Message, Parser};
use stream_collapse::{Truncation, TruncationKind};

use super::{Carrier, Frame, Framer, Inside, Parcel, Unit};
use crate::limits::{Limit, Limits};

const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;

#[derive(Debug)]
pub(crate) struct EventStreamFramer {
    parser: Parser,
    /// Where the next message should start.
    boundary: u64,
}

impl EventStreamFramer {
    pub fn new(max_frame: usize, offset: u64) -> Self {
        Self {
            parser: Parser::new().with_max_frame(max_frame).with_offset(offset),
            boundary: offset,
        }
    }

    /// Lends the message that the end of the stream cut off, if there is one.
    pub fn finish(self, visit: impl FnOnce(Frame<'_>)) {
        if let Some(rest) = self.parser.finish() {
            let (raw, offset, inside) = (rest.bytes(), rest.offset(), Inside::EventStream(None));
            visit(Frame { raw, offset, is_unfinished: true, inside });
        }
    }
}

impl Framer for EventStreamFramer {
    #[inline(always)]
    fn align(&mut self, input: &mut &[u8]) -> Option<u64> {
        (self.parser.offset() == self.boundary).then_some(())?;
        // Editors and shells add blank lines. As a length, their first byte would mean over 144 MiB.
        let rest = input.trim_ascii_start();
        self.skip_to(self.boundary + (input.len() - rest.len()) as u64);
        *input = rest;
        Some(self.boundary)
    }

    #[inline(always)]
    fn skip_to(&mut self, offset: u64) {
        self.boundary = offset;
        self.parser.skip_to(offset);
    }

    #[inline(always)]
    fn next<'a, 'i: 'a>(
        &'a mut self,
        input: &mut &'i [u8],
        limits: &Limits,
    ) -> Result<Option<Frame<'a>>, Box<Truncation>> {
        let message = self.parser.next(input).map_err(|error| match error.kind() {
            ErrorKind::FrameTooLarge => limits.passed(Limit::Frame, error.offset()),
            kind => Truncation::new(TruncationKind::Corrupt, kind.to_string(), error.offset()),
        })?;
        let Some(message) = message else { return Ok(None) };
        self.boundary = message.range().end;
        let (raw, offset, inside) =
            (message.raw(), message.range().start, Inside::EventStream(Some(message)));
        Ok(Some(Frame { raw, offset, is_unfinished: false, inside }))
    }
}

/// The checksums differ in every message, so shapes lie between them.
#[inline(always)]
pub(super) fn shape<'a>(message: &Message<'a>) -> &'a [u8] {
    &message.raw()[PRELUDE..message.raw().len() - CHECKSUM]
}

/// The shape and length of the message that `input` starts with, if its checksums are right and its
/// headers take `head` bytes. The headers themselves are not checked.
#[inline(always)]
pub(crate) fn checked_shape(input: &[u8], head: usize) -> Option<(&[u8], usize)> {
    let prelude = input.first_chunk::<PRELUDE>().filter(|it| eventstream::is_prelude(it))?;
    let length = |index: usize| u32::from_be_bytes(prelude.as_chunks().0[index]) as usize;
    let (covered, checksum) = input.get(..length(0))?.split_last_chunk::<CHECKSUM>()?;
    let is_sound = length(1) == head && crc32fast::hash(covered) == u32::from_be_bytes(*checksum);
    Some((covered.get(PRELUDE..).filter(|_| is_sound)?, length(0)))
}

pub(super) fn payload_range(message: &Message<'_>) -> Range<usize> {
    PRELUDE + message.header_bytes().len()..message.raw().len() - CHECKSUM
}

pub(super) fn label<'a>(message: &Message<'a>) -> &'a str {
    let names = [":event-type", ":exception-type", ":error-code"];
    names.iter().find_map(|name| message.header(name)?.as_str()).unwrap_or_default()
}

pub(super) fn unit<'a>(message: &Message<'a>) -> Unit<'a> {
    let [mut message_type, mut label, mut failure, mut complaint, mut other] = [None; 5];
    for header in message.headers() {
        *match header.name {
            ":message-type" => &mut message_type,
            ":event-type" => &mut label,
            ":exception-type" | ":error-code" => &mut failure,
            ":error-message" => &mut complaint,
            ":content-type" => continue,
            _ => &mut other,
        } = header.value.as_str().or(Some(""));
    }
    let (label, bytes) = (label.unwrap_or_default(), message.payload());
    if matches!(message_type, Some("exception" | "error")) || label.ends_with("Exception") {
        let bytes = if bytes.is_empty() { complaint.unwrap_or_default().as_bytes() } else { bytes };
        return Unit::Error(bytes, failure.or(Some(label).filter(|label| !label.is_empty())));
    }
    // Any other header could hold an id, which a shared shape must not.
    let (label, shape) =
        (label.as_bytes(), other.or(failure).or(complaint).is_none().then(|| shape(message)));
    Unit::Payload(Parcel { bytes, label, carrier: Carrier::EventStream, shape })
}
