//! Runs the harmony parser, and keeps the input that it has not given out yet, to pass on as plain
//! text if parsing fails.

use harmony_lexer::{Ending, Event, Parser};
use stream_collapse::Kind;

use crate::encode::has_byte;

const MESSAGE: &str = "<|message|>";

/// What the text turns out to hold.
pub(super) enum Piece<'a> {
    /// Text that is outside any message.
    Plain(&'a str),
    Prose(Kind, &'a str),
    End,
    Call {
        name: &'a str,
        arguments: &'a str,
    },
}

#[derive(Debug, Default)]
pub(super) struct Harmony {
    parser: Parser,
    ledger: Ledger,
}

#[derive(Debug, Default)]
struct Ledger {
    /// The text as it came. What is before `given` has been given out, or was markup around that.
    raw: String,
    given: usize,
    place: Place,
    /// Each call's name and arguments, held until all the text has parsed.
    calls: Vec<(String, String)>,
    /// The markup of the calls that later prose has passed.
    passed: String,
    has_new_call: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Place {
    #[default]
    Start,
    Plain,
    Body,
    Between,
}

impl Harmony {
    /// Whether `text` is certain to pass as it is, so that it need not be pushed.
    #[inline(always)]
    pub fn passes(&self, text: &[u8]) -> bool {
        self.ledger.place == Place::Plain && self.ledger.raw.is_empty() && !has_byte(text, b'<')
    }

    /// Tells whether the text still fits the grammar.
    pub fn push(&mut self, mut text: &str, out: &mut impl FnMut(Piece<'_>)) -> bool {
        self.ledger.raw += text;
        loop {
            match self.parser.next(&mut text) {
                Ok(Some(event)) => self.ledger.take(event, out),
                Ok(None) => break,
                Err(_) => return false,
            }
        }
        self.ledger.raw.drain(..std::mem::take(&mut self.ledger.given));
        true
    }

    pub fn finish(self, ending: Ending, out: &mut impl FnMut(Piece<'_>)) {
        let Self { parser, mut ledger } = self;
        let Ok(rest) = parser.finish(ending) else { return ledger.give_up(out) };
        rest.events().for_each(|event| ledger.take(event, out));
        ledger.calls.iter().for_each(|(name, arguments)| out(Piece::Call { name, arguments }));
    }

    /// Ends the text before a structured call. A call in the markup stays text.
    pub fn stop_reading_calls(self, out: &mut impl FnMut(Piece<'_>)) {
        if self.ledger.calls.is_empty() { self.finish(Ending::Cut, out) } else { self.give_up(out) }
    }

    /// Gives out all that is held as text, and no call.
    pub fn give_up(self, out: &mut impl FnMut(Piece<'_>)) {
        self.ledger.give_up(out);
    }
}

impl Ledger {
    fn take(&mut self, event: Event<'_>, out: &mut impl FnMut(Piece<'_>)) {
        match event {
            Event::Reasoning(text) => self.give(Kind::Reasoning, text, out),
            Event::Text(text) => self.give(Kind::Text, text, out),
            Event::Call(name) => {
                self.calls.push((name.to_owned(), String::new()));
                self.has_new_call = true;
            }
            Event::Arguments(more) => {
                self.calls.last_mut().into_iter().for_each(|call| call.1 += more)
            }
            // Plain text that ends with the turn is not over: the other markup may have held some.
            Event::End if self.place == Place::Plain && self.given == self.raw.len() => {}
            _ => {
                self.place = Place::Between;
                out(Piece::End);
            }
        }
    }

    fn give(&mut self, kind: Kind, text: &str, out: &mut impl FnMut(Piece<'_>)) {
        let rest = &self.raw[self.given..];
        if let Place::Start | Place::Between = self.place {
            let is_header =
                ["<|start|>", "<|channel|>"].iter().any(|it| rest.trim_start().starts_with(it));
            if self.place == Place::Start
                && kind == Kind::Text
                && !is_header
                && rest.starts_with(text)
            {
                self.place = Place::Plain;
            } else {
                let mut bodies = rest.match_indices(MESSAGE).map(|(at, _)| at + MESSAGE.len());
                let start = bodies.find(|&at| rest[at..].starts_with(text)).unwrap_or(0);
                if std::mem::take(&mut self.has_new_call) {
                    self.passed += &rest[..start];
                }
                (self.given, self.place) = (self.given + start, Place::Body);
            }
        }
        self.given = self.raw.floor_char_boundary(self.given + text.len());
        out(if self.place == Place::Plain { Piece::Plain(text) } else { Piece::Prose(kind, text) });
    }

    fn give_up(self, out: &mut impl FnMut(Piece<'_>)) {
        let is_plain = matches!(self.place, Place::Start | Place::Plain);
        for text in [&self.passed, &self.raw[self.given..]] {
            out(if is_plain { Piece::Plain(text) } else { Piece::Prose(Kind::Text, text) });
        }
    }
}
