//! Tells whether text that arrives in pieces is one JSON value yet, without keeping it.

/// Follows JSON text piece by piece, in constant space.
///
/// Text nested more than 128 deep is never complete.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    state: State,
    /// One bit for each open container, the innermost lowest.
    objects: u128,
    depth: u8,
    in_key: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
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
}

const WORDS: &[u8] = b"true false null ";

impl Progress {
    /// Takes the next piece, which is UTF-8.
    #[inline]
    pub fn push(&mut self, piece: &[u8]) {
        for &byte in piece {
            if self.state != State::String || matches!(byte, b'"' | b'\\' | ..b' ') {
                self.state = self.step(byte);
            }
        }
    }

    /// Whether the pieces so far are exactly one value.
    pub fn is_complete(&self) -> bool {
        use State::*;
        self.depth == 0 && matches!(self.state, AfterValue | Zero | Integer | Fraction | Exponent)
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

            (Value | ValueOrClose | Key | KeyOrClose | Colon, b' ' | b'\t' | b'\n' | b'\r') => {
                self.state
            }
            (Value | ValueOrClose | Key | KeyOrClose, b'"') => {
                self.in_key = matches!(self.state, Key | KeyOrClose);
                String
            }
            (Colon, b':') => Value,
            (Value | ValueOrClose, b'-') => Minus,
            (Value | ValueOrClose, b't') => Word(1),
            (Value | ValueOrClose, b'f') => Word(6),
            (Value | ValueOrClose, b'n') => Word(12),
            (Value | ValueOrClose, b'{' | b'[') if self.depth < 128 => {
                self.objects = self.objects << 1 | u128::from(byte == b'{');
                self.depth += 1;
                if byte == b'{' { KeyOrClose } else { ValueOrClose }
            }
            _ => Broken,
        }
    }

    fn after_value(&mut self, byte: u8) -> State {
        match (byte, self.objects & 1 == 1) {
            (b' ' | b'\t' | b'\n' | b'\r', _) => State::AfterValue,
            _ if self.depth == 0 => State::Broken,
            (b',', true) => State::Key,
            (b',', false) => State::Value,
            (b'}', true) | (b']', false) => {
                self.objects >>= 1;
                self.depth -= 1;
                State::AfterValue
            }
            _ => State::Broken,
        }
    }
}
