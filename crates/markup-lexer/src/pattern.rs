//! The small language in which the table of spellings writes its tags.

use std::borrow::Cow;

use crate::Error;
use crate::cursor::Cursor;

pub(crate) type Pattern = &'static [Step];

/// The comma that Python allows before a closing bracket.
pub(crate) const LAST_COMMA: Step = Step::OneOf(&[&[Step::Tag(",")], &[]]);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    /// This text, after any whitespace.
    Tag(&'static str),
    /// This text, directly.
    Then(&'static str),
    /// This text is next, and stays.
    Before(&'static str),
    /// Anything but this text is next.
    Not(&'static str),
    /// Any whitespace.
    Gap,
    /// The tool's name.
    Name,
    /// The call's id, shaped like a name.
    Id,
    /// `functions.NAME:0`, which is the id and holds the name. `functions.` may be missing.
    NameInId,
    /// A parameter's key.
    Key,
    /// A parameter's key, in which `&quot;` and `&amp;` stand for `"` and `&`.
    EscapedKey,
    /// A word that tells whether a value is a string.
    Mark,
    /// A number that means nothing here.
    Digits,
    /// The end of the text, after any whitespace.
    EndOfText,
    /// The first of these that fits. An empty one always does.
    OneOf(&'static [Pattern]),
}

/// What a pattern's steps have read.
#[derive(Debug, Default)]
pub(crate) struct Found<'t> {
    pub name: &'t str,
    pub id: Option<&'t str>,
    pub key: Cow<'t, str>,
    pub mark: &'t str,
}

impl<'t> Cursor<'t> {
    /// Passes `pattern` if all of it fits, and otherwise stays.
    pub fn read(&mut self, pattern: Pattern) -> Option<Found<'t>> {
        let mut found = Found::default();
        self.steps(pattern, &mut found).then_some(found)
    }

    pub fn expect(&mut self, pattern: Pattern) -> Result<(), Error> {
        self.read(pattern).map(drop).ok_or_else(|| self.misfit())
    }

    /// Reads items with commas between them, and then `close`.
    pub fn separated<T>(
        &mut self,
        close: Pattern,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        while self.read(close).is_none() {
            if !items.is_empty() {
                self.expect(&[Step::Tag(",")])?;
            }
            self.skip_whitespace();
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn steps(&mut self, pattern: Pattern, found: &mut Found<'t>) -> bool {
        let start = self.at;
        let fits = pattern.iter().all(|&step| self.step(step, found).is_some());
        if !fits {
            self.at = start;
        }
        fits
    }

    fn step(&mut self, step: Step, found: &mut Found<'t>) -> Option<()> {
        if matches!(step, Step::Tag(_) | Step::Gap | Step::EndOfText) {
            self.skip_whitespace();
        }
        match step {
            Step::Tag(text) | Step::Then(text) => self.eat(text).then_some(())?,
            Step::Before(text) => self.rest().starts_with(text).then_some(())?,
            Step::Not(text) => (!self.rest().starts_with(text)).then_some(())?,
            Step::Gap => {}
            Step::Name => found.name = self.name()?,
            Step::Id => found.id = Some(self.name()?),
            Step::NameInId => {
                let id = self.name()?;
                let Some(name) = name_in(id) else { return self.reject(id) };
                (found.id, found.name) = (Some(id), name);
            }
            Step::Key => found.key = self.run(is_in_key)?.into(),
            Step::EscapedKey => {
                let key = self.run(is_in_key)?;
                found.key = key.replace("&quot;", "\"").replace("&amp;", "&").into();
            }
            Step::Mark => found.mark = self.name()?,
            Step::Digits => _ = self.run(|byte| byte.is_ascii_digit())?,
            Step::EndOfText => self.rest().is_empty().then_some(())?,
            Step::OneOf(patterns) => _ = patterns.iter().find(|one| self.steps(one, found))?,
        }
        Some(())
    }

    fn name(&mut self) -> Option<&'t str> {
        if self.rest().starts_with(NOT_FIRST_IN_NAME) {
            self.reject("")
        } else {
            self.run(is_in_name)
        }
    }
}

const NOT_FIRST_IN_NAME: [char; 3] = ['-', '.', ':'];

pub(crate) fn is_name(text: &str) -> bool {
    Cursor::new(text, 0, 0).name() == Some(text)
}

fn name_in(id: &str) -> Option<&str> {
    let (name, number) = id.rsplit_once(':')?;
    let name = name.strip_prefix("functions.").unwrap_or(name);
    let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
    (is_number && is_name(name)).then_some(name)
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || NOT_FIRST_IN_NAME.contains(&char::from(byte))
}

fn is_in_key(byte: u8) -> bool {
    !matches!(byte, b'<' | b'>' | b'"' | b'\r' | b'\n')
}
