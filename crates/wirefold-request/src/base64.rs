//! Base64: telling whether a payload is valid, and making it canonical.

use std::fmt;

use crate::text::Text;

/// Which spellings of base64 are valid.
#[derive(Clone, Copy, Default, Eq, PartialEq)]
pub(crate) enum Form {
    /// The standard alphabet, padded.
    #[default]
    Canonical,
    /// Also URL-safe digits and no padding, as in the JSON form of any Protocol Buffers message.
    Protobuf,
}

/// The sizes of valid base64.
#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub(crate) text: usize,
    padding: usize,
    form: Form,
}

/// Why a payload cannot be read. It prints as the actual and allowed values, and what to do.
#[derive(Clone, Copy)]
pub(crate) enum Flaw {
    Empty,
    Character { found: char, at: usize },
    Padding,
    Length(usize),
    StrayHeader,
    NotBase64Url,
}

impl Size {
    pub(crate) fn decoded(self) -> usize {
        let digits = self.text - self.padding;
        digits - digits.div_ceil(4)
    }

    fn add(&mut self, run: &str) -> Result<(), Flaw> {
        // The vector check takes whole groups and allows padding, so it gets only the safe bulk.
        let bulk = &run.as_bytes()[..run.len() / 4 * 4];
        let bulk = if bulk.ends_with(b"=") { &bulk[..bulk.len() - 4] } else { bulk };
        let is_valid = base64_simd::STANDARD.check(bulk).is_ok()
            || self.form == Form::Protobuf && base64_simd::URL_SAFE.check(bulk).is_ok();
        let is_digits = is_valid && self.padding == 0 && !bulk.ends_with(b"=");
        let checked = if is_digits { bulk.len() } else { 0 };
        self.text += checked;
        run[checked..].chars().try_for_each(|character| self.add_char(character))
    }

    fn add_char(&mut self, found: char) -> Result<(), Flaw> {
        let is_digit = u8::try_from(found).is_ok_and(is_standard_digit)
            || self.form == Form::Protobuf && matches!(found, '-' | '_');
        match found {
            _ if is_digit && self.padding == 0 => {}
            '=' if self.padding < 2 => self.padding += 1,
            _ if is_digit || found == '=' => return Err(Flaw::Padding),
            _ => return Err(Flaw::Character { found, at: self.text }),
        }
        self.text += 1;
        Ok(())
    }

    fn finish(self) -> Result<Self, Flaw> {
        match self.text {
            0 => Err(Flaw::Empty),
            len if self.form == Form::Protobuf && self.padding == 0 && len % 4 != 1 => Ok(self),
            len if len % 4 != 0 => Err(Flaw::Length(len)),
            _ => Ok(self),
        }
    }
}

/// Checks a payload where it lies, reading through any JSON escapes.
pub(crate) fn measure(payload: Text<'_>, form: Form) -> Result<Size, Flaw> {
    let mut size = Size { form, ..Size::default() };
    for part in payload.parts() {
        let written = part.raw().as_bytes();
        if part.may_have_escapes && size.padding == 0 && is_digits_and_escaped_slashes(written) {
            size.text += written.len() - memchr::memchr_iter(b'\\', written).count();
        } else {
            size.add(&part.decode())?;
        }
    }
    size.finish()
}

/// PHP and others write every `/` as `\/`, and such text can be judged without decoding it. With no
/// branch and no early exit, this compiles to vector code.
fn is_digits_and_escaped_slashes(written: &[u8]) -> bool {
    let Some((&last, before)) = written.split_last() else { return true };
    before.iter().zip(&written[1..]).fold(is_standard_digit(last), |so_far, (&byte, &next)| {
        so_far & (is_standard_digit(byte) | (byte == b'\\') & (next == b'/'))
    })
}

fn is_standard_digit(byte: u8) -> bool {
    // `/` comes just before `0`, and one bit tells a capital from a small letter.
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'/') < 11) | (byte == b'+')
}

/// Drops whitespace, leaves the URL-safe alphabet and pads, if that gives canonical base64.
pub(crate) fn tidy(payload: &str) -> Option<String> {
    let standard = |character| match character {
        '-' => '+',
        '_' => '/',
        other => other,
    };
    let mut tidied = String::with_capacity(payload.len() + 2);
    tidied.extend(payload.chars().filter(|c| !c.is_ascii_whitespace()).map(standard));
    while !tidied.len().is_multiple_of(4) {
        tidied.push('=');
    }
    let mut size = Size::default();
    size.add(&tidied).and_then(|()| size.finish()).is_ok().then_some(tidied)
}

/// Decodes either alphabet, padded or not, onto the end of `bytes`. A failure adds nothing.
pub(crate) fn decode(payload: &str, bytes: &mut Vec<u8>) -> Option<()> {
    let digits = payload.trim_end_matches('=');
    let decoded = base64_simd::STANDARD_NO_PAD.decode_append(digits, bytes);
    decoded.or_else(|_| base64_simd::URL_SAFE_NO_PAD.decode_append(digits, bytes)).ok()
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Empty => write!(f, "the payload is empty; send the file's bytes as base64"),
            Self::Character { found, at } => {
                let (what, remedy) = match found {
                    _ if found.is_ascii_whitespace() => ("whitespace", "remove it"),
                    '-' | '_' => ("a URL-safe digit", "use the standard alphabet"),
                    _ => ("a character outside base64", "encode the file again"),
                };
                write!(f, "the payload has {what} at offset {at}, ")?;
                write!(f, "where only A-Z, a-z, 0-9, + and / are allowed; {remedy}")
            }
            Self::Padding => f.write_str(
                "the payload has misplaced padding, where at most two = are allowed and only at \
                 the end; encode the file again, in one piece",
            ),
            Self::Length(len) => write!(
                f,
                "the payload has {len} characters, which must be a multiple of 4; \
                 pad it with =, and see that it was not cut off"
            ),
            Self::StrayHeader => f.write_str(
                "the payload starts with a data: header, where only base64 is allowed; remove it",
            ),
            Self::NotBase64Url => f.write_str(
                "the data: URL has no \";base64,\" before its payload; write data:TYPE;base64,DATA",
            ),
        }
    }
}
