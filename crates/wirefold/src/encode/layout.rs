//! How a dialect describes what it can carry.

use std::ops::RangeInclusive;

use stream_collapse::{Block, ErrorClass, Stop};

use super::adapted::Adapted;
use super::json::{Object, Text};
use super::writer::Writer;
use crate::apply::{Counter, UsageNames};

pub(crate) struct Layout {
    pub writer: fn() -> Box<dyn Writer>,
    /// Whether a block must end before the next one starts.
    pub is_serial: bool,
    pub native: fn(&Adapted) -> Object,
    /// The assistant's turn in the next request.
    pub message: fn(&Adapted) -> Text,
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
    /// The members of a response that carry the answer, which no extra may stand in for.
    pub members: &'static [&'static str],
    /// The same for a choice. With `None`, a choice has no place for extras at all.
    pub choice_members: Option<&'static [&'static str]>,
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

/// What a call's id may be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct IdRule {
    /// What it may hold beside letters, digits, `_` and `-`.
    pub others: &'static [u8],
    pub max_len: usize,
}

/// What a dialect keeps of one block.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub id: Need,
    pub id_rule: Option<IdRule>,
    /// How the id of the item that holds a call starts, where calls have both.
    pub item_id: Option<&'static str>,
    /// Whether an id must start as a made-up one does.
    pub has_typed_id: bool,
    /// The type of a call whose input is free text, if there are such calls.
    pub custom_type: Option<&'static str>,
    pub mime_type: Need,
    pub signature: bool,
    /// Whether clients fail on a signature that is not base64.
    pub decodes_signature: bool,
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
        id_rule: None,
        item_id: None,
        has_typed_id: false,
        custom_type: None,
        mime_type: Need::NoPlace,
        signature: false,
        decodes_signature: false,
        transcript: false,
        citations: Citations::NoPlace,
        extras: &[],
        parses_arguments: false,
        runs_on: false,
        sections: 0..=0,
    };
}

/// The path to a counter. It is empty if there is no such counter.
pub(super) type Path = &'static [&'static str];

pub(crate) struct UsageLayout {
    pub names: &'static UsageNames,
    pub total: Path,
    /// Whether clients fail without input and output counts.
    pub is_required: bool,
    /// Whether clients fail on usage that lacks either of those, or its total.
    pub needs_counts: bool,
    /// Whether clients fail on usage that lacks any of the counters.
    pub needs_details: bool,
    /// Whether it can only be sent in the event that ends the stream.
    pub needs_ending: bool,
    /// Whether only the start and the ending have a place for it.
    pub is_at_both_ends: bool,
    /// Whether a client gets it in a stream only if it asks.
    pub is_opt_in: bool,
    /// Members that clients can only read as words, though a server may send them as numbers.
    pub enums: &'static [&'static str],
}

impl UsageLayout {
    pub const fn of(names: &'static UsageNames) -> Self {
        Self {
            names,
            total: &[],
            is_required: false,
            needs_counts: false,
            needs_details: false,
            needs_ending: false,
            is_at_both_ends: false,
            is_opt_in: false,
            enums: &[],
        }
    }

    /// Of the places where a counter is read, the first is the dialect's own.
    pub(super) fn path(&self, counter: Counter) -> Path {
        self.names.counters.iter().find(|(known, _)| *known == counter).map_or(&[], |it| it.1)
    }
}

pub(crate) struct ErrorLayout {
    /// What goes under the `error` key.
    pub build: fn(Wording<'_>) -> Text,
    /// The dialect's kind and HTTP status for a class.
    pub by_class: fn(ErrorClass) -> (&'static str, u16),
    /// The kind in a stream, where that differs.
    pub in_stream: fn(ErrorClass) -> Option<&'static str>,
    /// What its clients look for in the message when the conversation is too long.
    pub overflow: &'static str,
    pub kind: Need,
    /// Whether the kind is in a header, which a native body lacks.
    pub has_kind_in_header: bool,
    /// Whether a native body can hold content beside its error.
    pub keeps_content: bool,
    /// Whether it comes in the event that ends a stream.
    pub is_an_ending: bool,
}

impl ErrorLayout {
    /// An error that is only its message.
    pub const MESSAGE: Self = Self {
        build: |error| Text::or_null(error.message),
        by_class: |class| ("", Wording::usual_status(class)),
        in_stream: |_| None,
        overflow: "context length exceeded",
        kind: Need::NoPlace,
        has_kind_in_header: false,
        keeps_content: false,
        is_an_ending: false,
    };
}

/// What an error is to say.
#[derive(Clone, Copy)]
pub(crate) struct Wording<'a> {
    pub message: &'a str,
    pub kind: Option<&'a str>,
    pub status: u16,
    /// Set if the error is being translated, and so needs every member that the dialect has.
    pub class: Option<ErrorClass>,
}

impl Wording<'_> {
    /// The status that most providers give a class.
    pub fn usual_status(class: ErrorClass) -> u16 {
        match class {
            ErrorClass::InvalidRequest | ErrorClass::ContextLength | ErrorClass::Filtered => 400,
            ErrorClass::Auth => 401,
            ErrorClass::NotFound => 404,
            ErrorClass::TooLarge => 413,
            ErrorClass::RateLimit | ErrorClass::Quota => 429,
            ErrorClass::Overloaded => 503,
            ErrorClass::Timeout => 504,
            _ => 500,
        }
    }
}
