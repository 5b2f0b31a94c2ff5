//! How a dialect describes what it can carry.

use std::ops::RangeInclusive;

use stream_collapse::{Block, Stop};

use super::{ErrorLayout, Fitted, Object, Text, UsageLayout, Writer};

pub(crate) struct Layout {
    pub writer: fn() -> Box<dyn Writer>,
    /// Whether a block must end before the next one starts.
    pub is_serial: bool,
    pub native: fn(&Fitted) -> Object,
    /// The assistant's turn in the next request.
    pub message: fn(&Fitted) -> Text,
    /// Dialects of one family understand each other's citations, usage objects and `Other` blocks.
    pub family: &'static str,
    /// The place for a block, if there is one.
    pub slot: fn(&Block, Form) -> Option<Slot>,
    pub id: Need,
    pub model: Need,
    pub has_choices: bool,
    /// Whether a choice with these blocks has a place for log probabilities.
    pub has_logprobs: fn(&[Block]) -> bool,
    /// Whether a stream has no ending but its finish reasons.
    pub ends_by_finishing: bool,
    /// Its finish reasons. The first with a meaning is the usual one.
    pub finish_reasons: &'static [(Stop, &'static str)],
    /// What stands in for a finish reason that it has no word for. With none, a normal end does.
    pub other_finish_reason: Option<&'static str>,
    pub extras: &'static [&'static str],
    pub choice_extras: &'static [&'static str],
    pub usage: UsageLayout,
    pub error: ErrorLayout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Stream,
    Native,
}

/// Whether there is a place for an id or a name. One that is made up starts with the text given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    NoPlace,
    Optional,
    /// Clients count on it, but some servers do without. What they sent is written back as it was.
    Expected(&'static str),
    Required(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Citations {
    NoPlace,
    OnBlock,
    /// They belong to the message, and so are read as those of its last text.
    OnMessage,
}

/// A list of extras that stands for all of the provider's own.
pub(crate) const ANY: &[&str] = &["*"];

/// What a dialect keeps of one block.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub id: Need,
    /// Whether a call's id may hold only letters, digits, `_` and `-`.
    pub escapes_id: bool,
    /// How the id of the item that holds a call starts, where calls have both.
    pub item_id: Option<&'static str>,
    /// Whether an id must start as a made-up one does.
    pub has_typed_id: bool,
    /// The type of a call whose input is free text, if there are such calls.
    pub custom_type: Option<&'static str>,
    pub mime_type: Need,
    pub signature: bool,
    pub transcript: bool,
    pub citations: Citations,
    pub extras: &'static [&'static str],
    /// Whether arguments are written as a JSON object, rather than as text.
    pub parses_arguments: bool,
    /// Whether nothing but a signature parts it from the next block of its kind.
    pub runs_on: bool,
    /// The sections of a body that can hold it. Sections are read in order.
    pub sections: RangeInclusive<u8>,
}

impl Slot {
    /// The content and nothing else.
    pub const PLAIN: Self = Self {
        id: Need::NoPlace,
        escapes_id: false,
        item_id: None,
        has_typed_id: false,
        custom_type: None,
        mime_type: Need::NoPlace,
        signature: false,
        transcript: false,
        citations: Citations::NoPlace,
        extras: &[],
        parses_arguments: false,
        runs_on: false,
        sections: 0..=0,
    };
}
