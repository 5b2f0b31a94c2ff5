//! JSON with no framing around it: lines, the elements of an array, or a whole body.

use std::mem;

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

    pub(super) fn is_settled(&self) -> bool {
        !self.is_first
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
            if let resniff @ Some(_) = self.read_next(input, is_aligned, reader, listener) {
                return resniff;
            }
        }
        None
    }

    #[inline(never)]
    fn read_next(
        &mut self,
        input: &mut &[u8],
        was_tried: bool,
        reader: &mut Reader,
        listener: &mut Listener<'_>,
    ) -> Option<u64> {
        let document = match self.parser.next(input) {
            Ok(document) => document?,
            Err(error) if error.kind() == ErrorKind::FrameTooLarge => {
                reader.assembler.stop_at(Limit::Frame, error.offset());
                return None;
            }
            Err(error) => {
                let reason = "something follows the end of the JSON array";
                reader.assembler.stop(TruncationKind::Corrupt, reason, error.offset());
                return None;
            }
        };
        let (frame, payload, range) = (document.raw(), document.bytes(), document.range());
        let (is_first, had_error) = (mem::take(&mut self.is_first), reader.assembler.has_error());
        let is_replayed = !was_tried && reader.replay_whole(frame, range.start, listener);
        if !is_replayed && payload.trim_ascii() != b"[DONE]" {
            reader.read(payload, source(range.start, Some(frame).filter(|_| !is_first)), listener);
        }
        let is_bare_error = is_first && reader.assembler.has_error() && !had_error;
        (is_bare_error && self.format != Format::Array).then_some(range.end)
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
    Source { offset, frame, label: b"", carrier: Carrier::Bare }
}
