//! AWS EventStream, as Bedrock uses it.

use eventstream::{ErrorKind, Message, Parser};
use stream_collapse::TruncationKind;

use crate::assemble::Listener;
use crate::limits::Limit;
use crate::reader::{Carrier, Reader, Source};

const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;

#[derive(Debug)]
pub(crate) struct EventStreamFramer {
    parser: Parser,
    /// Where the next message should start.
    boundary: u64,
}

impl EventStreamFramer {
    pub(super) fn new(max_frame: usize, offset: u64) -> Self {
        Self {
            parser: Parser::new().with_max_frame(max_frame).with_offset(offset),
            boundary: offset,
        }
    }

    #[inline(never)]
    pub(super) fn push(
        &mut self,
        mut input: &[u8],
        reader: &mut Reader,
        listener: &mut Listener<'_>,
    ) {
        while !reader.assembler.has_stopped() {
            if input.first().is_some_and(u8::is_ascii_whitespace)
                && self.parser.offset() == self.boundary
            {
                self.skip_blanks(&mut input, reader);
            }
            match self.parser.next(&mut input) {
                Ok(Some(message)) => {
                    // The checksums differ in every message, so shapes lie between them.
                    let frame = &message.raw()[PRELUDE..message.raw().len() - CHECKSUM];
                    let (head, range) = (message.header_bytes().len(), message.range());
                    if !reader.replay_message(frame, head, range.start, listener) {
                        read(&message, frame, reader, listener);
                    }
                    self.boundary = range.end;
                }
                Ok(None) => return,
                Err(error) if error.kind() == ErrorKind::FrameTooLarge => {
                    reader.assembler.stop_at(Limit::Frame, error.offset())
                }
                Err(error) => reader.assembler.stop(
                    TruncationKind::Corrupt,
                    error.kind().to_string(),
                    error.offset(),
                ),
            }
        }
    }

    pub(super) fn finish(self, reader: &mut Reader) {
        if let Some(leftover) = self.parser.finish() {
            reader.assembler.stop(
                TruncationKind::Cut,
                "the bytes stop inside an EventStream message",
                leftover.offset(),
            );
        }
    }

    /// Editors and shells add blank lines. As a length, their first byte would mean over 144 MiB.
    #[cold]
    fn skip_blanks(&mut self, input: &mut &[u8], reader: &Reader) {
        let rest = input.trim_ascii_start();
        *self = Self::new(
            reader.assembler.limits().frame,
            self.boundary + (input.len() - rest.len()) as u64,
        );
        *input = rest;
    }
}

fn read(message: &Message<'_>, frame: &[u8], reader: &mut Reader, listener: &mut Listener<'_>) {
    let [mut message_type, mut label, mut failure, mut complaint] = [None; 4];
    for header in message.headers() {
        *match header.name {
            ":message-type" => &mut message_type,
            ":event-type" => &mut label,
            ":exception-type" | ":error-code" => &mut failure,
            ":error-message" => &mut complaint,
            _ => continue,
        } = header.value.as_str();
    }
    let label = label.unwrap_or_default();
    if matches!(message_type, Some("exception" | "error")) || label.ends_with("Exception") {
        let payload = Some(message.payload()).filter(|payload| !payload.is_empty());
        let payload = payload.or(complaint.map(str::as_bytes)).unwrap_or_default();
        let kind = failure.or(Some(label).filter(|label| !label.is_empty()));
        return reader.assembler.fail(payload, kind, listener);
    }
    let source = Source {
        offset: message.range().start,
        frame: Some(frame),
        label: label.as_bytes(),
        carrier: Carrier::EventStream,
    };
    reader.read(message.payload(), source, listener);
}
