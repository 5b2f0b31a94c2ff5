//! The credentials that a request carried, kept only to find them again in its response.

mod escapes;

use std::collections::BTreeSet;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;

use base64_simd::{STANDARD, URL_SAFE};
use memchr::memmem;

/// Each costs several passes over the response, and no real request has nearly as many.
const MAX_SECRETS: usize = 256;
/// Longer than any signed token. Of a longer value, the start is looked for.
const MAX_LENGTH: usize = 16 << 10;
/// How much of a response is searched at a time, since undoing its escapes copies it.
const WINDOW: usize = 1 << 20;
/// How many times over a secret may be escaped, as in a URL in JSON in a JSON string.
const MAX_LAYERS: usize = 3;
/// How many bytes all those layers are taken to spend on one character, at the most.
const MAX_GROWTH: usize = 16;

#[derive(Clone, Default)]
pub struct Secrets {
    values: BTreeSet<String>,
    /// A hash of each value that was removed, whatever it held.
    removals: BTreeSet<u64>,
}

/// One way to write a secret, and what to repeat over it so that the encoding stays valid.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Spelling {
    text: String,
    cover: &'static [u8],
}

impl Secrets {
    pub fn note(&mut self, value: &str) {
        let (scheme, secret) = match value.split_once(' ') {
            Some((scheme, rest)) if is_scheme(scheme) => (scheme, rest.trim()),
            _ => ("", value),
        };
        if self.values.len() < MAX_SECRETS {
            self.values.insert(secret[..secret.floor_char_boundary(MAX_LENGTH)].to_owned());
        }
        if scheme.eq_ignore_ascii_case("basic")
            && let Ok(Ok(pair)) = STANDARD.decode_to_vec(secret).map(String::from_utf8)
            && self.values.len() < MAX_SECRETS
        {
            self.values.extend(pair.splitn(2, ':').map(str::to_owned));
        }
    }

    pub fn note_removal(&mut self, removed: impl Hash) {
        if self.removals.len() < MAX_SECRETS {
            self.removals.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(removed));
        }
    }

    /// How many values were removed from this request, if all of them were removed from `others`
    /// too.
    pub fn removals_among(&self, others: &Self) -> Option<usize> {
        self.removals.is_subset(&others.removals).then_some(self.removals.len())
    }

    /// Overwrites each secret in place, so that offsets and lengths hold. True if there was one.
    pub fn mask(&self, bytes: &mut [u8]) -> bool {
        let real = self.values.iter().filter(|secret| !is_placeholder(secret));
        let spellings: BTreeSet<_> = real.flat_map(|secret| spellings(secret)).collect();
        let Some(longest) = spellings.iter().map(|spelling| spelling.text.len()).max() else {
            return false;
        };
        let mut masked = false;
        for start in (0..bytes.len()).step_by(WINDOW) {
            let end = bytes.len().min(start + WINDOW + longest * MAX_GROWTH);
            let window = &mut bytes[start..end];
            // All are found before any is overwritten, since one may contain another.
            for (place, spelling) in find(window, &spellings, MAX_LAYERS) {
                let cover = if place.len() == spelling.text.len() { spelling.cover } else { b"*" };
                window[place]
                    .iter_mut()
                    .zip(cover.iter().cycle())
                    .for_each(|(old, new)| *old = *new);
                masked = true;
            }
        }
        masked
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

fn find<'a>(
    bytes: &[u8],
    spellings: &'a BTreeSet<Spelling>,
    layers: usize,
) -> Vec<(Range<usize>, &'a Spelling)> {
    let mut found = Vec::new();
    if layers > 0
        && let Some(plain) = escapes::undo(bytes)
    {
        found = find(&plain, spellings, layers - 1);
        let ends = found.iter_mut().flat_map(|(place, _)| [&mut place.start, &mut place.end]);
        escapes::trace_back(bytes, ends.collect());
    }
    for spelling in spellings {
        let starts = memmem::find_iter(bytes, &spelling.text);
        found.extend(starts.map(|at| (at..at + spelling.text.len(), spelling)));
    }
    found
}

fn spellings(secret: &str) -> Vec<Spelling> {
    let hex: String = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
    let mut all = vec![
        Spelling { text: secret.to_owned(), cover: b"*" },
        Spelling { text: hex.to_ascii_uppercase(), cover: b"2A" },
        Spelling { text: hex, cover: b"2a" },
    ];
    // Inside longer base64, a secret may start anywhere in a group of three bytes. Only its whole
    // groups are spelled the same whatever stands around them.
    for skipped in 0..3 {
        let groups = secret.as_bytes()[skipped..].as_chunks::<3>().0.as_flattened();
        let texts = [STANDARD, URL_SAFE].map(|alphabet| alphabet.encode_to_string(groups));
        all.extend(texts.map(|text| Spelling { text, cover: b"Kioq" }));
    }
    all
}

/// Local servers are given words such as `ollama` or `not-needed`, which answers may use too.
fn is_placeholder(secret: &str) -> bool {
    let shortest = if secret.contains(|c: char| c.is_ascii_digit()) { 8 } else { 12 };
    secret.len() < shortest || !secret.bytes().all(|byte| byte.is_ascii_graphic())
}

fn is_scheme(word: &str) -> bool {
    ["bearer", "basic", "token", "key", "api-key"].iter().any(|s| word.eq_ignore_ascii_case(s))
}
