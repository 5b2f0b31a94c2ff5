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
}

/// Every message has its checksums verified, so none is recognised before it is cut out.
impl Framer for EventStreamFramer {
    #[inline(always)]
    fn next<'a, 'i: 'a>(
        &'a mut self,
        input: &mut &'i [u8],
        limits: &Limits,
    ) -> Result<Option<Frame<'a>>, Box<Truncation>> {
        // Editors and shells add blank lines. As a length, their first byte would mean over 144 MiB.
        if input.first().is_some_and(u8::is_ascii_whitespace)
            && self.parser.offset() == self.boundary
        {
            let rest = input.trim_ascii_start();
            *self = Self::new(limits.frame, self.boundary + (input.len() - rest.len()) as u64);
            *input = rest;
        }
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

    fn finish(self, visit: impl FnOnce(Frame<'_>)) {
        if let Some(rest) = self.parser.finish() {
            let (raw, offset, inside) = (rest.bytes(), rest.offset(), Inside::EventStream(None));
            visit(Frame { raw, offset, is_unfinished: true, inside });
        }
    }
}

/// The checksums differ in every message, so shapes lie between them.
#[inline(always)]
pub(super) fn shape<'a>(message: &Message<'a>) -> &'a [u8] {
    &message.raw()[PRELUDE..message.raw().len() - CHECKSUM]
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
