//! The state machine over lexemes: which part of the turn the next one belongs to.

use std::collections::BTreeSet;
use std::mem;

use json_shape::Validator;
use wirefold_kit::excerpt;

use crate::body::{Body, Content};
use crate::event::{Queue, Sink};
use crate::header::{self, Purpose, Recipient};
use crate::held::Held;
use crate::lexer::lexemes;
use crate::prose::Prose;
use crate::trial::Trial;
use crate::{Ending, Error, ErrorKind, Event, Lexeme, Token};

#[derive(Clone, Debug)]
pub(crate) struct Turn {
    part: Part,
    /// Where the next lexeme starts.
    offset: u64,
    limit: usize,
    pub(crate) functions: Option<BTreeSet<String>>,
}

#[derive(Clone, Debug)]
enum Part {
    Prose(Prose),
    Header(Held, Option<Recipient>),
    Trial(Trial),
    Body(Body),
}

impl Turn {
    pub(crate) fn new(limit: usize) -> Self {
        Self { part: Part::Prose(Prose::new(limit)), offset: 0, limit, functions: None }
    }

    /// Applies to whatever is held from here on.
    pub(crate) fn set_limit(&mut self, limit: usize) {
        self.limit = limit;
        if self.offset == 0 {
            self.part = Part::Prose(Prose::new(limit));
        }
    }

    pub(crate) fn push<'i>(
        &mut self,
        lexeme: Lexeme<'i>,
        out: &mut Sink<'_, 'i>,
    ) -> Result<(), Error> {
        let offset = self.offset;
        self.offset += lexeme.as_str().len() as u64;
        match (&mut self.part, lexeme) {
            (Part::Prose(prose), Lexeme::Literal(text)) => prose.push(text, out),
            (Part::Prose(prose), Lexeme::Token(token)) if token.opens_header() => {
                let recipient = prose.end_at_header(out);
                self.open_header(token, offset, recipient)
            }
            (Part::Prose(_), Lexeme::Token(token)) => {
                let description = format!("{token} comes before any <|start|> or <|channel|>");
                Err(Error::new(ErrorKind::UnexpectedToken, offset, description))
            }

            (Part::Header(text, leading), Lexeme::Token(Token::Message)) => {
                let purpose = header::read(text, leading.as_ref())?;
                if let (Purpose::Function(name), Some(known)) = (&purpose, &self.functions)
                    && !known.contains(*name)
                {
                    let description = format!("{} is not among the request's tools", excerpt(name));
                    return Err(Error::new(
                        ErrorKind::UndeclaredFunction,
                        text.offset(),
                        description,
                    ));
                }
                self.part = open_body(purpose, self.offset, self.limit, out);
                Ok(())
            }
            (
                Part::Header(text, _),
                Lexeme::Literal(_) | Lexeme::Token(Token::Channel | Token::Constrain),
            ) => text.push(lexeme.as_str()),
            (Part::Header(text, _), Lexeme::Token(token)) => {
                Err(unfinished_header(text, token.as_str()))
            }

            (Part::Trial(trial), _) => {
                let Some(verdict) = trial.push(lexeme)? else { return Ok(()) };
                let held = mem::replace(&mut trial.held, Held::new(offset, 0));
                self.read_again(&held, verdict.is_object, out.queue)?;
                self.push(verdict.unread, out)
            }

            (Part::Body(body), Lexeme::Literal(text)) => body.push_literal(text, offset, out),
            (Part::Body(body), Lexeme::Token(token)) => {
                if body.push_token(token, offset, out)? {
                    self.open_header(token, offset, None)?;
                }
                Ok(())
            }
        }
    }

    pub(crate) fn finish(mut self, ending: Ending, out: &mut Sink) -> Result<(), Error> {
        match &mut self.part {
            Part::Prose(prose) => {
                prose.end_as_text(out);
                Ok(())
            }
            Part::Header(text, _) => Err(unfinished_header(text, "the end of the text")),
            Part::Trial(trial) => {
                let is_object = trial.is_object();
                let held = mem::replace(&mut trial.held, Held::new(self.offset, 0));
                self.read_again(&held, is_object, out.queue)?;
                self.finish(ending, out)
            }
            Part::Body(body) => body.finish(ending, self.offset, out),
        }
    }

    fn open_header(
        &mut self,
        token: Token,
        offset: u64,
        leading: Option<Recipient>,
    ) -> Result<(), Error> {
        let mut text = Held::new(offset, self.limit);
        text.push(token.as_str())?;
        self.part = Part::Header(text, leading);
        Ok(())
    }

    /// Goes back over the text of a trial, now that its verdict says how to read it.
    fn read_again(&mut self, held: &Held, is_object: bool, queue: &mut Queue) -> Result<(), Error> {
        let out = &mut Sink::copying(queue);
        let content = if is_object {
            Content::Object(Validator::object(self.limit))
        } else {
            Content::String
        };
        self.offset = held.offset();
        self.part = Part::Body(Body::open(content, self.offset, self.limit, out));
        lexemes(held.text()).try_for_each(|lexeme| self.push(lexeme, out))
    }
}

fn open_body(purpose: Purpose<'_>, offset: u64, limit: usize, out: &mut Sink) -> Part {
    if let Purpose::Function(name) | Purpose::BuiltIn(name) = purpose {
        out.queue.push(Event::Call(name));
    }
    let content = match purpose {
        Purpose::Reasoning => Content::Reasoning,
        Purpose::Text => Content::Text,
        Purpose::Function(_) => Content::Object(Validator::object(limit)),
        Purpose::BuiltIn(_) => return Part::Trial(Trial::new(offset, limit)),
    };
    Part::Body(Body::open(content, offset, limit, out))
}

fn unfinished_header(header: &Held, stop: &str) -> Error {
    let description = format!("a header begins and reaches {stop} with no <|message|>");
    Error::new(ErrorKind::UnfinishedHeader, header.offset(), description)
}
