//! Cuts a stream into payloads, in whichever framing its first bytes show.

mod event_stream;
mod json;
mod sniff;
mod sse;

use std::mem;

use self::event_stream::EventStreamFramer;
use self::json::JsonFramer;
use self::sniff::{Format, Sniffer};
use crate::assemble::Listener;
use crate::reader::Reader;

#[derive(Debug)]
pub(crate) enum Framer {
    Undecided(Sniffer),
    Sse(sse_frame::Parser),
    Json(JsonFramer),
    EventStream(EventStreamFramer),
}

impl Framer {
    pub fn new() -> Self {
        Self::Undecided(Sniffer::at(0))
    }

    #[inline(always)]
    pub fn push(&mut self, input: &[u8], reader: &mut Reader, listener: &mut Listener<'_>) {
        match self {
            Self::Sse(parser) => sse::push(parser, input, reader, listener),
            Self::EventStream(framer) => framer.push(input, reader, listener),
            Self::Json(framer) if framer.is_settled() => {
                _ = framer.push(&mut { input }, reader, listener)
            }
            _ => self.push_unsettled(input, reader, listener),
        }
    }

    /// Until it is one of the above, the framing may change in the middle of a chunk.
    fn push_unsettled(
        &mut self,
        mut input: &[u8],
        reader: &mut Reader,
        listener: &mut Listener<'_>,
    ) {
        while !input.is_empty() && !reader.assembler.has_stopped() {
            match self {
                Self::Sse(_) | Self::EventStream(_) => return self.push(input, reader, listener),
                Self::Json(framer) => {
                    if let Some(offset) = framer.push(&mut input, reader, listener) {
                        *self = Self::Undecided(Sniffer::at(offset));
                    }
                }
                Self::Undecided(sniffer) => {
                    if let Some(format) = sniffer.push(&mut input, reader) {
                        self.start(format, reader, listener);
                    }
                }
            }
        }
    }

    pub fn finish(mut self, reader: &mut Reader, listener: &mut Listener<'_>) {
        if let Self::Undecided(sniffer) = &self {
            self.start(sniffer.finish(), reader, listener);
        }
        match self {
            _ if reader.assembler.has_stopped() => {}
            Self::Sse(parser) => sse::finish(parser, reader, listener),
            Self::Json(framer) => framer.finish(reader, listener),
            Self::EventStream(framer) => framer.finish(reader),
            Self::Undecided(_) => {}
        }
    }

    /// Hands over from the sniffer, with what it has held back.
    #[inline(never)]
    fn start(&mut self, format: Format, reader: &mut Reader, listener: &mut Listener<'_>) {
        let Self::Undecided(sniffer) = self else { return };
        let (held, offset, max) =
            (mem::take(&mut sniffer.held), sniffer.offset, reader.assembler.limits().frame);
        let json = |parser: json_frame::Parser| {
            Self::Json(JsonFramer::new(parser.with_max_frame(max).with_offset(offset), format))
        };
        *self = match format {
            Format::Sse => {
                Self::Sse(sse_frame::Parser::new().with_max_frame(max).with_offset(offset))
            }
            Format::EventStream => Self::EventStream(EventStreamFramer::new(max, offset)),
            Format::Lines => json(json_frame::Parser::lines()),
            Format::Array => json(json_frame::Parser::array()),
            Format::Documents => json(json_frame::Parser::sequence()),
        };
        self.push(&held, reader, listener);
    }
}
