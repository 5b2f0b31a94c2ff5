//! What comes before the first control token.

use crate::event::Sink;
use crate::header::{Recipient, is_name_char};
use crate::held::Held;
use crate::{Error, Event};

/// Holds prose back for as long as it may be blank or only `to=NAME`, and forwards it after that.
#[derive(Clone, Debug)]
pub(crate) struct Prose {
    shape: Shape,
    held: Held,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Blank,
    T,
    To,
    Name,
    AfterName,
    Text,
}

impl Prose {
    pub(crate) fn new(limit: usize) -> Self {
        Self { shape: Shape::Blank, held: Held::new(0, limit) }
    }

    pub(crate) fn push<'i>(
        &mut self,
        mut text: &'i str,
        out: &mut Sink<'_, 'i>,
    ) -> Result<(), Error> {
        if self.shape != Shape::Text {
            let Some(undecided) = text.find(|c| self.shape.advance(c) == Shape::Text) else {
                return self.held.push(text);
            };
            self.held.push(&text[..undecided])?;
            self.release(out);
            text = &text[undecided..];
        }
        out.push(Event::Text(text));
        Ok(())
    }

    /// Ends the prose at the first header, and returns the recipient that it names, if any.
    pub(crate) fn end_at_header(&self, out: &mut Sink<'_, '_>) -> Option<Recipient> {
        match self.shape {
            Shape::Blank => None,
            Shape::Name | Shape::AfterName => {
                let (blank, name) = self.held.text().split_once("to=")?;
                let offset = (blank.len() + "to=".len()) as u64;
                Some(Recipient { name: name.trim_end().to_owned(), offset })
            }
            Shape::T | Shape::To | Shape::Text => {
                self.end_as_text(out);
                None
            }
        }
    }

    /// Ends the prose as a text message, whatever it looks like.
    pub(crate) fn end_as_text(&self, out: &mut Sink<'_, '_>) {
        if self.shape != Shape::Text {
            if self.held.text().is_empty() {
                return;
            }
            self.release(out);
        }
        out.push(Event::End);
    }

    fn release(&self, out: &mut Sink<'_, '_>) {
        if !self.held.text().is_empty() {
            out.queue.push(Event::Text(self.held.text()));
        }
    }
}

impl Shape {
    fn advance(&mut self, c: char) -> Self {
        *self = match (*self, c) {
            (Self::Blank, 't') => Self::T,
            (Self::T, 'o') => Self::To,
            (Self::To, '=') => Self::Name,
            (Self::Name, _) if is_name_char(c) => Self::Name,
            (Self::Name | Self::AfterName, _) if c.is_whitespace() => Self::AfterName,
            (Self::Blank, _) if c.is_whitespace() => Self::Blank,
            _ => Self::Text,
        };
        *self
    }
}
