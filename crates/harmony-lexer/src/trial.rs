//! Finds out whether the body of a call to a built-in tool is a JSON object.
//!
//! The answer decides what the control tokens in its strings mean, and so where it ends. The text
//! is held until the answer is known and then read again, which may open another trial within it.
//!
//! That stays linear, because no control token is data to two trials. A trial that outlives a
//! later header is inside a string there, and the later trial starts outside one. Every quote then
//! moves one in and the other out, and a backslash or a token ends whichever is outside. So trials
//! nest two deep at most, and no byte is read more than a few times.

use json_shape::Validator;

use crate::held::{Held, split_blank};
use crate::{Error, Lexeme};

#[derive(Clone, Debug)]
pub(crate) struct Trial {
    pub(crate) held: Held,
    json: Validator,
    after_terminator: bool,
}

/// The trial is over.
pub(crate) struct Verdict<'i> {
    pub(crate) is_object: bool,
    /// The part of the last lexeme that is not in `held`.
    pub(crate) unread: Lexeme<'i>,
}

impl Trial {
    pub(crate) fn new(offset: u64, limit: usize) -> Self {
        // The limit on `held` bounds the depth too.
        let json = Validator::object(limit.saturating_add(1));
        Self { held: Held::new(offset, limit), json, after_terminator: false }
    }

    pub(crate) fn push<'i>(&mut self, lexeme: Lexeme<'i>) -> Result<Option<Verdict<'i>>, Error> {
        match lexeme {
            Lexeme::Literal(text) => {
                let (fitting, rest) = match self.after_terminator {
                    true => split_blank(text),
                    false => text.split_at(self.json.accept(text.as_bytes())),
                };
                self.held.push(fitting)?;
                let unread = Lexeme::Literal(rest);
                return Ok((!rest.is_empty()).then_some(Verdict { is_object: false, unread }));
            }
            Lexeme::Token(_) if self.json.in_string() => {}
            Lexeme::Token(token)
                if token.is_terminator() && self.json.is_complete() && !self.after_terminator =>
            {
                self.after_terminator = true;
            }
            Lexeme::Token(token) => {
                let is_object = self.after_terminator && token.opens_header();
                return Ok(Some(Verdict { is_object, unread: lexeme }));
            }
        }
        self.held.push(lexeme.as_str())?;
        Ok(None)
    }

    /// The verdict if the text ends here.
    pub(crate) fn is_object(&self) -> bool {
        self.json.is_complete()
    }
}
