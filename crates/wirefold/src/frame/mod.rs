//! Cuts a stream into frames, and a frame into units. Nothing here knows what they are for.

mod event_stream;
mod json;
mod sniff;
mod sse;

use std::ops::Range;

use stream_collapse::Truncation;

pub(crate) use self::event_stream::{EventStreamFramer, checked_shape};
pub(crate) use self::json::JsonFramer;
pub use self::sniff::Framing;
pub(crate) use self::sniff::{Sniffer, Transport};
pub(crate) use self::sse::finish_events;
use crate::limits::Limits;

/// Finds the frames of one framing.
pub(crate) trait Framer {
    /// Passes what lies between frames. If a frame then starts where `input` does, gives its offset.
    fn align(&mut self, input: &mut &[u8]) -> Option<u64>;

    /// Once aligned, passes the frames that were recognised, which end at `offset`.
    fn skip_to(&mut self, offset: u64);

    /// The next frame, or `None` if `input` is used up. Nothing follows an error.
    fn next<'a, 'i: 'a>(
        &'a mut self,
        input: &mut &'i [u8],
        limits: &Limits,
    ) -> Result<Option<Frame<'a>>, Box<Truncation>>;

    /// Whether the last frame, if it was an error, may stand before a stream in another framing.
    fn may_change(&self) -> bool {
        false
    }
}

/// One SSE block, JSON document or EventStream message.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    /// Its bytes.
    pub raw: &'a [u8],
    /// Where it starts in the stream.
    pub offset: u64,
    /// Whether the stream ends before the frame does. Its payload may be complete all the same.
    pub is_unfinished: bool,
    inside: Inside<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Inside<'a> {
    Sse(sse_frame::Frame<'a>),
    Json(Framing, &'a [u8]),
    /// There is no message if it is unfinished.
    EventStream(Option<eventstream::Message<'a>>),
}

/// One thing that a frame holds.
#[derive(Clone, Copy)]
pub(crate) enum Unit<'a> {
    /// What should be a JSON object.
    Payload(Parcel<'a>),
    /// `[DONE]`, with its frame if other frames with the same bytes would mean the same.
    Done(Option<&'a [u8]>),
    /// The provider's error, which need not be JSON, and what the frame calls it.
    Error(&'a [u8], Option<&'a str>),
    /// JSON among the events that belongs to none.
    Stray(&'a [u8]),
    /// What cannot be read, and why.
    Unreadable(&'a [u8], &'static str),
    /// Where the bytes stop.
    Cut(&'static str),
}

/// A payload, and how it came.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parcel<'a> {
    pub bytes: &'a [u8],
    /// The SSE event name or the `:event-type` header, if any.
    pub label: &'a [u8],
    pub carrier: Carrier,
    /// The bytes around it, if other frames with the same bytes would mean the same.
    pub shape: Option<&'a [u8]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Carrier {
    /// Nothing: it is a line, an element or an unstreamed body.
    Bare,
    Sse,
    EventStream,
    /// Base64 inside another payload.
    Wrapper,
}

impl<'a> Frame<'a> {
    /// Where it lies in the stream.
    #[inline]
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset + self.raw.len() as u64
    }

    /// How it was told from its neighbours.
    pub fn framing(&self) -> Framing {
        match self.inside {
            Inside::Sse(_) => Framing::Sse,
            Inside::Json(framing, _) => framing,
            Inside::EventStream(_) => Framing::EventStream,
        }
    }

    /// The SSE event's name, or the type that an EventStream message's headers give it.
    pub fn label(&self) -> &'a [u8] {
        match self.inside {
            Inside::Sse(frame) => frame.name().unwrap_or_default(),
            Inside::EventStream(Some(message)) => event_stream::label(&message).as_bytes(),
            Inside::EventStream(None) | Inside::Json(..) => b"",
        }
    }

    /// The part of `raw` that is not binary framing.
    pub fn text(&self) -> Range<usize> {
        match self.inside {
            Inside::EventStream(Some(message)) => event_stream::payload_range(&message),
            _ => 0..self.raw.len(),
        }
    }

    /// The bytes that repeat from frame to frame and, unless they show it themselves, where the
    /// payload starts in them.
    #[inline(always)]
    pub(crate) fn shape(&self) -> (&'a [u8], Option<usize>) {
        match self.inside {
            Inside::EventStream(Some(message)) => {
                (event_stream::shape(&message), Some(message.header_bytes().len()))
            }
            _ => (self.raw, None),
        }
    }

    pub(crate) fn for_each_unit(&self, max_depth: usize, visit: &mut dyn FnMut(Unit<'_>)) {
        match self.inside {
            Inside::Sse(frame) => sse::units(frame, self.is_unfinished, max_depth, visit),
            Inside::Json(_, payload) => json::units(self, payload, max_depth, visit),
            Inside::EventStream(Some(message)) => visit(event_stream::unit(&message)),
            Inside::EventStream(None) => {
                visit(Unit::Cut("the bytes stop inside an EventStream message"))
            }
        }
    }
}

fn is_object(json: &[u8], max_depth: usize) -> bool {
    json.trim_ascii_start().starts_with(b"{") && json_shape::is_json(json, max_depth)
}
