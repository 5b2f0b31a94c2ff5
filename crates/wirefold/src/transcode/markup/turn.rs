//! The text of one choice. Harmony reads it first, and the other families read what is left plain.

use markup_lexer::{Ending, Event, Parser};
use stream_collapse::{Kind, Stop};

use super::Parsers;
use super::blocks::Blocks;
use super::harmony::{Harmony, Piece};
use crate::encode::Live;

#[derive(Debug)]
pub(super) struct Turn {
    pub blocks: Blocks,
    pub stop: Option<Stop>,
    harmony: Option<Box<Harmony>>,
    families: Families,
}

/// The parser for the other families.
#[derive(Debug)]
enum Families {
    /// No text has come yet, only this reasoning in a field of its own.
    Ahead {
        reasoning: String,
        reads_calls: bool,
    },
    Reading(Box<Parser>),
    Off,
}

impl Turn {
    pub fn new(choice: u64, parsers: &Parsers) -> Self {
        let ahead = |_| Families::Ahead { reasoning: String::new(), reads_calls: true };
        Self {
            blocks: Blocks::new(choice),
            stop: None,
            harmony: parsers.harmony.then(Box::default),
            families: parsers.options.as_ref().map_or(Families::Off, ahead),
        }
    }

    #[inline]
    pub fn push(&mut self, text: &str, parsers: &Parsers, out: &mut Live) {
        let Self { blocks, harmony, families, .. } = self;
        let Some(parser) = harmony.as_mut().filter(|harmony| !harmony.passes(text.as_bytes()))
        else {
            return families.push(text, parsers, blocks, out);
        };
        let mut write = |piece: Piece<'_>| families.take(piece, parsers, blocks, out);
        if !parser.push(text, &mut write) {
            harmony.take().into_iter().for_each(|harmony| harmony.give_up(&mut write));
        }
    }

    /// Whether `text` is certain to pass as it is, so that it need not be pushed.
    #[inline(always)]
    pub fn passes(&self, text: &[u8]) -> bool {
        matches!(self.families, Families::Off)
            && self.harmony.as_ref().is_none_or(|harmony| harmony.passes(text))
    }

    pub fn note_reasoning(&mut self, text: &str) {
        if let Families::Ahead { reasoning, .. } = &mut self.families {
            *reasoning += text;
        }
    }

    /// The server sends structured calls, so none is taken from the text.
    pub fn stop_reading_calls(&mut self, parsers: &Parsers, out: &mut Live) {
        let Self { blocks, harmony, families, .. } = self;
        if let Some(harmony) = harmony.take() {
            harmony.stop_reading_calls(&mut |piece| families.take(piece, parsers, blocks, out));
        }
        match families {
            Families::Ahead { reads_calls, .. } => *reads_calls = false,
            _ => families.abandon(blocks, out),
        }
    }

    pub fn finish(&mut self, is_complete: bool, parsers: &Parsers, out: &mut Live) {
        let Self { blocks, harmony, families, stop } = self;
        let ending =
            if is_complete { harmony_lexer::Ending::Complete } else { harmony_lexer::Ending::Cut };
        if let Some(harmony) = harmony.take() {
            harmony.finish(ending, &mut |piece| families.take(piece, parsers, blocks, out));
        }
        let ending = match stop {
            Some(Stop::Length) => Ending::Length,
            Some(_) => Ending::Complete,
            None => Ending::Cut,
        };
        families.finish(ending, blocks, out);
    }
}

impl Families {
    fn take(&mut self, piece: Piece<'_>, parsers: &Parsers, blocks: &mut Blocks, out: &mut Live) {
        if !matches!(piece, Piece::Plain(_)) {
            self.abandon(blocks, out);
        }
        match piece {
            Piece::Plain(text) => self.push(text, parsers, blocks, out),
            Piece::Prose(kind, text) => blocks.write(kind, text, out),
            Piece::End => blocks.end(out),
            Piece::Call { name, arguments } => blocks.call(None, name, arguments, out),
        }
    }

    #[inline(always)]
    fn push(&mut self, text: &str, parsers: &Parsers, blocks: &mut Blocks, out: &mut Live) {
        match self {
            Self::Off => blocks.write(Kind::Text, text, out),
            _ if text.is_empty() => {}
            _ => self.parse(text, parsers, blocks, out),
        }
    }

    #[inline(never)]
    fn parse(&mut self, mut text: &str, parsers: &Parsers, blocks: &mut Blocks, out: &mut Live) {
        if let (Self::Ahead { reasoning, reads_calls }, Some(options)) = (&self, &parsers.options) {
            let options = options.clone().with_reasoning_field(reasoning).with_calls(*reads_calls);
            *self = Self::Reading(Box::new(Parser::new(options)));
        }
        let Self::Reading(parser) = self else { return };
        let error = loop {
            match parser.next(&mut text) {
                Ok(Some(event)) => write(event, blocks, out),
                Ok(None) => return,
                Err(error) => break error,
            }
        };
        [error.unsent(), text].iter().for_each(|text| blocks.write(Kind::Text, text, out));
        *self = Self::Off;
    }

    /// Gives out what is held, and takes no call from it.
    fn abandon(&mut self, blocks: &mut Blocks, out: &mut Live) {
        if let Self::Reading(parser) = self {
            parser.stop_reading_calls();
        }
        self.finish(Ending::Complete, blocks, out);
    }

    fn finish(&mut self, ending: Ending, blocks: &mut Blocks, out: &mut Live) {
        let Self::Reading(parser) = std::mem::replace(self, Self::Off) else { return };
        let rest = match parser.finish(ending) {
            Ok(rest) => rest,
            Err(error) => return blocks.write(Kind::Text, error.unsent(), out),
        };
        let mut events = rest.events();
        while let Some(event) = events.next() {
            if let Event::Call { name, id, .. } = event
                && let Some(Event::Arguments(arguments)) = events.next()
            {
                blocks.call(id, name, arguments, out);
            } else {
                write(event, blocks, out);
            }
        }
    }
}

fn write(event: Event<'_>, blocks: &mut Blocks, out: &mut Live) {
    match event {
        Event::Reasoning(text) => blocks.write(Kind::Reasoning, text, out),
        Event::Text(text) => blocks.write(Kind::Text, text, out),
        Event::Relabel => {
            let text = blocks.withdraw(out).unwrap_or_default();
            blocks.write(Kind::Reasoning, text.trim_start_matches([' ', '\t', '\r', '\n']), out);
        }
        Event::Retract => {
            blocks.withdraw(out);
            blocks.end(out);
        }
        _ => blocks.end(out),
    }
}
