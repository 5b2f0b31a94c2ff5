use crate::message::{Message, Room};
use crate::{Delta, Response};

/// Adds up [`Delta`]s into a [`Response`]. The [crate's page](crate) has an example.
///
/// A delta for a block that was never started counts as a [dropped
/// chunk](crate::Integrity::dropped_chunks).
#[derive(Debug)]
pub struct Fold(Message);

impl Default for Fold {
    fn default() -> Self {
        Self::new()
    }
}

impl Fold {
    /// A fold that keeps everything.
    pub fn new() -> Self {
        Self(Message::new(Room::ENDLESS, true))
    }

    /// Applies one delta.
    pub fn push(&mut self, delta: Delta<'_>) {
        if !self.0.has_place_for(delta) || self.0.apply(delta).is_err() {
            self.0.edit(&mut ()).drop_chunk("a delta names a block that is out of order", 0, "");
        }
    }

    /// Returns the response that the deltas add up to.
    pub fn finish(mut self) -> Response {
        self.0.take_response()
    }
}
