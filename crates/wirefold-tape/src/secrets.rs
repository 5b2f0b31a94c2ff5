//! The credentials that a request carried, kept only to find them again in its response.

use std::collections::BTreeSet;
use std::fmt;

use memchr::memmem;

/// Each costs a pass over the response, and no real request has nearly as many.
const MAX_SECRETS: usize = 256;

#[derive(Clone, Default)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    pub fn note(&mut self, value: &str) {
        let secret = match value.split_once(' ') {
            Some((scheme, rest)) if is_scheme(scheme) => rest.trim(),
            _ => value,
        };
        // Local servers are given words such as `ollama` or `not-needed`, which answers may use too.
        let shortest = if secret.contains(|c: char| c.is_ascii_digit()) { 8 } else { 12 };
        let is_token = secret.bytes().all(|b| b.is_ascii_graphic() && !b"\"\\".contains(&b));
        if is_token && secret.len() >= shortest && self.0.len() < MAX_SECRETS {
            self.0.insert(secret.to_owned());
        }
    }

    /// Overwrites each secret in place, so that offsets and lengths hold. True if there was one.
    pub fn mask(&self, bytes: &mut [u8]) -> bool {
        // All are found before any is overwritten, since one may contain another.
        let mut found = Vec::new();
        for secret in &self.0 {
            found.extend(memmem::find_iter(bytes, secret).map(|at| at..at + secret.len()));
        }
        found.iter().for_each(|range| bytes[range.clone()].fill(b'*'));
        !found.is_empty()
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

fn is_scheme(word: &str) -> bool {
    ["bearer", "basic", "token", "key", "api-key"].iter().any(|s| word.eq_ignore_ascii_case(s))
}
