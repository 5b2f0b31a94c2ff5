//! Drives the push parser, checking on the way what it promises about its events.

use harmony_lexer::{Ending, Error, Event, Message, Parser};

/// Everything a parser said. None of it may depend on the cuts.
#[derive(Debug, Default, PartialEq)]
pub struct Run {
    pub ended: Vec<Message>,
    pub open: Option<Message>,
    pub error: Option<Error>,
}

impl Run {
    pub fn new(mut parser: Parser, chunks: &[&str], ending: Ending) -> Self {
        let mut run = Self::default();
        for mut chunk in chunks.iter().copied() {
            loop {
                match parser.next(&mut chunk) {
                    Ok(Some(event)) => run.fold(event),
                    Ok(None) => break assert!(chunk.is_empty() && run.error.is_none()),
                    Err(error) => break run.fail(error),
                }
            }
        }
        match parser.finish(ending) {
            Ok(remainder) => {
                remainder.events().for_each(|event| run.fold(event));
                assert_eq!((&run.open, &run.error), (&None, &None));
            }
            Err(error) => run.fail(error),
        }
        run
    }

    pub fn verdict(self) -> Result<Vec<Message>, Error> {
        self.error.map_or(Ok(self.ended), Err)
    }

    fn fail(&mut self, error: Error) {
        assert_eq!(self.error.get_or_insert_with(|| error.clone()), &error, "an error stays");
    }

    fn fold(&mut self, event: Event<'_>) {
        assert_eq!(self.error, None, "{event:?} after an error");
        match (event, &mut self.open) {
            (
                Event::Reasoning("") | Event::Text("") | Event::Call("") | Event::Arguments(""),
                _,
            ) => {
                panic!("an empty piece")
            }
            (Event::Reasoning(piece), None) => self.open = Some(reasoning(piece)),
            (Event::Text(piece), None) => self.open = Some(text(piece)),
            (Event::Call(name), None) => self.open = Some(call(name, "")),
            (Event::Reasoning(piece), Some(Message::Reasoning(body)))
            | (Event::Text(piece), Some(Message::Text(body)))
            | (Event::Arguments(piece), Some(Message::Call { arguments: body, .. })) => {
                body.push_str(piece);
            }
            (Event::End, Some(_)) => self.ended.extend(self.open.take()),
            (event, open) => panic!("{event:?} within {open:?}"),
        }
    }
}

/// Turns cuts of `text`'s bytes into cuts of `text`, moving each back to a character's start.
pub fn on_characters<'a>(text: &'a str, chunks: &[&[u8]]) -> Vec<&'a str> {
    let mut end = 0;
    let cut = |chunk: &&[u8]| {
        let start = text.floor_char_boundary(end);
        end += chunk.len();
        &text[start..text.floor_char_boundary(end)]
    };
    chunks.iter().map(cut).collect()
}

pub fn reasoning(body: &str) -> Message {
    Message::Reasoning(body.into())
}

pub fn text(body: &str) -> Message {
    Message::Text(body.into())
}

pub fn call(name: &str, arguments: &str) -> Message {
    Message::Call { name: name.into(), arguments: arguments.into() }
}
