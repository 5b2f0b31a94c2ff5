use std::collections::BTreeMap;
use std::fmt;

use smol_str::SmolStr;

use crate::Json;

/// Up to this many names are quicker to search than to index.
const FEW: usize = 24;

/// JSON values by name, in order of first appearance. Equality ignores the order.
#[derive(Clone, Default)]
pub struct Fields {
    entries: Vec<(SmolStr, Json)>,
    /// The positions of the entries after the first few.
    index: BTreeMap<SmolStr, usize>,
}

impl Fields {
    /// No fields.
    pub fn new() -> Self {
        Self::default()
    }

    /// The value of `key`.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.position(key.as_bytes()).map(|position| &self.entries[position].1)
    }

    /// The value of `key`, to change.
    #[inline]
    pub fn get_mut(&mut self, key: impl AsRef<[u8]>) -> Option<&mut Json> {
        self.position(key.as_ref()).map(|position| &mut self.entries[position].1)
    }

    /// Sets `key` to `json`, which is trusted to be valid.
    pub fn set(&mut self, key: &str, json: &str) {
        match self.position(key.as_bytes()) {
            Some(position) => self.entries[position].1 = Json::new(json),
            None => self.push(key.into(), Json::new(json)),
        }
    }

    /// Keeps only the fields for which `keep` is true.
    pub fn retain(&mut self, mut keep: impl FnMut(&str, &Json) -> bool) {
        let kept = std::mem::take(self).entries.into_iter().filter(|(key, value)| keep(key, value));
        kept.for_each(|(key, value)| self.push(key, value));
    }

    /// The fields.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.entries.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline(always)]
    fn position(&self, key: &[u8]) -> Option<usize> {
        let few = &self.entries[..self.entries.len().min(FEW)];
        let early = few.iter().position(|(known, _)| known.as_bytes() == key);
        if early.is_some() || self.index.is_empty() { early } else { self.look_up(key) }
    }

    #[cold]
    fn look_up(&self, key: &[u8]) -> Option<usize> {
        self.index.get(str::from_utf8(key).ok()?).copied()
    }

    fn push(&mut self, key: SmolStr, value: Json) {
        if self.entries.len() >= FEW {
            self.index.insert(key.clone(), self.entries.len());
        }
        // Most usage objects fit in this.
        self.entries.reserve_exact(if self.entries.is_empty() { 8 } else { 0 });
        self.entries.push((key, value));
    }
}

impl PartialEq for Fields {
    fn eq(&self, other: &Self) -> bool {
        self.entries.len() == other.entries.len()
            && self.iter().all(|(key, value)| other.get(key) == Some(value))
    }
}

impl Eq for Fields {}

impl fmt::Debug for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_names_are_all_found_and_order_does_not_count() {
        let (mut rising, mut falling) = (Fields::new(), Fields::new());
        for n in 0..100 {
            rising.set(&n.to_string(), "0");
            rising.set(&n.to_string(), &n.to_string());
            falling.set(&(99 - n).to_string(), &(99 - n).to_string());
        }
        assert_eq!(rising, falling);
        rising.retain(|key, _| key.len() == 2);
        assert_eq!((rising.get("9"), rising.get("99")), (None, Some(&Json::new("99"))));
    }
}
