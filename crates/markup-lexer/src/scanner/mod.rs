//! Finds where reasoning ends and calls begin.
//!
//! Calls are given out only at the end, so scanning pauses at the first one and goes on when all
//! the text has arrived. That is why nothing that reads a call has to be able to stop halfway.

mod verdict;

use std::mem;

use crate::code::Code;
use crate::cursor::{Class, Cursor, WHITESPACE};
use crate::event::{Part, Queued};
use crate::outlet::Outlet;
use crate::spellings::WRAPPED;
use crate::tags::{self, BY_FIRST_BYTE, Meaning, Sighting};
use crate::{Ending, Family, Options, calls};

/// Positions count from the start of the text that the parser holds, and offsets from the start of
/// the full text.
#[derive(Clone, Debug)]
pub(crate) struct Scanner {
    options: Options,
    outlet: Outlet,
    stage: Stage,
    code: Code,
    family: Option<Family>,
    /// The offset of position 0, and the byte before it.
    base: u64,
    last_forgotten: Option<u8>,
    at: usize,
    /// While a tag is undecided: bytes that cannot decide it, and how far the text is all of those.
    waiting: Option<(Class, usize)>,
    /// Where the prose ends, unless a lone closing tag makes it all reasoning.
    prose_end: Option<usize>,
    has_call: bool,
    /// The first remains of a call in the prose, and their offset.
    remains: Option<(&'static str, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    /// Prose so far, which a lone closing tag would make reasoning.
    Unsure,
    /// If the prompt opened it, the closing tag is not known and any will do.
    Reasoning {
        closing: Option<&'static str>,
        offset: u64,
    },
    Prose,
}

const LINE_BREAKS: &[char] = &['\r', '\n'];

impl Scanner {
    pub fn new(mut options: Options) -> Self {
        let is_open = options.open_reasoning && options.reasoning_field.is_empty();
        let mut scanner = Self {
            outlet: Outlet::new(mem::take(&mut options.reasoning_field)),
            options,
            stage: Stage::Unsure,
            code: Code::default(),
            family: None,
            base: 0,
            last_forgotten: None,
            at: 0,
            waiting: None,
            prose_end: None,
            has_call: false,
            remains: None,
        };
        if is_open {
            scanner.begin(Stage::Reasoning { closing: None, offset: 0 }, 0);
        }
        scanner
    }

    pub fn stop_reading_calls(&mut self) {
        self.options.leaves_calls = true;
    }

    pub fn pop(&mut self) -> Option<Queued> {
        self.outlet.pop()
    }

    /// The end of the last piece that was popped.
    pub fn given(&self) -> usize {
        self.outlet.given()
    }

    pub fn offset(&self, position: usize) -> u64 {
        self.base + position as u64
    }

    /// Drops the start of `text`, up to the end of the last piece. None may be queued.
    pub fn forget_given(&mut self, text: &mut String) {
        let given = self.given();
        let Some(last) = text[..given].bytes().next_back() else { return };
        text.drain(..given);
        self.outlet.forget_given();
        (self.base, self.last_forgotten) = (self.offset(given), Some(last));
        self.at -= given;
        self.prose_end = self.prose_end.map(|end| end - given);
        self.waiting = self.waiting.map(|(class, end)| (class, end - given));
    }

    /// Goes as far as `text` allows. With no `ending`, more of it may come.
    pub fn scan(&mut self, text: &str, ending: Option<Ending>) {
        if ending.is_none() && self.is_still_waiting(text) {
            return;
        }
        while ending.is_some() || self.prose_end.is_none() {
            self.seek(text.as_bytes());
            if self.prose_end.is_none() {
                self.outlet.flow(text, self.at);
            }
            if self.at == text.len() {
                return;
            }
            match tags::sight(&text[self.at..], ending, |tag, meaning| self.wants(tag, meaning)) {
                Sighting::Nothing => self.at += 1,
                Sighting::Undecided(class) => {
                    return self.waiting = class.map(|class| (class, text.len()));
                }
                Sighting::Tag(tag, meaning) => {
                    if !self.obey(tag, meaning, text, ending.is_some()) {
                        return;
                    }
                }
            }
        }
    }

    /// Spares a long name after an undecided tag from being read again for every chunk.
    fn is_still_waiting(&mut self, text: &str) -> bool {
        self.waiting = (self.waiting)
            .filter(|&(class, end)| text[end..].bytes().all(class))
            .map(|(class, _)| (class, text.len()));
        self.waiting.is_some()
    }

    /// Moves to the next byte outside code that could start a tag, or to the end.
    fn seek(&mut self, bytes: &[u8]) {
        let tags = &*BY_FIRST_BYTE;
        let starts_tag = |byte: u8| !tags[usize::from(byte)].is_empty();
        let is_plain = |&&byte: &&u8| !(starts_tag(byte) || byte == b'`' || byte == b'\n');
        loop {
            if self.code.is_at_rest() {
                self.at += bytes[self.at..].iter().take_while(is_plain).count();
            }
            let Some(&byte) = bytes.get(self.at) else { return };
            self.code.step(byte);
            if starts_tag(byte) && !self.code.is_inside() {
                return;
            }
            self.at += 1;
        }
    }

    /// Whether a tag would change anything here. No other is waited for.
    fn wants(&self, tag: &str, meaning: Meaning) -> bool {
        match (self.stage, meaning) {
            (Stage::Reasoning { closing, .. }, Meaning::CloseReasoning) => {
                closing.is_none_or(|closing| closing == tag)
            }
            (Stage::Reasoning { closing: None, .. }, Meaning::OpenReasoning { .. }) => {
                self.is_at_start_of_part()
            }
            (Stage::Reasoning { .. }, _) => false,
            (stage, Meaning::OpenReasoning { .. } | Meaning::CloseReasoning) => {
                stage == Stage::Unsure
            }
            (_, Meaning::Call(_)) => true,
            _ if self.options.leaves_calls => false,
            (_, Meaning::BeforeProse) => self.is_at_start_of_part() && self.family != Some(WRAPPED),
            (_, Meaning::AfterProse) => true,
            (_, Meaning::Remains) => self.remains.is_none() && self.prose_end.is_none(),
        }
    }

    fn is_at_start_of_part(&self) -> bool {
        self.outlet.is_blank() && self.prose_end.is_none()
    }

    /// Acts on the tag at the position, and tells whether scanning can go on.
    fn obey(&mut self, tag: &'static str, meaning: Meaning, text: &str, is_whole: bool) -> bool {
        let (at, after) = (self.at, self.at + tag.len());
        match meaning {
            Meaning::OpenReasoning { closing } if self.is_at_start_of_part() => {
                let stage = Stage::Reasoning { closing: Some(closing), offset: self.offset(at) };
                self.begin(stage, after);
            }
            Meaning::OpenReasoning { .. } => self.stage = Stage::Prose,
            Meaning::CloseReasoning if self.stage == Stage::Unsure => {
                let before = text[..at].bytes().next_back().or(self.last_forgotten);
                let is_mention = match (before, text[after..].bytes().next()) {
                    (Some(b'"' | b'\''), None) if !is_whole => return false,
                    (Some(b'"' | b'\''), next) => next == before,
                    (before, _) => matches!(before, Some(b' ' | b'\t')),
                };
                if !is_mention && self.outlet.relabel(text, at) {
                    self.close_reasoning(text, after);
                }
                self.stage = Stage::Prose;
            }
            Meaning::CloseReasoning => self.close_reasoning(text, after),
            Meaning::BeforeProse => {
                self.begin(Stage::Prose, after);
                self.family = Some(WRAPPED);
            }
            Meaning::AfterProse => {
                self.prose_end.get_or_insert(at);
                self.at = after;
            }
            Meaning::Remains => self.remains = Some((tag, self.offset(at))),
            Meaning::Call(syntax) => {
                self.prose_end.get_or_insert(at);
                self.has_call = true;
                // Look past a call only for a lone closing tag, which would make it a draft.
                let mut cursor = Cursor::new(text, self.base, at);
                let goes_on = is_whole && self.stage == Stage::Unsure;
                if !goes_on || calls::read(&mut cursor, syntax, None, &mut Vec::new()).is_err() {
                    return false;
                }
                self.at = cursor.at;
            }
        }
        true
    }

    fn close_reasoning(&mut self, text: &str, after: usize) {
        self.outlet.flow(text, self.at);
        self.outlet.end();
        (self.family, self.prose_end) = (Some(Family::Think), None);
        (self.has_call, self.remains) = (false, None);
        self.begin(Stage::Prose, after);
    }

    /// Starts reasoning or prose, and with it a line.
    fn begin(&mut self, stage: Stage, at: usize) {
        match (stage, self.family) {
            (Stage::Reasoning { .. }, _) => self.outlet.begin(Part::Reasoning, at, &WHITESPACE),
            (_, Some(Family::Think)) => self.outlet.begin(Part::Prose, at, LINE_BREAKS),
            _ => self.outlet.begin(Part::Prose, at, &[]),
        }
        (self.stage, self.at, self.code) = (stage, at, Code::default());
    }
}
