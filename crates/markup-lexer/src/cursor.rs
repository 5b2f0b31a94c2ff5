//! A position in the text, and the smallest steps from it.

use wirefold_kit::excerpt;

use crate::{Error, ErrorKind};

pub(crate) const WHITESPACE: [char; 4] = [' ', '\t', '\r', '\n'];

/// A set of bytes. It has all of those outside ASCII or none, so a run of it is whole characters.
pub(crate) type Class = fn(u8) -> bool;

#[derive(Clone, Debug)]
pub(crate) struct Cursor<'t> {
    text: &'t str,
    /// How many bytes of the full text came before `text`.
    base: u64,
    pub at: usize,
    /// The furthest place where something did not fit, which is the best one to blame.
    furthest_miss: usize,
    /// Whether more text could have made something fit.
    pub ran_out: bool,
    /// The class of a run that went on to the end of the text.
    pub open_run: Option<Class>,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str, base: u64, at: usize) -> Self {
        Self { text, base, at, furthest_miss: at, ran_out: false, open_run: None }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    /// The position in the full text.
    pub fn offset(&self) -> u64 {
        self.base + self.at as u64
    }

    pub fn take(&mut self, len: usize) -> &'t str {
        self.at += len;
        &self.text[self.at - len..self.at]
    }

    /// Passes `literal` if it is next.
    pub fn eat(&mut self, literal: &str) -> bool {
        let is_next = self.rest().starts_with(literal);
        if is_next {
            self.at += literal.len();
        } else {
            self.miss(literal.starts_with(self.rest()));
        }
        is_next
    }

    /// Passes a run of one byte or more.
    pub fn run(&mut self, class: Class) -> Option<&'t str> {
        let rest = self.rest();
        let len = rest.bytes().take_while(|&byte| class(byte)).count();
        if len == 0 {
            return self.reject("");
        }
        if len == rest.len() {
            self.open_run = Some(class);
        }
        Some(self.take(len))
    }

    /// Goes back over the text just `taken`, which turns out not to fit.
    pub fn reject<T>(&mut self, taken: &str) -> Option<T> {
        let ran_out = self.rest().is_empty();
        self.at -= taken.len();
        self.miss(ran_out);
        None
    }

    pub fn skip_whitespace(&mut self) {
        self.run(is_whitespace);
    }

    /// Passes the text up to `closing`, and `closing` too.
    pub fn until(&mut self, closing: &str) -> Result<&'t str, Error> {
        let len = self.rest().find(closing).ok_or_else(|| self.unfinished())?;
        Ok(&self.take(len + closing.len())[..len])
    }

    /// The error for a call that cannot go on from here.
    pub fn misfit(&self) -> Error {
        if self.ran_out {
            return self.unfinished();
        }
        let at = self.furthest_miss.max(self.at);
        let description = format!("{} does not fit the call", excerpt(&self.text[at..]));
        Error::new(ErrorKind::MalformedCall, self.base + at as u64, description)
    }

    pub fn unfinished(&self) -> Error {
        let end = self.base + self.text.len() as u64;
        Error::new(ErrorKind::UnfinishedCall, end, "a call is cut off")
    }

    fn miss(&mut self, ran_out: bool) {
        self.furthest_miss = self.furthest_miss.max(self.at);
        self.ran_out |= ran_out;
    }
}

pub(crate) fn is_whitespace(byte: u8) -> bool {
    WHITESPACE.contains(&char::from(byte))
}
