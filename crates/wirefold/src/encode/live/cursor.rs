//! How much of a block has gone out.

use json_shape::tidy;
use stream_collapse::message::{Entry, is_marked_unfinished, validated};
use stream_collapse::{Block, Field, Kind};

use super::arguments::Arguments;
use crate::encode::adapt::call_type;
use crate::encode::template::Template;

#[derive(Debug, Default)]
pub(super) struct Cursor {
    pub stage: Stage,
    /// Where the latest block of the output starts in the text. Prose that goes on after it was closed
    /// needs another.
    pub base: usize,
    pub sent: usize,
    /// How far the text is known to be white space.
    pub blank: usize,
    /// It is a call that must not be completed.
    pub is_cut: bool,
    /// A call has these.
    pub arguments: Option<Box<Arguments>>,
}

#[derive(Debug, Default)]
pub(super) enum Stage {
    #[default]
    Waiting,
    Open(Box<Opened>),
    Closed,
    Withdrawn,
}

#[derive(Debug)]
pub(super) struct Opened {
    pub template: Option<Template>,
    pub number: usize,
    /// What its made-up ids came from.
    pub serial: usize,
    pub seed: u32,
    /// The block as it was announced.
    pub start: Block,
    /// Its text goes out in pieces, just as the message has it.
    pub is_verbatim: bool,
}

/// A block of the message, with its cursor.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub entry: &'a Entry,
    pub cursor: &'a Cursor,
}

impl Cursor {
    pub fn new(kind: Kind) -> Self {
        let arguments = (kind == Kind::ToolCall).then(|| Box::new(Arguments::new(b"")));
        Self { arguments, ..Self::default() }
    }
}

#[inline(always)]
pub(super) fn text_of(entry: &Entry) -> &[u8] {
    entry.body.bytes().unwrap_or_default()
}

impl<'a> View<'a> {
    pub fn text(self) -> &'a [u8] {
        text_of(self.entry)
    }

    pub fn is_call(self) -> bool {
        self.entry.kind == Kind::ToolCall
    }

    pub fn is_waiting(self) -> bool {
        matches!(self.cursor.stage, Stage::Waiting)
    }

    pub fn call_type(self) -> Option<&'a str> {
        call_type(&self.entry.extra)
    }

    /// The text that can go out now.
    #[inline]
    pub fn unsent(self, is_over: bool) -> &'a [u8] {
        if !is_over && self.are(|it| it.is_doubtful) {
            &[]
        } else {
            &self.text()[self.cursor.sent..]
        }
    }

    /// Whether there is anything to write.
    pub fn has_content(self) -> bool {
        let Entry { kind, id, name, caption, signature, citations, extra, .. } = self.entry;
        let is_named_reasoning = *kind == Kind::Reasoning && id.is_some() && !extra.is_empty();
        let has_more = [caption, signature, citations].iter().any(|it| !it.is_empty());
        match kind {
            Kind::ToolCall => !name.is_empty(),
            _ => self.text().len() > self.cursor.base || has_more || is_named_reasoning,
        }
    }

    /// Whether it holds content that no block of the output has.
    pub fn is_unwritten(self) -> bool {
        self.has_content() && (self.entry.kind.is_prose() || self.is_waiting())
    }

    /// Whether it was found to be only white space.
    pub fn is_blank(self) -> bool {
        self.cursor.blank > 0 && self.cursor.blank == self.text().len()
    }

    pub fn has_no_arguments(self) -> bool {
        self.are(Arguments::are_none)
            || self.are(Arguments::may_be_null) && self.text().trim_ascii() == b"null"
    }

    /// Whether a call has shown that it will have arguments. A function's must start an object.
    pub fn has_begun(self) -> bool {
        let may_go = self.call_type().is_some() || self.are(Arguments::start_an_object);
        may_go && !self.are(Arguments::are_none) && !self.unsent(false).is_empty()
    }

    /// Whether it is a function's call to which nothing can be added.
    #[inline]
    pub fn is_complete_call(self) -> bool {
        self.are(Arguments::are_complete)
            && self.call_type().is_none()
            && self.has_usual_arguments()
    }

    /// Whether a call could be run as it is.
    pub fn is_runnable(self) -> bool {
        self.has_usual_arguments() || self.are(Arguments::is_string)
    }

    pub fn has_usual_arguments(self) -> bool {
        !is_marked_unfinished(&self.entry.extra)
            && (self.are(Arguments::is_object)
                || self.has_no_arguments()
                || self.call_type().is_some())
    }

    /// A call with half its arguments goes on, whatever the server has said.
    pub fn is_over(self) -> bool {
        self.entry.has_ended && (!self.is_call() || self.has_usual_arguments())
    }

    /// Whether a call has grown since it was closed.
    pub fn is_outgrown_call(self) -> bool {
        let is_closed = self.is_call() && matches!(self.cursor.stage, Stage::Closed);
        is_closed && !self.unsent(true).trim_ascii().is_empty()
    }

    /// Whether a new value for `field` would take back anything that has gone out.
    pub fn is_revised_by(self, field: Field, text: &str) -> bool {
        match field {
            Field::Name | Field::Kind => !self.is_waiting(),
            Field::Id | Field::Citations | Field::Transcript | Field::Query => false,
            _ => !text.as_bytes().starts_with(&self.text()[..self.cursor.sent]),
        }
    }

    /// Whether `text` is the arguments that went out, but for the spaces between their tokens.
    pub fn is_respaced_by(self, text: &str) -> bool {
        let compact = |json: &str| tidy(json).unwrap_or_else(|| json.to_owned());
        self.are(Arguments::is_object)
            && self.unsent(true).is_empty()
            && compact(validated(self.text())) == compact(text)
    }

    #[inline]
    fn are(self, so: impl FnOnce(&Arguments) -> bool) -> bool {
        self.cursor.arguments.as_deref().is_some_and(so)
    }
}
