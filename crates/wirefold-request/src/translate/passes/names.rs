//! Legal names for tools, and legal ids for calls.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use crate::translate::json::Str;
use crate::translate::profile::Spelling;

/// `_` and eight hex digits.
const HASH_LEN: usize = 9;

impl Spelling {
    fn allows_byte(self, byte: u8) -> bool {
        byte.is_ascii_alphanumeric() || self.symbols.is_none_or(|symbols| symbols.contains(&byte))
    }

    fn allows_start(self, word: &str) -> bool {
        !self.starts_with_letter || word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
    }

    pub(super) fn allows(self, word: &str) -> bool {
        (1..=self.max_len).contains(&word.len())
            && self.allows_start(word)
            && (self.symbols.is_none() || word.bytes().all(|byte| self.allows_byte(byte)))
    }

    /// What is legal of `word`, or of `short` if there is no room, and then a hash of `identity`.
    fn hashed(self, word: &str, short: &str, identity: &str) -> String {
        let word = if word.len() + HASH_LEN <= self.max_len { word } else { short };
        let mut legal = String::from(if self.allows_start(word) { "" } else { "_" });
        let room = self.max_len - HASH_LEN - legal.len();
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        legal.extend(word.chars().map(plain).take(room));
        format!("{legal}_{:08x}", crc32fast::hash(identity.as_bytes()))
    }
}

/// Hands out words that are legal and distinct. Each depends only on those before it, so a longer
/// conversation keeps the words of a shorter one.
pub(super) struct Distinct<'a> {
    spelling: Spelling,
    used: HashSet<Str<'a>>,
}

impl<'a> Distinct<'a> {
    pub fn new(spelling: Spelling, expected: usize) -> Self {
        Self { spelling, used: HashSet::with_capacity(expected) }
    }

    /// Takes `word` if that is legal and free. Otherwise gives another, which resembles it or `short`.
    pub fn claim(&mut self, word: &Str<'a>, short: &str) -> Option<String> {
        if self.spelling.allows(word) && self.used.insert(word.clone()) {
            return None;
        }
        let mut other = self.spelling.hashed(word, short, word);
        let mut salt = self.used.len();
        while !self.used.insert(other.clone().into()) {
            other = self.spelling.hashed(word, short, &format!("{word} {salt}"));
            salt += 1;
        }
        Some(other)
    }
}

/// The target's name for each of the client's tools.
pub(super) struct Names<'a> {
    /// By namespace and name: the new name, if it has one.
    declared: HashMap<(Option<&'a str>, Str<'a>), Option<String>>,
    distinct: Distinct<'a>,
    any_renamed: bool,
}

impl<'a> Names<'a> {
    pub fn new(spelling: Spelling, tools: usize) -> Self {
        let declared = HashMap::with_capacity(tools);
        Self { declared, distinct: Distinct::new(spelling, 0), any_renamed: false }
    }

    /// Adds a tool, and gives its new name if it needs one. It fails for a tool that is known.
    pub fn declare(
        &mut self,
        namespace: Option<&'a str>,
        name: &Str<'a>,
    ) -> Result<Option<String>, ()> {
        let is_plain = namespace.is_none() && self.distinct.spelling.allows(name);
        // Names that need no change are distinct already, and most requests have no others.
        let is_free = is_plain && self.distinct.used.is_empty();
        if !is_free && self.distinct.used.is_empty() {
            self.distinct.used.extend(self.declared.keys().map(|(_, name)| name.clone()));
        }
        let Entry::Vacant(entry) = self.declared.entry((namespace, name.clone())) else {
            return Err(());
        };
        if is_free {
            return Ok(entry.insert(None).clone());
        }
        let flat = flatten(namespace, name);
        let renamed = self.distinct.claim(&flat, name).or(namespace.map(|_| flat.into_owned()));
        self.any_renamed |= renamed.is_some();
        Ok(entry.insert(renamed).clone())
    }

    /// The target's name for a tool, if it is declared.
    pub fn find(&self, namespace: Option<&'a str>, name: &Str<'a>) -> Option<Str<'a>> {
        // OpenAI gives a call of a deferred function a namespace that nothing declares.
        let get = |namespace| self.declared.get(&(namespace, name.clone()));
        let renamed = get(namespace).or_else(|| namespace.and_then(|_| get(None)))?;
        Some(renamed.clone().map_or_else(|| name.clone(), Into::into))
    }

    /// The name for a call in the history, whose tool may be gone.
    pub fn called(&self, namespace: Option<&'a str>, name: &Str<'a>) -> Str<'a> {
        let spelling = self.distinct.spelling;
        let may_differ = self.any_renamed || namespace.is_some();
        may_differ.then(|| self.find(namespace, name)).flatten().unwrap_or_else(|| {
            let flat = flatten(namespace, name);
            if spelling.allows(&flat) { flat } else { spelling.hashed(&flat, name, &flat).into() }
        })
    }
}

fn flatten<'a>(namespace: Option<&str>, name: &Str<'a>) -> Str<'a> {
    namespace.map_or_else(|| name.clone(), |namespace| format!("{namespace}__{name}").into())
}
