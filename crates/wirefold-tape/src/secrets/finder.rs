//! Finds secrets in bytes, however they are escaped or encoded.

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;

use base64_simd::{STANDARD, URL_SAFE};
use memchr::memmem;

use super::escapes;
use super::values::{Secrets, may_be_a_word};

/// How much is searched at a time, since undoing escapes copies it.
const WINDOW: usize = 64 << 10;
/// How many times over a secret may be escaped, as in a URL in JSON in a JSON string.
const MAX_LAYERS: usize = 3;
/// How many bytes all those layers are taken to spend on one character, at the most.
const MAX_GROWTH: usize = 16;
/// Anything shorter stands in every text.
const SHORTEST_WORD: usize = 3;

pub struct Finder {
    spellings: BTreeSet<Spelling>,
    reach: usize,
}

/// One way to write a secret.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Spelling {
    text: String,
    cover: &'static [u8],
    /// Whether it counts only where it stands alone.
    is_word: bool,
}

pub struct Found {
    pub place: Range<usize>,
    /// What to repeat over it, so that its encoding stays valid.
    pub cover: &'static [u8],
}

impl Finder {
    /// Passes over the secrets that may be words.
    pub fn new(secrets: &Secrets) -> Self {
        Self::of(secrets.all().iter().filter(|secret| !may_be_a_word(secret)))
    }

    pub fn with_words(secrets: &Secrets) -> Self {
        Self::of(secrets.all().iter().filter(|secret| secret.len() >= SHORTEST_WORD))
    }

    fn of<'a>(secrets: impl Iterator<Item = &'a String>) -> Self {
        let spellings: BTreeSet<_> = secrets.flat_map(|secret| spellings(secret)).collect();
        let longest = spellings.iter().map(|spelling| spelling.text.len()).max();
        Self { spellings, reach: longest.unwrap_or(0) * MAX_GROWTH }
    }

    pub fn is_idle(&self) -> bool {
        self.spellings.is_empty()
    }

    /// The most bytes that one secret can take.
    pub fn reach(&self) -> usize {
        self.reach
    }

    /// Each place where a secret stands. Places may overlap, and come in no order.
    pub fn find(&self, bytes: &[u8]) -> impl Iterator<Item = Found> {
        self.windows(bytes.len()).flat_map(|window| self.find_in(bytes, window))
    }

    /// Overwrites each secret in place, so that offsets and lengths hold. True if there was one.
    pub fn mask(&self, bytes: &mut [u8]) -> bool {
        let mut masked = false;
        for window in self.windows(bytes.len()) {
            // All are found before any is overwritten, since one may contain another.
            for Found { place, cover } in self.find_in(bytes, window) {
                bytes[place]
                    .iter_mut()
                    .zip(cover.iter().cycle())
                    .for_each(|(old, new)| *old = *new);
                masked = true;
            }
        }
        masked
    }

    /// Whether a secret is in what `write` writes, of which only a window is held.
    pub fn is_in_output(&self, write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>) -> bool {
        let mut search = Search { finder: self, held: Vec::new() };
        !self.is_idle() && write(&mut search).and_then(|()| io::Write::flush(&mut search)).is_err()
    }

    fn windows(&self, length: usize) -> impl Iterator<Item = Range<usize>> {
        let step = WINDOW.max(self.reach);
        let starts = (0..if self.is_idle() { 0 } else { length }).step_by(step);
        starts.map(move |start| start..length.min(start + step + self.reach))
    }

    fn find_in(&self, bytes: &[u8], window: Range<usize>) -> Vec<Found> {
        let found = self.find_under(&bytes[window.clone()], MAX_LAYERS).into_iter();
        let in_bytes = |(place, spelling): (Range<usize>, &Spelling)| Found {
            cover: if place.len() == spelling.text.len() { spelling.cover } else { b"*" },
            place: window.start + place.start..window.start + place.end,
        };
        found.map(in_bytes).collect()
    }

    fn find_under(&self, bytes: &[u8], layers: usize) -> Vec<(Range<usize>, &Spelling)> {
        let mut found = Vec::new();
        if layers > 0
            && let Some(plain) = escapes::undo(bytes)
        {
            found = self.find_under(&plain, layers - 1);
            let ends = found.iter_mut().flat_map(|(place, _)| [&mut place.start, &mut place.end]);
            escapes::trace_back(bytes, ends.collect());
        }
        for spelling in &self.spellings {
            let starts = memmem::find_iter(bytes, &spelling.text);
            let places = starts.map(|at| at..at + spelling.text.len());
            let real = places.filter(|place| !spelling.is_word || stands_alone(bytes, place));
            found.extend(real.map(|place| (place, spelling)));
        }
        found
    }
}

/// A writer that fails at a secret.
struct Search<'a> {
    finder: &'a Finder,
    held: Vec<u8>,
}

impl io::Write for Search<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(WINDOW);
        self.held.extend_from_slice(&bytes[..taken]);
        if self.held.len() > WINDOW + 2 * self.finder.reach {
            self.flush()?;
            self.held.drain(..self.held.len() - self.finder.reach);
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.finder.find(&self.held).next().map_or(Ok(()), |_| Err(io::ErrorKind::Other.into()))
    }
}

/// Whether it is neither part of a longer word nor, in JSON, a member's name or a literal.
fn stands_alone(bytes: &[u8], place: &Range<usize>) -> bool {
    let (before, after) = (&bytes[..place.start], &bytes[place.end..]);
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    !before.last().is_some_and(is_letter)
        && !after.first().is_some_and(is_letter)
        && !after.starts_with(b"\":")
        && !before.trim_ascii_end().ends_with(b"\":")
}

fn spellings(secret: &str) -> Vec<Spelling> {
    let is_word = may_be_a_word(secret);
    let spelling = |text, cover| Spelling { text, cover, is_word };
    // `escapes` undoes only what stands for visible ASCII, so these spell out the rest.
    let quoted = serde_json::Value::from(secret).to_string();
    let json = quoted[1..quoted.len() - 1].to_owned();
    let ascii = json.encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    });
    let plain = [ascii.collect(), json, secret.replace(' ', "+"), secret.to_owned()];
    let mut all = Vec::from(plain.map(|text| spelling(text, b"*")));
    if is_word {
        return all;
    }
    let hex: String = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
    all.extend([spelling(hex.to_ascii_uppercase(), b"2A"), spelling(hex, b"2a")]);
    // Inside longer base64, a secret may start anywhere in a group of three bytes. Only its whole
    // groups are spelled the same whatever stands around them.
    for skipped in 0..3 {
        let groups = secret.as_bytes()[skipped..].as_chunks::<3>().0.as_flattened();
        let texts = [STANDARD, URL_SAFE].map(|alphabet| alphabet.encode_to_string(groups));
        all.extend(texts.map(|text| spelling(text, b"Kioq")));
    }
    all
}
