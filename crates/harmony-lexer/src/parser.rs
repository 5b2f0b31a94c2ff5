use crate::event::{Queue, Sink};
use crate::turn::Turn;
use crate::{Error, Event, Lexeme, Lexer, Remainder};

/// Turns the text of one assistant turn into [`Event`]s as it arrives.
///
/// Reasoning, text and a function's arguments are given out at once, as slices of the input. Only
/// text whose meaning is not known yet is held back and copied:
///
/// - the start of a possible token, and a header up to its `<|message|>`;
/// - a terminator and the whitespace after it, until it is clear whether the model only quoted it;
/// - text before the first token, while it may be blank or only `to=NAME`;
/// - the body of a call to a built-in tool, while it may be a JSON object.
///
/// A text with no control token at all passes through as one text message.
#[derive(Clone, Debug)]
pub struct Parser {
    lexer: Lexer,
    turn: Turn,
    queue: Queue,
    error: Option<Error>,
}

/// How the stream that carried the text ended.
///
/// Servers often use the last `<|call|>` as their stop token and leave it out. So a call is
/// accepted without it, but only if the stream was complete.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Ending {
    /// The server ended the stream in good order.
    Complete,
    /// The stream broke off, or reported an error.
    Cut,
}

/// Far more than a model writes in a turn, and little enough for a proxy to spare.
const DEFAULT_LIMIT: usize = 32 << 20;

impl Parser {
    /// A parser at the start of a turn.
    pub fn new() -> Self {
        let turn = Turn::new(DEFAULT_LIMIT);
        Self { lexer: Lexer::new(), turn, queue: Queue::default(), error: None }
    }

    /// Sets how many bytes may be held back in one run, and how deep JSON may nest (which takes a
    /// byte for each level). The default is 32 MiB. Set it before the first input.
    ///
    /// What is forwarded at once does not count, so a turn may be of any length.
    #[must_use]
    pub fn with_limit(mut self, bytes: usize) -> Self {
        self.turn.set_limit(bytes);
        self
    }

    /// Accepts only calls to functions with these names, and to built-in tools.
    #[must_use]
    pub fn with_functions<'a>(mut self, names: impl IntoIterator<Item = &'a str>) -> Self {
        self.turn.functions = Some(names.into_iter().map(str::to_owned).collect());
        self
    }

    /// Reads from the front of `input` up to the next event. `None` means that `input` is used up.
    ///
    /// # Errors
    ///
    /// If the text is not valid harmony. The events so far then do not count, and every later call
    /// returns the same error.
    pub fn next<'a, 'i: 'a>(&'a mut self, input: &mut &'i str) -> Result<Option<Event<'a>>, Error> {
        while self.queue.is_empty() {
            if let Some(error) = &self.error {
                return Err(error.clone());
            }
            let Some(lexeme) = self.lexer.next(input) else { return Ok(None) };
            let mut out = Sink::lending(&mut self.queue);
            // The error waits behind the events before it, so they are the same at every cut.
            self.error = self.turn.push(lexeme, &mut out).err();
            if out.lent.is_some() {
                return Ok(out.lent);
            }
        }
        Ok(self.queue.pop())
    }

    /// Ends the text. Success confirms all the earlier events, and returns the last ones.
    ///
    /// # Errors
    ///
    /// If the text is not a harmony turn. The earlier events then do not count.
    pub fn finish(mut self, ending: Ending) -> Result<Remainder, Error> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let out = &mut Sink::copying(&mut self.queue);
        if let Some(text) = self.lexer.finish() {
            self.turn.push(Lexeme::Literal(text), out)?;
        }
        self.turn.finish(ending, out)?;
        Ok(Remainder(self.queue))
    }
}

impl Default for Parser {
    fn default() -> Self {
        Self::new()
    }
}
