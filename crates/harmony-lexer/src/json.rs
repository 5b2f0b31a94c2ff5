//! Just enough JSON (RFC 8259): checking an object piece by piece, and writing a string.

/// Checks that a text is one JSON object with only whitespace around it.
#[derive(Clone, Debug)]
pub(crate) struct ObjectCheck {
    state: State,
    /// The closing bracket of each open container.
    open: Vec<u8>,
    in_key: bool,
    max_depth: usize,
}

/// Where the next byte falls.
#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Start,
    FirstKey,
    Key,
    Colon,
    FirstElement,
    Value,
    AfterValue,
    String,
    Escape,
    HexDigits(u8),
    Keyword(&'static [u8]),
    Minus,
    Zero,
    Integer,
    Point,
    Fraction,
    E,
    ExponentSign,
    Exponent,
    TooDeep,
}

impl ObjectCheck {
    pub(crate) fn new(max_depth: usize) -> Self {
        Self { state: State::Start, open: Vec::new(), in_key: false, max_depth }
    }

    /// Reads as much of `text` as can continue the object, and returns how many bytes that is.
    pub(crate) fn accept(&mut self, text: &str) -> usize {
        let bytes = text.as_bytes();
        let mut at = 0;
        loop {
            if self.in_string() {
                at += bytes[at..].iter().take_while(|&&byte| !needs_escape(byte)).count();
            }
            match bytes.get(at).and_then(|&byte| self.after(byte)) {
                Some(state) => self.state = state,
                None => return at,
            }
            at += 1;
        }
    }

    pub(crate) fn in_string(&self) -> bool {
        self.state == State::String
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.state == State::AfterValue && self.open.is_empty()
    }

    /// Whether it was the depth, and not the grammar, that stopped [`accept`](Self::accept).
    pub(crate) fn is_too_deep(&self) -> bool {
        self.state == State::TooDeep
    }

    fn after(&mut self, byte: u8) -> Option<State> {
        use State::*;
        Some(match (self.state, byte) {
            (String, b'"') if self.in_key => Colon,
            (String, b'"') => AfterValue,
            (String, b'\\') => Escape,
            (Escape, b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') => String,
            (Escape, b'u') => HexDigits(4),
            (HexDigits(1), _) if byte.is_ascii_hexdigit() => String,
            (HexDigits(left), _) if byte.is_ascii_hexdigit() => HexDigits(left - 1),

            (Keyword(&[last]), _) if byte == last => AfterValue,
            (Keyword([next, rest @ ..]), _) if byte == *next => Keyword(rest),

            (Value | FirstElement | Minus, b'0') => Zero,
            (Value | FirstElement | Minus | Integer, b'0'..=b'9') => Integer,
            (Zero | Integer, b'.') => Point,
            (Point | Fraction, b'0'..=b'9') => Fraction,
            (Zero | Integer | Fraction, b'e' | b'E') => E,
            (E, b'+' | b'-') => ExponentSign,
            (E | ExponentSign | Exponent, b'0'..=b'9') => Exponent,
            (Zero | Integer | Fraction | Exponent | AfterValue, _) => self.after_value(byte)?,

            (Start | FirstKey | Key | Colon | FirstElement | Value, _) if is_space(byte) => {
                self.state
            }
            (FirstKey | Key | FirstElement | Value, b'"') => {
                self.in_key = matches!(self.state, FirstKey | Key);
                String
            }
            (Colon, b':') => Value,
            (FirstKey, b'}') | (FirstElement, b']') => self.after_value(byte)?,
            (Start | FirstElement | Value, b'{') => self.enter(b'}', FirstKey)?,
            (FirstElement | Value, b'[') => self.enter(b']', FirstElement)?,
            (FirstElement | Value, b'-') => Minus,
            (FirstElement | Value, b't') => Keyword(b"rue"),
            (FirstElement | Value, b'f') => Keyword(b"alse"),
            (FirstElement | Value, b'n') => Keyword(b"ull"),
            _ => return None,
        })
    }

    fn after_value(&mut self, byte: u8) -> Option<State> {
        match (self.open.last(), byte) {
            _ if is_space(byte) => Some(State::AfterValue),
            (Some(b'}'), b',') => Some(State::Key),
            (Some(b']'), b',') => Some(State::Value),
            _ => self.open.pop_if(|closer| *closer == byte).map(|_| State::AfterValue),
        }
    }

    fn enter(&mut self, closer: u8, inside: State) -> Option<State> {
        if self.open.len() == self.max_depth {
            self.state = State::TooDeep;
            return None;
        }
        self.open.push(closer);
        Some(inside)
    }
}

/// Writes `text` as the inside of a JSON string, in pieces that are never empty.
pub(crate) fn escape<'a>(mut text: &'a str, mut write: impl FnMut(&'a str)) {
    while let Some(&byte) = text.as_bytes().first() {
        let plain_len = text.bytes().take_while(|&byte| !needs_escape(byte)).count();
        write(match byte {
            b'"' => r#"\""#,
            b'\\' => r"\\",
            ..0x20 => CONTROL_ESCAPES[usize::from(byte)],
            _ => &text[..plain_len],
        });
        text = &text[plain_len.max(1)..];
    }
}

const CONTROL_ESCAPES: [&str; 0x20] = [
    r"\u0000", r"\u0001", r"\u0002", r"\u0003", r"\u0004", r"\u0005", r"\u0006", r"\u0007", r"\b",
    r"\t", r"\n", r"\u000b", r"\f", r"\r", r"\u000e", r"\u000f", r"\u0010", r"\u0011", r"\u0012",
    r"\u0013", r"\u0014", r"\u0015", r"\u0016", r"\u0017", r"\u0018", r"\u0019", r"\u001a",
    r"\u001b", r"\u001c", r"\u001d", r"\u001e", r"\u001f",
];

fn needs_escape(byte: u8) -> bool {
    matches!(byte, b'"' | b'\\' | ..0x20)
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}
