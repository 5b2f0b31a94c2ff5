//! Checks JSON that arrives in pieces, without keeping it.

use crate::grammar::{Kind, Nesting};

/// Follows JSON text piece by piece, and tells whether it is one whole value yet.
#[derive(Clone, Debug)]
pub struct Validator {
    state: State,
    nesting: Nesting,
    in_key: bool,
}

/// Where the next byte falls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    OnlyObject,
    Value,
    ValueOrClose,
    Key,
    KeyOrClose,
    Colon,
    AfterValue,
    String,
    Escape,
    /// The number of hexadecimal digits to come.
    Hex(u8),
    /// The position in [`WORDS`] of the letter to come.
    Word(u8),
    Minus,
    Zero,
    Integer,
    Point,
    Fraction,
    E,
    ExponentSign,
    Exponent,
    Broken,
    TooDeep,
}

const WORDS: &[u8] = b"true false null ";

impl Validator {
    /// Expects any value, with containers nested at most `max_depth` deep.
    pub fn new(max_depth: usize) -> Self {
        Self { state: State::Value, nesting: Nesting::new(max_depth), in_key: false }
    }

    /// Expects an object.
    pub fn object(max_depth: usize) -> Self {
        Self { state: State::OnlyObject, ..Self::new(max_depth) }
    }

    /// Takes the next piece, which is UTF-8, and tells how many of its bytes can continue the value.
    /// If that is not all of them, nothing more ever will.
    #[inline]
    pub fn accept(&mut self, piece: &[u8]) -> usize {
        let breaks = |&byte: &u8| {
            if self.state != State::String || matches!(byte, b'"' | b'\\' | ..b' ') {
                self.state = self.step(byte);
            }
            matches!(self.state, State::Broken | State::TooDeep)
        };
        piece.iter().position(breaks).unwrap_or(piece.len())
    }

    /// Whether the pieces so far are exactly one value.
    pub fn is_complete(&self) -> bool {
        use State::*;
        self.nesting.innermost() == Kind::Null
            && matches!(self.state, AfterValue | Zero | Integer | Fraction | Exponent)
    }

    /// Whether the next byte falls inside a string, and not inside an escape.
    pub fn in_string(&self) -> bool {
        self.state == State::String
    }

    /// Whether it was the depth, and not the grammar, that stopped [`accept`](Self::accept).
    pub fn is_too_deep(&self) -> bool {
        self.state == State::TooDeep
    }

    fn step(&mut self, byte: u8) -> State {
        use State::*;
        match (self.state, byte) {
            (String, b'"') if self.in_key => Colon,
            (String, b'"') => AfterValue,
            (String, b'\\') => Escape,
            (Escape, b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') => String,
            (Escape, b'u') => Hex(4),
            (Hex(1), _) if byte.is_ascii_hexdigit() => String,
            (Hex(left), _) if byte.is_ascii_hexdigit() => Hex(left - 1),
            (Word(at), _) if WORDS[usize::from(at)] == byte => match WORDS[usize::from(at) + 1] {
                b' ' => AfterValue,
                _ => Word(at + 1),
            },

            (Value | ValueOrClose | Minus, b'0') => Zero,
            (Value | ValueOrClose | Minus | Integer, b'0'..=b'9') => Integer,
            (Zero | Integer, b'.') => Point,
            (Point | Fraction, b'0'..=b'9') => Fraction,
            (Zero | Integer | Fraction, b'e' | b'E') => E,
            (E, b'+' | b'-') => ExponentSign,
            (E | ExponentSign | Exponent, b'0'..=b'9') => Exponent,
            (AfterValue | Zero | Integer | Fraction | Exponent, _)
            | (ValueOrClose, b']')
            | (KeyOrClose, b'}') => self.after_value(byte),

            (
                OnlyObject | Value | ValueOrClose | Key | KeyOrClose | Colon,
                b' ' | b'\t' | b'\n' | b'\r',
            ) => self.state,
            (Value | ValueOrClose | Key | KeyOrClose, b'"') => {
                self.in_key = matches!(self.state, Key | KeyOrClose);
                String
            }
            (Colon, b':') => Value,
            (Value | ValueOrClose, b'-') => Minus,
            (Value | ValueOrClose, b't') => Word(1),
            (Value | ValueOrClose, b'f') => Word(6),
            (Value | ValueOrClose, b'n') => Word(12),
            (Value | ValueOrClose | OnlyObject, b'{') if self.nesting.open(Kind::Object) => {
                KeyOrClose
            }
            (Value | ValueOrClose, b'[') if self.nesting.open(Kind::Array) => ValueOrClose,
            (Value | ValueOrClose, b'{' | b'[') | (OnlyObject, b'{') | (TooDeep, _) => TooDeep,
            _ => Broken,
        }
    }

    fn after_value(&mut self, byte: u8) -> State {
        match (byte, self.nesting.innermost()) {
            (b' ' | b'\t' | b'\n' | b'\r', _) => State::AfterValue,
            (b',', Kind::Object) => State::Key,
            (b',', Kind::Array) => State::Value,
            (b'}', Kind::Object) | (b']', Kind::Array) => {
                self.nesting.close();
                State::AfterValue
            }
            _ => State::Broken,
        }
    }
}
