//! Appends JSON to a buffer.

use std::iter;

use crate::scan;

/// Something that text can be appended to.
pub trait Buffer {
    /// Appends `text`.
    fn put(&mut self, text: &str);
}

impl Buffer for String {
    #[inline]
    fn put(&mut self, text: &str) {
        self.push_str(text);
    }
}

impl Buffer for Vec<u8> {
    #[inline]
    fn put(&mut self, text: &str) {
        self.extend_from_slice(text.as_bytes());
    }
}

/// Appends one value to a buffer, and puts in its commas.
///
/// ```
/// let mut out = String::new();
/// json_shape::Writer::new(&mut out).object(|call| {
///     call.key("name").string("say \"hi\"");
///     call.key("at").array(|at| _ = at.raw("1.50").raw("null"));
/// });
/// assert_eq!(out, r#"{"name":"say \"hi\"","at":[1.50,null]}"#);
/// ```
#[derive(Debug)]
pub struct Writer<'a, B> {
    out: &'a mut B,
    needs_comma: bool,
}

impl<'a, B: Buffer> Writer<'a, B> {
    /// A writer that appends to whatever `out` holds.
    #[inline]
    pub fn new(out: &'a mut B) -> Self {
        Self { out, needs_comma: false }
    }

    /// An object, whose members are each a [`key`](Self::key) and then a value.
    #[inline]
    pub fn object(&mut self, members: impl FnOnce(&mut Self)) -> &mut Self {
        self.enclose(["{", "}"], members)
    }

    /// An array.
    #[inline]
    pub fn array(&mut self, items: impl FnOnce(&mut Self)) -> &mut Self {
        self.enclose(["[", "]"], items)
    }

    /// The name of the next value.
    #[inline]
    pub fn key(&mut self, name: &str) -> &mut Self {
        self.string(name).out.put(":");
        self.needs_comma = false;
        self
    }

    /// As [`key`](Self::key), for a name that needs no escape.
    #[inline(always)]
    pub fn plain_key(&mut self, name: &str) -> &mut Self {
        if self.needs_comma {
            self.out.put(",\"")
        } else {
            self.out.put("\"")
        }
        self.out.put(name);
        self.out.put("\":");
        self.needs_comma = false;
        self
    }

    /// A string that is escaped already.
    #[inline(always)]
    pub fn escaped(&mut self, text: &str) -> &mut Self {
        self.raw("\"").out.put(text);
        self.out.put("\"");
        self
    }

    /// A string.
    #[inline]
    pub fn string(&mut self, text: &str) -> &mut Self {
        self.enclose(["\"", "\""], |this| {
            // Most escapes have two bytes, and a known length is copied without a call.
            for piece in escape(text) {
                if piece.len() == 2 { this.out.put(&piece[..2]) } else { this.out.put(piece) }
            }
        })
    }

    /// A string made of pieces that are escaped already.
    #[inline]
    pub fn escaped_string<'p>(&mut self, pieces: impl IntoIterator<Item = &'p str>) -> &mut Self {
        self.enclose(["\"", "\""], |this| pieces.into_iter().for_each(|piece| this.out.put(piece)))
    }

    /// A value that is JSON already.
    #[inline]
    pub fn raw(&mut self, json: &str) -> &mut Self {
        if std::mem::replace(&mut self.needs_comma, true) {
            self.out.put(",");
        }
        self.out.put(json);
        self
    }

    #[inline(always)]
    fn enclose(&mut self, [open, close]: [&str; 2], inside: impl FnOnce(&mut Self)) -> &mut Self {
        self.raw(open).needs_comma = false;
        inside(self);
        self.out.put(close);
        self.needs_comma = true;
        self
    }
}

/// `text` as a JSON string.
pub fn quoted(text: &str) -> String {
    let mut json = String::with_capacity(text.len() + 2);
    Writer::new(&mut json).string(text);
    json
}

/// `text` as the inside of a JSON string, in pieces that are never empty.
#[inline]
pub fn escape(mut text: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(
        #[inline(always)]
        move || {
            let (piece, len) = match *text.as_bytes().first()? {
                b'"' => (r#"\""#, 1),
                b'\\' => (r"\\", 1),
                control @ ..b' ' => (CONTROL_ESCAPES[usize::from(control)], 1),
                _ => {
                    let len = scan::plain_len(text.as_bytes());
                    (&text[..len], len)
                }
            };
            text = &text[len..];
            Some(piece)
        },
    )
}

const CONTROL_ESCAPES: [&str; 0x20] = [
    r"\u0000", r"\u0001", r"\u0002", r"\u0003", r"\u0004", r"\u0005", r"\u0006", r"\u0007", r"\b",
    r"\t", r"\n", r"\u000b", r"\f", r"\r", r"\u000e", r"\u000f", r"\u0010", r"\u0011", r"\u0012",
    r"\u0013", r"\u0014", r"\u0015", r"\u0016", r"\u0017", r"\u0018", r"\u0019", r"\u001a",
    r"\u001b", r"\u001c", r"\u001d", r"\u001e", r"\u001f",
];
