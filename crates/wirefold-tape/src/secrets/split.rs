//! Masks secrets that are split between the frames of a stream.
//!
//! No dialect is consulted. The strings that frames give under one name are joined and searched:
//! once all together, and once apart for each `index`, since choices and calls can take turns.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::finder::{Finder, Found};

/// How much text is joined before it is searched.
const BATCH: usize = 8 << 10;
/// More texts than a stream has under way at once.
const MAX_TEXTS: usize = 256;

#[derive(Default)]
struct Joined {
    text: Vec<u8>,
    /// Where in the body each of its bytes is.
    origins: Vec<usize>,
}

/// True if there was a secret.
pub fn mask(
    body: &mut [u8],
    payloads: impl Iterator<Item = Range<usize>>,
    finder: &Finder,
) -> bool {
    let mut texts = HashMap::<u64, Joined>::new();
    let mut masked = false;
    for payload in payloads {
        let mut indexes = DefaultHasher::new();
        let mut members = Members { rest: payload.clone(), name: 0..0 };
        let mut has_strings = false;
        while let Some((name, value)) = members.next(body) {
            has_strings = true;
            if value.is_none() && body[name.clone()].ends_with(b"ndex") {
                let after = &body[name.end + 1..payload.end];
                let number = after.iter().take_while(|byte| b": 0123456789".contains(byte));
                number.for_each(|byte| indexes.write_u8(*byte));
            }
        }
        let mut members = Members { rest: payload.clone(), name: 0..0 };
        let mut bare = (!has_strings).then(|| (0..0, Some(bare_text(body, payload))));
        while let Some((name, value)) = bare.take().or_else(|| members.next(body)) {
            let Some(value) = value else { continue };
            for mut id in [DefaultHasher::new(), indexes.clone()] {
                body[name.clone()].hash(&mut id);
                if texts.len() > MAX_TEXTS {
                    texts.drain().for_each(|(_, mut text)| masked |= text.search(body, finder));
                }
                masked |= texts.entry(id.finish()).or_default().add(body, value.clone(), finder);
                if indexes.finish() == DefaultHasher::new().finish() {
                    break;
                }
            }
        }
    }
    texts.into_values().for_each(|mut text| masked |= text.search(body, finder));
    masked
}

impl Joined {
    fn add(&mut self, body: &mut [u8], piece: Range<usize>, finder: &Finder) -> bool {
        let mut masked = false;
        for start in piece.clone().step_by(BATCH) {
            let part = start..piece.end.min(start + BATCH);
            self.text.extend_from_slice(&body[part.clone()]);
            self.origins.extend(part);
            if self.text.len() > BATCH + 2 * finder.reach() {
                masked |= self.search(body, finder);
                let done = self.text.len() - finder.reach();
                self.text.drain(..done);
                self.origins.drain(..done);
            }
        }
        masked
    }

    fn search(&mut self, body: &mut [u8], finder: &Finder) -> bool {
        let mut masked = false;
        for Found { place, cover } in finder.find(&self.text) {
            self.origins[place]
                .iter()
                .zip(cover.iter().cycle())
                .for_each(|(&at, &new)| body[at] = new);
            masked = true;
        }
        masked
    }
}

/// Reads the strings of a frame. It holds only offsets, so that the body may change meanwhile.
struct Members {
    rest: Range<usize>,
    name: Range<usize>,
}

impl Members {
    /// The last name, and the next string unless that is the name itself.
    fn next(&mut self, body: &[u8]) -> Option<(Range<usize>, Option<Range<usize>>)> {
        let start = self.rest.start + memchr::memchr(b'"', &body[self.rest.clone()])? + 1;
        let mut end = start;
        loop {
            end += memchr::memchr2(b'"', b'\\', body.get(end..self.rest.end)?)?;
            if body[end] == b'"' {
                break;
            }
            end += 2;
        }
        self.rest.start = end + 1;
        let is_name = body[self.rest.clone()].trim_ascii_start().starts_with(b":");
        if is_name {
            self.name = start..end;
        }
        Some((self.name.clone(), (!is_name).then_some(start..end)))
    }
}

/// The data of an event that holds plain text.
fn bare_text(body: &[u8], frame: Range<usize>) -> Range<usize> {
    let text = body[frame.clone()].trim_ascii_end();
    let data = memchr::memmem::find(text, b"data:").map_or(text, |at| &text[at + 5..]);
    let end = frame.start + text.len();
    end - data.strip_prefix(b" ").unwrap_or(data).len()..end
}
