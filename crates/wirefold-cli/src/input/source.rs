//! One layer of a file's bytes, with look-ahead that waits for no more than it needs.

use std::cell::{Cell, OnceCell};
use std::fmt::Display;
use std::io::{self, BufRead, ErrorKind, Read};
use std::rc::Rc;

use wirefold::TruncationKind;

const CAPACITY: usize = 64 << 10;

/// Reading never fails: a failure ends the bytes and is kept as the file's [`Fault`]. So every
/// layer above still hands on all that it has.
pub struct Source {
    /// `None` once it has ended.
    reader: Option<Box<dyn Read>>,
    buffer: Box<[u8]>,
    start: usize,
    end: usize,
    skipped: Position,
    is_unpacked: bool,
    file: Rc<Shared>,
}

/// A place in a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    pub offset: u64,
    pub line: u64,
}

/// Why a file's bytes ended early.
pub struct Fault {
    pub kind: TruncationKind,
    pub reason: String,
}

/// What the layers of one file have in common.
struct Shared {
    /// The first, which causes any others.
    fault: OnceCell<Fault>,
    unpacked: Cell<u64>,
    max_unpacked: u64,
}

impl Position {
    pub const START: Self = Self { offset: 0, line: 1 };

    pub fn advance(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.line += memchr::memchr_iter(b'\n', bytes).count() as u64;
    }
}

impl Source {
    pub fn new(reader: Box<dyn Read>, max_unpacked: u64) -> Self {
        let file = Shared { fault: OnceCell::new(), unpacked: Cell::new(0), max_unpacked };
        Self::layer(reader, Rc::new(file))
    }

    /// The layer inside this one.
    pub fn decode<R: Read + 'static>(self, decoder: impl FnOnce(Self) -> R) -> Self {
        let file = Rc::clone(&self.file);
        Self::layer(Box::new(decoder(self)), file)
    }

    /// The layer inside this one, whose bytes count against the limit.
    pub fn decompress<R: Read + 'static>(self, decoder: impl FnOnce(Self) -> R) -> Self {
        Self { is_unpacked: true, ..self.decode(decoder) }
    }

    /// The byte `index` places ahead, which must be near.
    pub fn peek(&mut self, index: usize) -> Option<u8> {
        while self.end - self.start <= index && self.read_more() {}
        self.buffer[self.start..self.end].get(index).copied()
    }

    /// Stops waiting at the first byte that differs.
    pub fn starts_with(&mut self, prefix: &[u8]) -> bool {
        prefix.iter().enumerate().all(|(index, &byte)| self.peek(index) == Some(byte))
    }

    /// Skips `prefix` if it comes next.
    pub fn skip_prefix(&mut self, prefix: &[u8]) -> bool {
        self.starts_with(prefix).then(|| self.skip(prefix.len())).is_some()
    }

    pub fn skip_blanks(&mut self) {
        while self.peek(0).is_some_and(|byte| byte.is_ascii_whitespace()) {
            let available = self.available();
            let len = available.len() - available.trim_ascii_start().len();
            self.skip(len);
        }
    }

    /// Skips a line and gives it, with its line break unless the bytes or `max` come first.
    pub fn skip_line(&mut self, max: u64) -> Vec<u8> {
        let mut line = Vec::new();
        let _ = self.take(max).read_until(b'\n', &mut line);
        self.skipped.advance(&line);
        line
    }

    /// Where the skipping has led.
    pub fn skipped(&self) -> Position {
        self.skipped
    }

    /// Takes what is at hand, waiting only if that is nothing. It is empty at the end.
    pub fn take_available(&mut self) -> &[u8] {
        self.peek(0);
        let start = std::mem::replace(&mut self.start, self.end);
        &self.buffer[start..self.end]
    }

    /// Puts back what was read.
    pub fn unread(&mut self, mut bytes: Vec<u8>) {
        bytes.extend_from_slice(self.available());
        (self.start, self.end) = (0, bytes.len());
        bytes.resize(bytes.len().max(CAPACITY), 0);
        self.buffer = bytes.into();
    }

    /// Whether a read has come up against the end.
    pub fn has_ended(&self) -> bool {
        self.reader.is_none() && self.available().is_empty()
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.file.fault.get()
    }

    fn layer(reader: Box<dyn Read>, file: Rc<Shared>) -> Self {
        let (reader, buffer, skipped) = (Some(reader), vec![0; CAPACITY].into(), Position::START);
        Self { reader, buffer, start: 0, end: 0, skipped, is_unpacked: false, file }
    }

    fn available(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    fn skip(&mut self, len: usize) {
        self.skipped.advance(&self.buffer[self.start..self.start + len]);
        self.start += len;
    }

    /// Tells whether there may be more yet.
    fn read_more(&mut self) -> bool {
        let Some(reader) = &mut self.reader else { return false };
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        match reader.read(&mut self.buffer[self.end..]) {
            Ok(0) => self.reader = None,
            Ok(len) if self.is_unpacked => self.end += self.admit(len),
            Ok(len) => self.end += len,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                self.fail(TruncationKind::Corrupt, error.to_string());
            }
            Err(error) => self.fail(TruncationKind::Cut, error.to_string()),
        }
        true
    }

    /// How many of `len` unpacked bytes fit under the limit.
    fn admit(&mut self, len: usize) -> usize {
        let (unpacked, max) = (self.file.unpacked.get(), self.file.max_unpacked);
        let admitted = (len as u64).min(max - unpacked);
        self.file.unpacked.set(unpacked + admitted);
        if admitted < len as u64 {
            let reason = format!("the decompression limit of {max} bytes was passed");
            self.fail(TruncationKind::Limit, reason);
        }
        admitted as usize
    }

    fn fail(&mut self, kind: TruncationKind, reason: String) {
        self.file.fault.get_or_init(|| Fault { kind, reason });
        self.reader = None;
    }
}

impl Read for Source {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if out.is_empty() {
            return Ok(0);
        }
        let len = self.fill_buf()?.read(out)?;
        self.consume(len);
        Ok(len)
    }
}

impl BufRead for Source {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.peek(0);
        Ok(self.available())
    }

    fn consume(&mut self, len: usize) {
        self.start += len;
    }
}

/// The error for an encoding that stops short.
pub fn cut(encoding: &str) -> io::Error {
    io::Error::new(ErrorKind::UnexpectedEof, format!("the {encoding} data is cut off"))
}

/// The error for an encoding that is damaged.
pub fn corrupt(encoding: &str, how: impl Display) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("the {encoding} data {how}"))
}
