use wirefold_kit::tail::{DEFAULT_MAX_FRAME, append, leftover, recycle};

use crate::prelude::{PRELUDE_LEN, Prelude};
use crate::verify::Verifier;
use crate::{Error, ErrorKind, Leftover, Message};

/// Reads one stream of messages, a chunk at a time. The [crate's page](crate) has an example.
#[derive(Clone, Debug)]
pub struct Parser {
    state: State,
    offset: u64,
    max_frame: usize,
    /// The message that spans chunks.
    pending: Vec<u8>,
    verifier: Verifier,
}

#[derive(Clone, Copy, Debug)]
enum State {
    /// Between messages, with `pending` empty.
    Between,
    /// Between messages, but `pending` still holds the one that was lent.
    Lent,
    /// `pending` holds part of a prelude.
    InPrelude,
    /// `pending` holds this prelude, and part of what it announces.
    InBody(Prelude),
    Failed(ErrorKind),
}

impl Parser {
    /// A parser at the start of a stream. It allocates nothing.
    pub fn new() -> Self {
        Self {
            state: State::Between,
            offset: 0,
            max_frame: DEFAULT_MAX_FRAME,
            pending: Vec::new(),
            verifier: Verifier::default(),
        }
    }

    /// Sets the greatest length of a message, prelude and CRCs included. The default is 32 MiB.
    #[must_use]
    pub fn with_max_frame(mut self, bytes: usize) -> Self {
        self.max_frame = bytes;
        self
    }

    /// Sets the offset that the first byte has in positions and errors. The default is 0; change it
    /// if the start of the stream was read elsewhere.
    #[must_use]
    pub fn with_offset(mut self, offset: u64) -> Self {
        self.offset = offset;
        self
    }

    /// Takes the next message off the front of `input`. `None` means that `input` is used up.
    #[inline(always)]
    pub fn next<'a, 'i: 'a>(
        &'a mut self,
        input: &mut &'i [u8],
    ) -> Result<Option<Message<'a>>, Error> {
        match self.state {
            State::Between => {}
            State::Lent => {
                recycle(&mut self.pending);
                self.state = State::Between;
            }
            _ => return self.gather(input),
        }
        let Some(prelude) = input.first_chunk() else {
            return if input.is_empty() { Ok(None) } else { self.gather(input) };
        };
        let Prelude { total_len, headers_len } = self.judge(prelude)?;
        let Some((raw, rest)) = input.split_at_checked(total_len) else {
            self.state = State::InBody(Prelude { total_len, headers_len });
            return self.gather(input);
        };
        self.verifier.verify(raw, headers_len).map_err(|kind| self.fail(kind))?;
        let offset = self.offset;
        self.offset += total_len as u64;
        *input = rest;
        Ok(Some(Message { raw, headers_len, offset }))
    }

    /// Between two messages, steps over whole messages that the caller has read by other means.
    /// They end at `offset`.
    #[inline]
    pub fn skip_to(&mut self, offset: u64) {
        self.offset = offset;
    }

    /// The stream position of the next byte or, after an error, of the bad message.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Ends the stream, and gives the message that was cut off, if any. After an error there is
    /// none. Nothing after its first twelve bytes has been checked.
    pub fn finish(self) -> Option<Leftover> {
        let is_cut = matches!(self.state, State::InPrelude | State::InBody(_));
        is_cut.then(|| leftover(self.pending_offset(), self.pending))
    }

    #[inline]
    fn judge(&mut self, prelude: &[u8; PRELUDE_LEN]) -> Result<Prelude, Error> {
        match Prelude::parse(prelude) {
            Ok(prelude) if prelude.total_len <= self.max_frame => Ok(prelude),
            Ok(_) => Err(self.fail(ErrorKind::FrameTooLarge)),
            Err(kind) => Err(self.fail(kind)),
        }
    }

    /// Collects a message that spans chunks in `pending`.
    fn gather(&mut self, input: &mut &[u8]) -> Result<Option<Message<'_>>, Error> {
        let prelude = match self.state {
            State::Failed(kind) => return Err(self.fail(kind)),
            State::InBody(prelude) => prelude,
            State::Between | State::Lent | State::InPrelude => {
                self.state = State::InPrelude;
                self.fill(input, PRELUDE_LEN);
                let Some(&prelude) = self.pending.first_chunk() else { return Ok(None) };
                self.judge(&prelude)?
            }
        };
        self.state = State::InBody(prelude);
        self.fill(input, prelude.total_len);
        if self.pending.len() < prelude.total_len {
            return Ok(None);
        }
        let headers_len = prelude.headers_len;
        self.verifier.verify(&self.pending, headers_len).map_err(|kind| self.fail(kind))?;
        self.state = State::Lent;
        Ok(Some(Message { raw: &self.pending, headers_len, offset: self.pending_offset() }))
    }

    /// Moves bytes to `pending` until it holds `len`, or `input` is used up.
    fn fill(&mut self, input: &mut &[u8], len: usize) {
        let taken;
        (taken, *input) = input.split_at(input.len().min(len - self.pending.len()));
        append(&mut self.pending, taken, self.max_frame);
        self.offset += taken.len() as u64;
    }

    #[cold]
    fn fail(&mut self, kind: ErrorKind) -> Error {
        self.offset = self.pending_offset();
        self.pending = Vec::new();
        self.state = State::Failed(kind);
        Error { kind, offset: self.offset }
    }

    fn pending_offset(&self) -> u64 {
        self.offset.saturating_sub(self.pending.len() as u64)
    }
}

impl Default for Parser {
    fn default() -> Self {
        Self::new()
    }
}
