use crate::scanner::Scanner;
use crate::{Ending, Error, ErrorKind, Event, Options, Remainder};

/// Turns the text of one assistant turn into [`Event`]s as it arrives.
///
/// Reasoning and prose are given out at once. Only text whose meaning is not known yet is held
/// back:
///
/// - whitespace, until more of the same part follows;
/// - the start of a possible tag, and a tag that may or may not open a call;
/// - reasoning, while it repeats the [reasoning field](Options::with_reasoning_field);
/// - everything from the first call on.
///
/// A text with no markup passes through as prose.
#[derive(Clone, Debug)]
pub struct Parser {
    /// What has been read and not given out, after the pieces of any queued events.
    text: String,
    scanner: Scanner,
    limit: usize,
    error: Option<Error>,
}

/// Far more than a model writes in a turn, and little enough for a proxy to spare.
const DEFAULT_LIMIT: usize = 32 << 20;

impl Parser {
    /// A parser at the start of a turn.
    pub fn new(options: Options) -> Self {
        let scanner = Scanner::new(options);
        Self { text: String::new(), scanner, limit: DEFAULT_LIMIT, error: None }
    }

    /// Sets how many bytes may be held back. The default is 32 MiB.
    ///
    /// What is forwarded does not count, so reasoning and prose may be of any length.
    #[must_use]
    pub fn with_limit(self, bytes: usize) -> Self {
        Self { limit: bytes, ..self }
    }

    /// Stops reading calls from here on, as [`Options::with_calls`] can from the start. Use it when
    /// the server sends a call in its API's own field after some of the text.
    pub fn stop_reading_calls(&mut self) {
        self.scanner.stop_reading_calls();
    }

    /// Reads from the front of `input` up to the next event. `None` means that `input` is used up.
    ///
    /// # Errors
    ///
    /// If more than the [limit](Self::with_limit) would have to be held back. Every later call
    /// returns the same error, and reads nothing. Other errors wait for [`finish`](Self::finish),
    /// since later text can still make the markup valid.
    pub fn next<'a>(&'a mut self, input: &mut &str) -> Result<Option<Event<'a>>, Error> {
        loop {
            if let Some(queued) = self.scanner.pop() {
                return Ok(Some(queued.event(&self.text)));
            }
            if let Some(error) = &self.error {
                return Err(error.clone());
            }
            if input.is_empty() {
                return Ok(None);
            }
            self.error = self.read(input).err();
        }
    }

    /// Ends the text. Success confirms all the earlier events, and returns the last ones.
    ///
    /// # Errors
    ///
    /// If the markup cannot be parsed. The earlier events then do not count.
    pub fn finish(mut self, ending: Ending) -> Result<Remainder, Error> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let given = self.scanner.given();
        match self.scanner.finish(&self.text, ending) {
            Ok(verdict) => {
                let queued = std::iter::from_fn(|| self.scanner.pop()).collect();
                Ok(Remainder { text: self.text, queued, verdict })
            }
            Err(error) => Err(error.with_unsent(&self.text[given..])),
        }
    }

    /// Takes no more than there is room for, so that the limit is met at the same byte at any cut.
    fn read(&mut self, input: &mut &str) -> Result<(), Error> {
        self.scanner.forget_given(&mut self.text);
        let room = self.limit.saturating_sub(self.text.len());
        let (taken, rest) = input.split_at(input.floor_char_boundary(room));
        if taken.is_empty() {
            let description =
                format!("more than the limit of {} bytes would have to be held back", self.limit);
            let error = Error::new(ErrorKind::LimitExceeded, self.scanner.offset(0), description);
            return Err(error.with_unsent(&self.text));
        }
        *input = rest;
        self.text.push_str(taken);
        self.scanner.scan(&self.text, None);
        Ok(())
    }
}
