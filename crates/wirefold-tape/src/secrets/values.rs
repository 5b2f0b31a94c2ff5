//! The credentials of one request, and those of a whole run.

use std::collections::{BTreeSet, VecDeque};
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::{Arc, Mutex, PoisonError};

use base64_simd::STANDARD;

/// Each costs several passes over the exchange, and no real request has nearly as many.
const MAX_SECRETS: usize = 256;
/// How many issued tokens are remembered, for the same reason.
const MAX_ISSUED: usize = 64;
/// Longer than any signed token. Of a longer value, the start is looked for.
const MAX_LENGTH: usize = 16 << 10;

#[derive(Clone, Default)]
pub struct Secrets {
    values: BTreeSet<String>,
    /// A hash of each value that was removed, whatever it held.
    removals: BTreeSet<u64>,
    pub known: KnownCredentials,
}

/// Credentials to mask in every exchange, whether or not its request names them. Clones share one
/// set, which also gains the tokens that responses issue. See
/// [`Request::with_known`](crate::Request::with_known).
#[derive(Clone, Default)]
pub struct KnownCredentials {
    given: Arc<Mutex<Vec<String>>>,
    issued: Arc<Mutex<VecDeque<String>>>,
}

impl Secrets {
    pub fn note(&mut self, value: &str) {
        let (scheme, rest) = value.trim().split_once(' ').unwrap_or_default();
        match scheme.to_ascii_lowercase().as_str() {
            "bearer" | "token" | "key" | "api-key" => self.insert(rest),
            "basic" => {
                self.insert(rest);
                let pair = STANDARD.decode_to_vec(rest.trim()).unwrap_or_default();
                String::from_utf8_lossy(&pair).splitn(2, ':').for_each(|part| self.insert(part));
            }
            "aws4-hmac-sha256" => {
                for part in rest.split([',', ' ', '/']) {
                    let value =
                        part.strip_prefix("Credential=").or(part.strip_prefix("Signature="));
                    value.inspect(|value| self.insert(value));
                }
            }
            _ => self.insert(value),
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

    /// Takes in the tokens that a response issued, for this exchange and the later ones.
    pub fn add_issued(&mut self, tokens: Self) {
        let mut issued = self.known.issued.lock().unwrap_or_else(PoisonError::into_inner);
        for token in tokens.values.into_iter().filter(|token| !may_be_a_word(token)) {
            issued.retain(|other| *other != token);
            issued.push_front(token.clone());
            self.values.insert(token);
        }
        issued.truncate(MAX_ISSUED);
    }

    /// This request's own, and those of the run.
    pub fn all(&self) -> BTreeSet<String> {
        let given = self.known.given.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let issued = self.known.issued.lock().unwrap_or_else(PoisonError::into_inner).clone();
        self.values.iter().cloned().chain(given).chain(issued).collect()
    }

    fn insert(&mut self, value: &str) {
        let value = value.trim();
        // Stars are what a replayed response gave in place of a token.
        if self.values.len() < MAX_SECRETS && !value.bytes().all(|byte| byte == b'*') {
            self.values.insert(value[..value.floor_char_boundary(MAX_LENGTH)].to_owned());
        }
    }
}

impl KnownCredentials {
    /// Adds one, unless it is so short that it may be a word.
    pub fn add(&self, credential: &str) {
        let mut secrets = Secrets::default();
        secrets.note(credential);
        self.add_all(secrets);
    }

    pub(crate) fn add_all(&self, secrets: Secrets) {
        let real = secrets.values.into_iter().filter(|value| !may_be_a_word(value));
        self.given.lock().unwrap_or_else(PoisonError::into_inner).extend(real);
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl fmt::Debug for KnownCredentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// Local servers are given words such as `ollama` or `not-needed`, which answers may use too.
pub fn may_be_a_word(secret: &str) -> bool {
    secret.len() < if secret.contains(|c: char| c.is_ascii_digit()) { 8 } else { 12 }
}
