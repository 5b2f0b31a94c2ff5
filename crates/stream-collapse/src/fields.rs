use std::collections::BTreeMap;
use std::fmt;

use crate::Json;

/// JSON values by name.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Fields(BTreeMap<String, Json>);

impl Fields {
    /// No fields.
    pub fn new() -> Self {
        Self::default()
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.0.get(key)
    }

    /// Sets `key` to `json`, which is trusted to be valid, and tells whether that changed anything.
    pub fn set(&mut self, key: &str, json: &str) -> bool {
        match self.0.get_mut(key) {
            Some(value) => value.set(json),
            None => self.0.insert(key.to_owned(), Json::new(json)).is_none(),
        }
    }

    /// Keeps only the fields for which `keep` is true.
    pub fn retain(&mut self, mut keep: impl FnMut(&str, &Json) -> bool) {
        self.0.retain(|key, value| keep(key, value));
    }

    /// The fields, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Debug for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
