//! Runs the parser for the reasoning tags and tool calls of other open models.

use markup_lexer::{Event, Options, Parser};
use stream_collapse::{Kind, Stop};

use super::piece::{Ending, Piece, Setting, Verdict};
use super::rules::Rules;

#[derive(Debug)]
pub(super) struct Families(Parser);

impl Families {
    pub fn new(rules: &Rules, setting: Setting<'_>) -> Self {
        let options = Options::new()
            .with_tools(rules.tools.clone())
            .with_open_reasoning(rules.open_reasoning && rules.is_on)
            .with_calls(!setting.has_calls)
            .with_reasoning_field(setting.reasoning);
        // The collapser's limits bound the text.
        Self(Parser::new(options).with_limit(usize::MAX))
    }

    pub fn push(&mut self, mut text: &str, out: &mut impl FnMut(Piece<'_>)) {
        // With no limit, an error can only come at the end.
        while let Ok(Some(event)) = self.0.next(&mut text) {
            out(piece(event));
        }
    }

    pub fn finish(self, ending: Ending, out: &mut impl FnMut(Piece<'_>)) -> Verdict {
        let ending = match ending.stop {
            Some(Stop::Length) => markup_lexer::Ending::Length,
            Some(_) => markup_lexer::Ending::Complete,
            None => markup_lexer::Ending::Cut,
        };
        let rest = match self.0.finish(ending) {
            Ok(rest) => rest,
            Err(error) => {
                out(Piece::Prose(Kind::Text, error.unsent()));
                return Verdict::deviation(error);
            }
        };
        let mut events = rest.events();
        while let Some(event) = events.next() {
            out(match event {
                Event::Call { name, id, .. }
                    if let Some(Event::Arguments(arguments)) = events.next() =>
                {
                    Piece::Call { id, name, arguments }
                }
                _ => piece(event),
            });
        }
        let (parsed, note) =
            (rest.family().map(|it| it.to_string()), rest.note().map(str::to_owned));
        Verdict { parsed, note, deviates: false }
    }

    /// Gives out what is held, and takes no call from it.
    pub fn stop_reading_calls(mut self, out: &mut impl FnMut(Piece<'_>)) {
        self.0.stop_reading_calls();
        self.finish(Ending { is_complete: true, stop: Some(Stop::End) }, out);
    }
}

fn piece(event: Event<'_>) -> Piece<'_> {
    match event {
        Event::Reasoning(text) => Piece::Prose(Kind::Reasoning, text),
        Event::Text(text) => Piece::Prose(Kind::Text, text),
        Event::Relabel => Piece::Relabel,
        Event::Retract => Piece::Retract,
        _ => Piece::End,
    }
}
