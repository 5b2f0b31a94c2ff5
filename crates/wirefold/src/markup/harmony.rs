//! Runs the harmony parser, and keeps the input that it has not given out yet, to pass on as plain
//! text if parsing fails.

use harmony_lexer::{Event, Parser};
use stream_collapse::Kind;

use super::piece::{Ending, Piece, Setting, Verdict};
use super::rules::Rules;
use super::sighting::Sighting;

const MESSAGE: &str = "<|message|>";
const BESIDE_CALLS: &str =
    "markup was left in the text, since the server sent structured tool calls";
const AFTER_PROSE: &str = "tokens after prose were left in the text, since the model is not gpt-oss and may be quoting them";
const IN_CODE: &str = "control tokens stand in Markdown code before the first message";

#[derive(Debug)]
pub(super) struct Harmony {
    /// The parser, or what the text is if it has markup and that is not parsed.
    parser: Result<Parser, Verdict>,
    sighting: Sighting,
    ledger: Ledger,
    counts_after_prose: bool,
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
    pub fn new(rules: &Rules, setting: Setting<'_>) -> Self {
        let mut parser = Parser::new().with_limit(usize::MAX);
        if let Some(tools) = &rules.tools {
            parser = parser.with_functions(tools.names());
        }
        Self {
            parser: if setting.has_calls { Err(left(BESIDE_CALLS)) } else { Ok(parser) },
            sighting: Sighting::default(),
            ledger: Ledger::default(),
            counts_after_prose: rules.expect_harmony(setting.model),
        }
    }

    /// Whether any more text would only pass through.
    #[cfg(feature = "encode")]
    pub fn has_given_up(&self) -> bool {
        self.parser.is_err()
    }

    pub fn push(&mut self, mut text: &str, out: &mut impl FnMut(Piece<'_>)) {
        self.sighting.push(text);
        self.ledger.raw += text;
        while let Ok(parser) = &mut self.parser {
            self.parser = Err(match parser.next(&mut text) {
                _ if self.ledger.place == Place::Plain && !self.counts_after_prose => {
                    left(AFTER_PROSE)
                }
                _ if self.sighting.starts_in_code && self.counts_after_prose => {
                    Verdict::deviation(IN_CODE)
                }
                Ok(Some(event)) => {
                    self.ledger.take(event, out);
                    continue;
                }
                Ok(None) => {
                    self.ledger.raw.drain(..std::mem::take(&mut self.ledger.given));
                    return;
                }
                Err(error) => Verdict::deviation(error),
            });
        }
        self.ledger.give_up(out);
    }

    pub fn finish(self, ending: Ending, out: &mut impl FnMut(Piece<'_>)) -> Verdict {
        use harmony_lexer::Ending::{Complete, Cut};
        let Self { parser, mut ledger, sighting, .. } = self;
        let ending = if ending.is_complete { Complete } else { Cut };
        let verdict = match parser.and_then(|it| it.finish(ending).map_err(Verdict::deviation)) {
            Ok(rest) => {
                rest.events().for_each(|event| ledger.take(event, out));
                for (name, arguments) in &ledger.calls {
                    out(Piece::Call { id: None, name, arguments });
                }
                Verdict { parsed: Some("harmony".to_owned()), ..Verdict::default() }
            }
            Err(verdict) => {
                ledger.give_up(out);
                verdict
            }
        };
        if sighting.is_harmony { verdict } else { Verdict::default() }
    }

    /// Ends the text before a structured call. A call in the markup stays text.
    #[cfg(feature = "encode")]
    pub fn stop_reading_calls(mut self, out: &mut impl FnMut(Piece<'_>)) {
        if !self.ledger.calls.is_empty() {
            self.parser = Err(left(BESIDE_CALLS));
        }
        self.finish(Ending { is_complete: false, stop: None }, out);
    }
}

fn left(why: &str) -> Verdict {
    Verdict { note: Some(why.to_owned()), ..Verdict::default() }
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

    /// Gives out all that is held as text, and no call.
    fn give_up(&mut self, out: &mut impl FnMut(Piece<'_>)) {
        let Self { raw, given, place, passed, .. } = std::mem::take(self);
        let is_plain = matches!(place, Place::Start | Place::Plain);
        for text in [&passed, &raw[given..]].into_iter().filter(|text| !text.is_empty()) {
            out(if is_plain { Piece::Plain(text) } else { Piece::Prose(Kind::Text, text) });
        }
    }
}
