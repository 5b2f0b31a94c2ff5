//! What a dialect's writer is given.

use stream_collapse::message::is_marked_unfinished;
use stream_collapse::{Block, Choice, Fields, Json, Kind, Stop, TruncationKind};

use super::json::{Object, Text};

/// Keeps the size of a stream proportional to that of its content.
pub(super) const MAX_REPEATED: usize = 1024;

/// A result that holds only what the dialect can carry, in the dialect's own words.
#[derive(Debug)]
pub(crate) struct Adapted {
    pub id: Option<String>,
    pub model: Option<String>,
    pub choices: Vec<Choice>,
    pub usage: Option<Object>,
    pub error: Option<Failure>,
    pub extra: Fields,
    pub is_complete: bool,
    /// Whether it is to be written just as this very dialect sent it.
    pub is_own: bool,
    pub(super) has_broken_calls: bool,
    pub(super) truncation: Option<TruncationKind>,
}

impl Adapted {
    /// The choice, in a dialect that has only one.
    pub fn choice(&self) -> Option<&Choice> {
        self.choices.first()
    }

    pub fn blocks(&self) -> &[Block] {
        self.choice().map_or(&[], |choice| &choice.blocks)
    }

    pub fn finish_reason(&self) -> Option<&str> {
        self.choice()?.finish_reason.as_deref()
    }

    pub fn logprobs(&self) -> &[Json] {
        self.choice().map_or(&[], |choice| &choice.logprobs)
    }

    pub fn choice_extras(&self) -> Object {
        self.choice().map(|choice| Object::of(&choice.extra)).unwrap_or_default()
    }

    /// Whether the stream just stops, with neither an ending nor an error.
    pub fn is_cut(&self) -> bool {
        self.truncation.is_some() && !self.has_finished()
    }

    /// The id and the model, for the frames after the first.
    pub fn brief_identity(&self) -> [Option<&str>; 2] {
        [&self.id, &self.model].map(|it| it.as_deref().map(brief))
    }

    /// Whether to write the event that holds the finish reason.
    pub fn has_finished(&self) -> bool {
        self.is_complete || self.finish_reason().is_some()
    }

    /// Whether the stream broke off in this block, so that a client must not take it for complete.
    pub fn breaks_off_in(&self, position: usize) -> bool {
        !self.has_finished() && position + 1 == self.blocks().len() || self.is_cut_call(position)
    }

    /// Whether this block is a call that the token limit or a filter cut.
    pub fn is_cut_call(&self, position: usize) -> bool {
        let is_halted =
            matches!(self.choice().and_then(|it| it.stop), Some(Stop::Length | Stop::Filtered));
        let last_call = || self.blocks().iter().rposition(|it| it.kind() == Kind::ToolCall);
        let is_marked = |it: &Block| it.kind() == Kind::ToolCall && is_marked_unfinished(&it.extra);
        self.blocks().get(position).is_some_and(is_marked)
            || self.has_broken_calls && is_halted && last_call() == Some(position)
    }

    /// Whether the stream failed or broke off before its first event.
    pub fn never_started(&self) -> bool {
        let has_metadata = self.id.is_some() || self.model.is_some() || !self.extra.is_empty();
        !self.is_complete && !has_metadata && self.choices.is_empty() && self.usage.is_none()
    }

    /// After its finish reasons, only a cut frame can show that a stream is truncated.
    pub fn ends_inside_frame(&self) -> bool {
        let looks_complete = self.choices.iter().all(|choice| choice.finish_reason.is_some());
        self.truncation.is_some_and(|kind| kind == TruncationKind::Cut || looks_complete)
    }
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub status: u16,
    pub message: String,
    pub kind: Option<String>,
    /// What goes under the `error` key.
    pub value: Text,
    /// Those of a response that is only this error.
    pub headers: Vec<(&'static str, String)>,
}

/// A value that every frame repeats, or nothing if it is longer than any real one. The first frame
/// has it in full, and a reader keeps that.
pub(crate) fn brief(text: &str) -> &str {
    if text.len() <= MAX_REPEATED { text } else { "" }
}
