//! JSON with no framing around it: lines, the elements of an array, or a whole body.

use json_frame::{ErrorKind, Parser};
use stream_collapse::TruncationKind;

use super::sniff::Format;
use crate::assemble::Listener;
use crate::limits::Limit;
use crate::reader::{Carrier, Reader, Source};
use crate::replay::Bounds;

#[derive(Debug)]
pub(crate) struct JsonFramer {
    parser: Parser,
    format: Format,
    is_first: bool,
}

impl JsonFramer {
    pub(super) fn new(parser: Parser, format: Format) -> Self {
        Self { parser, format, is_first: true }
    }

    /// Consumes all of the input, unless it starts with a bare error. That may stand before events
    /// in any framing, so its end is given as the place to sniff again.
    #[inline(never)]
    pub(super) fn push(
        &mut self,
        input: &mut &[u8],
        reader: &mut Reader,
        listener: &mut Listener<'_>,
    ) -> Option<u64> {
        let max = reader.assembler.limits().frame;
        while !reader.assembler.has_stopped() {
            let is_aligned = self.parser.align(input);
            if input.is_empty() {
                break;
            }
            if is_aligned
                && let Some(len) =
                    reader.replay(input, Bounds::up_to(max, self.parser.offset()), listener)
            {
                self.parser.skip(input, len);
                continue;
            }
            let document = match self.parser.next(input) {
                Ok(document) => document?,
                Err(error) if error.kind() == ErrorKind::FrameTooLarge => {
                    reader.assembler.stop_at(Limit::Frame, error.offset());
                    break;
                }
                Err(error) => {
                    let reason = "something follows the end of the JSON array";
                    reader.assembler.stop(TruncationKind::Corrupt, reason, error.offset());
                    break;
                }
            };
            let (frame, range, had_error) =
                (document.raw(), document.range(), reader.assembler.has_error());
            if is_aligned || !reader.replay_whole(frame, range.start, listener) {
                let payload = document.bytes();
                if payload.trim_ascii() != b"[DONE]" {
                    reader.read(
                        payload,
                        source(range.start, Some(frame).filter(|_| !self.is_first)),
                        listener,
                    );
                }
            }
            let is_first = std::mem::take(&mut self.is_first);
            if is_first
                && self.format != Format::Array
                && reader.assembler.has_error()
                && !had_error
            {
                return Some(range.end);
            }
        }
        None
    }

    pub(super) fn finish(self, reader: &mut Reader, listener: &mut Listener<'_>) {
        let Some(leftover) = self.parser.finish() else { return };
        // A last line needs no newline, and an array's closing bracket says nothing new.
        let is_lost = !matches!(leftover.bytes().trim_ascii(), b"" | b"[DONE]")
            && reader
                .try_read(leftover.bytes(), source(leftover.offset(), None), listener)
                .is_err();
        if is_lost {
            reader.assembler.stop(
                TruncationKind::Cut,
                "the bytes stop inside a JSON document",
                leftover.offset(),
            );
        }
    }
}

fn source(offset: u64, frame: Option<&[u8]>) -> Source<'_> {
    Source { offset, frame, label: "", carrier: Carrier::Bare }
}
