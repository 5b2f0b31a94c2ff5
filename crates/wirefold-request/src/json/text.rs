use std::borrow::Cow;
use std::char::REPLACEMENT_CHARACTER;
use std::iter;

/// What lies between the quotes of a valid JSON string, with its escapes intact.
#[derive(Clone, Copy, Default)]
pub(crate) struct Text<'a> {
    pub(super) raw: &'a str,
    /// Known to have no escapes.
    pub(super) plain: bool,
}

impl<'a> Text<'a> {
    pub(crate) fn raw(self) -> &'a str {
        self.raw
    }

    pub(crate) fn is_empty(self) -> bool {
        self.raw.is_empty()
    }

    /// The text that is meant, with U+FFFD for half a surrogate pair.
    pub(crate) fn decode(self) -> Cow<'a, str> {
        self.head(usize::MAX)
    }

    /// At least the first `len` bytes of [`Self::decode`], and all of it if that needs no copy.
    pub(crate) fn head(self, len: usize) -> Cow<'a, str> {
        if self.plain {
            return Cow::Borrowed(self.raw);
        }
        let mut head = String::new();
        for (run, escaped) in self.pieces() {
            head += &run[..run.ceil_char_boundary(len - head.len())];
            if head.len() < len {
                head.extend(escaped);
            }
            if head.len() >= len {
                break;
            }
        }
        Cow::Owned(head)
    }

    /// Each run without escapes, and the escaped character that ends it.
    pub(crate) fn pieces(mut self) -> impl Iterator<Item = (&'a str, Option<char>)> {
        iter::from_fn(move || self.next_piece())
    }

    /// Splits after the first comma, escaped or not.
    pub(crate) fn split_after_comma(self) -> Option<(Self, Self)> {
        let mut rest = self;
        let at = loop {
            let start = self.raw.len() - rest.raw.len();
            let (run, escaped) = rest.next_piece()?;
            match run.find(',') {
                Some(comma) => break start + comma + 1,
                None if escaped == Some(',') => break self.raw.len() - rest.raw.len(),
                None => {}
            }
        };
        let (before, after) = self.raw.split_at(at);
        Some((Self { raw: before, ..self }, Self { raw: after, ..self }))
    }

    fn next_piece(&mut self) -> Option<(&'a str, Option<char>)> {
        if self.raw.is_empty() {
            return None;
        }
        let backslash = if self.plain { None } else { memchr::memchr(b'\\', self.raw.as_bytes()) };
        let (run, rest) = self.raw.split_at(backslash.unwrap_or(self.raw.len()));
        let (escaped, len) = unescape(rest).unzip();
        self.raw = &rest[len.unwrap_or(rest.len())..];
        Some((run, escaped))
    }
}

/// The character that the escape at the start of `raw` stands for, and the escape's length.
fn unescape(raw: &str) -> Option<(char, usize)> {
    let character = match *raw.as_bytes().get(1)? {
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'u' => {
            let unit = |at| u16::from_str_radix(raw.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
            return Some(match char::decode_utf16([0, 6].into_iter().map_while(unit)).next()? {
                Ok(character) => (character, 6 * character.len_utf16()),
                Err(_) => (REPLACEMENT_CHARACTER, 6),
            });
        }
        itself => itself.into(),
    };
    Some((character, 2))
}
