//! Where deltas go.

use std::ops::Range;

use stream_collapse::message::{At, Listener, validated};
use stream_collapse::{Delta, Field};

use crate::frame::Frame;

/// Receives each delta with the place of the frame that it came from.
pub trait Sink {
    /// `frame` is a range of the stream's bytes. A delta that is only sent when the stream ends has
    /// an empty range at that end.
    fn delta(&mut self, delta: Delta<'_>, frame: Range<u64>);

    /// Takes a [`Delta::Append`] while its text is still bytes, which are UTF-8.
    #[inline]
    fn append(&mut self, at: At, field: Field, text: &[u8], frame: &Range<u64>) {
        self.delta(append(at, field, text), frame.clone());
    }

    /// Takes a new value in the provider's usage object, which saves copying all of them from the next
    /// [`Delta::Usage`]. Both slices are UTF-8.
    fn raw_usage(&mut self, _key: &[u8], _json: &[u8], _frame: &Range<u64>) {}

    /// Called for a frame after its deltas, even if it has none. A frame that the shape cache
    /// recognises is not passed here, so turn the cache off to see them all.
    fn frame(&mut self, _frame: &Frame<'_>) {}

    /// Names the dialect that has been detected, before any of its content.
    fn dialect(&mut self, _name: &str) {}

    /// Called after the deltas of the `frame` that completes the stream, such as `[DONE]`.
    fn end_marker(&mut self, _frame: Range<u64>) {}
}

impl<F: FnMut(Delta<'_>)> Sink for F {
    #[inline]
    fn delta(&mut self, delta: Delta<'_>, _: Range<u64>) {
        self(delta);
    }
}

#[inline]
pub(crate) fn append(At { choice, block }: At, field: Field, text: &[u8]) -> Delta<'_> {
    Delta::Append { choice, block, field, text: validated(text) }
}

/// The sink, if there is one, and the frame that is being read. With no sink, no delta is built.
pub(crate) struct Outlet<'a> {
    pub sink: Option<&'a mut dyn Sink>,
    pub frame: Range<u64>,
}

impl<'a> Outlet<'a> {
    #[inline]
    pub fn to(sink: Option<&'a mut dyn Sink>) -> Self {
        Self { sink, frame: 0..0 }
    }
}

impl Listener for Outlet<'_> {
    #[inline(always)]
    fn tell<'d>(&mut self, delta: impl FnOnce() -> Delta<'d>) {
        if let Some(sink) = &mut self.sink {
            sink.delta(delta(), self.frame.clone());
        }
    }

    #[inline(always)]
    fn tell_append(&mut self, at: At, field: impl FnOnce() -> Field, text: &[u8]) {
        if let Some(sink) = &mut self.sink {
            sink.append(at, field(), text, &self.frame);
        }
    }

    #[inline(always)]
    fn tell_raw_usage(&mut self, key: &[u8], json: &[u8]) {
        if let Some(sink) = &mut self.sink {
            sink.raw_usage(key, json, &self.frame);
        }
    }
}
