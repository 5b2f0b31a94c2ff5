use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::Value;
use crate::{Error, ErrorKind};

const MAX_DEPTH: usize = 128;

/// Valid JSON, and a node for each key and value in the order they are written.
pub(crate) struct Document<'a> {
    pub(super) text: &'a str,
    pub(super) nodes: Vec<Node>,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) start: u32,
    pub(super) end: u32,
    /// The first node that is not inside this one.
    pub(super) next: u32,
    pub(super) parent: u32,
    /// The place among the parent's items or members.
    pub(super) ordinal: u32,
    /// A string with no escapes.
    pub(super) plain: bool,
}

impl<'a> Document<'a> {
    pub(crate) fn parse(request: &'a [u8]) -> Result<Self, Error> {
        if u32::try_from(request.len()).is_err() {
            return Err(Error::new(ErrorKind::TooLarge, "the request is 4 GiB or more"));
        }
        let text = Self::utf8(request)?;
        let mut indexer = Indexer { text, at: 0, nodes: Vec::new() };
        match indexer.value(0, 0, 0) {
            Ok(()) if indexer.peek().is_none() => Ok(Self { text, nodes: indexer.nodes }),
            Err(Stop::TooDeep) => {
                let message = format!("the JSON nests more than {MAX_DEPTH} deep");
                Err(Error::new(ErrorKind::TooDeep, message).at(request, indexer.at))
            }
            Ok(()) | Err(Stop::Malformed) => Err(explain(text)),
        }
    }

    pub(crate) fn utf8(request: &[u8]) -> Result<&str, Error> {
        simdutf8::compat::from_utf8(request).map_err(|error| {
            Error::new(ErrorKind::Malformed, "malformed JSON: invalid UTF-8")
                .at(request, error.valid_up_to())
        })
    }

    pub(crate) fn text(&self) -> &'a str {
        self.text
    }

    pub(crate) fn root(&self) -> Value<'_> {
        Value { document: self, index: 0 }
    }
}

enum Stop {
    Malformed,
    TooDeep,
}

/// The text is under 4 GiB, so every offset and count fits a `u32`.
struct Indexer<'a> {
    text: &'a str,
    at: usize,
    nodes: Vec<Node>,
}

impl Indexer<'_> {
    fn value(&mut self, parent: u32, ordinal: u32, depth: usize) -> Result<(), Stop> {
        let first = self.peek().ok_or(Stop::Malformed)?;
        let index = self.nodes.len();
        let start = self.at as u32;
        self.nodes.push(Node { start, end: 0, next: 0, parent, ordinal, plain: false });
        match first {
            b'{' | b'[' if depth == MAX_DEPTH => return Err(Stop::TooDeep),
            b'{' => self.children(index as u32, b'}', depth + 1)?,
            b'[' => self.children(index as u32, b']', depth + 1)?,
            b'"' => self.nodes[index].plain = self.string()?,
            _ => self.number_or_word()?,
        }
        self.nodes[index].end = self.at as u32;
        self.nodes[index].next = self.nodes.len() as u32;
        Ok(())
    }

    fn children(&mut self, parent: u32, closer: u8, depth: usize) -> Result<(), Stop> {
        self.at += 1;
        let mut ordinal = 0;
        while self.peek() != Some(closer) {
            if ordinal > 0 {
                self.expect(b',')?;
            }
            if closer == b'}' {
                if self.peek() != Some(b'"') {
                    return Err(Stop::Malformed);
                }
                self.value(parent, ordinal, depth)?;
                self.expect(b':')?;
            }
            self.value(parent, ordinal, depth)?;
            ordinal += 1;
        }
        self.expect(closer)
    }

    /// Steps over a string and says whether it has no escapes. Nearly all of a large request is
    /// strings, and serde_json takes several times as many instructions to skip them.
    fn string(&mut self) -> Result<bool, Stop> {
        let rest = &self.text.as_bytes()[self.at + 1..];
        let (mut len, mut plain) = (0, true);
        loop {
            len += memchr::memchr2(b'"', b'\\', &rest[len..]).ok_or(Stop::Malformed)?;
            len += match rest[len..] {
                [b'"', ..] => break,
                [_, b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [_, b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => 6,
                _ => return Err(Stop::Malformed),
            };
            plain = false;
        }
        // A minimum compiles to vector code, where a search for a control character would not.
        if rest[..len].iter().fold(u8::MAX, |least, &byte| least.min(byte)) < b' ' {
            return Err(Stop::Malformed);
        }
        self.at += len + 2;
        Ok(plain)
    }

    fn number_or_word(&mut self) -> Result<(), Stop> {
        let mut reader = serde_json::Deserializer::from_str(&self.text[self.at..]);
        self.at += <&RawValue>::deserialize(&mut reader).map_err(|_| Stop::Malformed)?.get().len();
        Ok(())
    }

    fn expect(&mut self, byte: u8) -> Result<(), Stop> {
        if self.peek() != Some(byte) {
            return Err(Stop::Malformed);
        }
        self.at += 1;
        Ok(())
    }

    /// The next byte that is not whitespace.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }
}

/// Lets serde_json say what is wrong with `text`, and where.
fn explain(text: &str) -> Error {
    let Err(error) = serde_json::from_str::<IgnoredAny>(text) else {
        return Error::new(ErrorKind::Malformed, "malformed JSON");
    };
    let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let wording = error.to_string();
    let cause =
        if error.is_syntax() && before.trim_end().ends_with(',') && after.starts_with([']', '}']) {
            // While it is only skipping values, serde_json has no name for this one.
            "trailing comma"
        } else {
            wording.split(" at line ").next().unwrap_or_default()
        };
    Error::new(ErrorKind::Malformed, format!("malformed JSON: {cause}"))
        .at(text.as_bytes(), before.len())
}
