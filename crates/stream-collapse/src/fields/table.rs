//! Fields that can be lent out one by one.

use std::collections::BTreeMap;

use smol_str::SmolStr;

use crate::Json;

/// Up to this many names are quicker to search than to index.
const FEW: usize = 24;

#[derive(Clone, Default)]
pub(super) struct Table {
    entries: Vec<(SmolStr, Json)>,
    /// The positions of the entries after the first few.
    index: BTreeMap<SmolStr, usize>,
}

impl Table {
    pub fn get(&self, key: &[u8]) -> Option<&Json> {
        self.position(key).map(|position| &self.entries[position].1)
    }

    pub fn set(&mut self, key: &[u8], json: &[u8]) {
        let json = Json::new(&String::from_utf8_lossy(json));
        if let Some(position) = self.position(key) {
            return self.entries[position].1 = json;
        }
        let key = SmolStr::from(String::from_utf8_lossy(key));
        if self.entries.len() >= FEW {
            self.index.insert(key.clone(), self.entries.len());
        }
        self.entries.push((key, json));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.entries.iter().map(|(key, value)| (key.as_str(), value))
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    fn position(&self, key: &[u8]) -> Option<usize> {
        let early = self.entries.iter().take(FEW).position(|(known, _)| known.as_bytes() == key);
        early.or_else(|| self.index.get(str::from_utf8(key).ok()?).copied())
    }
}

impl<'a> FromIterator<(&'a [u8], &'a [u8])> for Table {
    fn from_iter<I: IntoIterator<Item = (&'a [u8], &'a [u8])>>(fields: I) -> Self {
        let mut table = Self::default();
        fields.into_iter().for_each(|(key, json)| table.set(key, json));
        table
    }
}
