mod packed;
mod table;

use std::fmt;
use std::sync::OnceLock;

use self::packed::Packed;
use self::table::Table;
use crate::Json;

/// JSON values by name, in order of first appearance. Equality ignores the order.
#[derive(Clone, Default)]
pub struct Fields {
    /// Most fields are overwritten or never read, so they stay packed until someone looks.
    packed: Packed,
    /// Made from `packed` on first use. While that is empty, this alone has the fields.
    table: OnceLock<Box<Table>>,
}

impl Fields {
    /// No fields.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// The value of `key`.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.table()?.get(key.as_bytes())
    }

    /// Sets `key` to `json`, which must be valid JSON. That is not checked.
    pub fn set(&mut self, key: &str, json: &str) {
        _ = self.update(key.as_bytes(), json.as_bytes(), |_| Ok::<_, ()>(()));
    }

    /// Keeps only the fields for which `keep` is true.
    pub fn retain(&mut self, mut keep: impl FnMut(&str, &Json) -> bool) {
        let old = std::mem::take(self);
        old.iter()
            .filter(|(key, json)| keep(key, json))
            .for_each(|(key, json)| self.set(key, json.as_sent()));
    }

    /// Each field's name and value, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.table().into_iter().flat_map(Table::iter)
    }

    /// Whether there are no fields.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.packed.is_empty() && self.table.get().is_none_or(|table| table.is_empty())
    }

    /// The value of `key` as it was sent, with nothing unpacked.
    #[doc(hidden)]
    #[inline]
    pub fn sent(&self, key: &[u8]) -> Option<&[u8]> {
        match self.table.get() {
            Some(table) => table.get(key).map(|json| json.as_sent().as_bytes()),
            None => self.packed.find(key).map(|place| self.packed.value(place)),
        }
    }

    /// Tells whether the value is new. If so, `allow` is asked first, with the old one's length.
    /// Both slices are UTF-8.
    #[inline]
    pub(crate) fn update<E>(
        &mut self,
        key: &[u8],
        json: &[u8],
        allow: impl FnOnce(Option<usize>) -> Result<(), E>,
    ) -> Result<bool, E> {
        let is_packed = !self.packed.is_empty() || self.table.get().is_none();
        let place = self.packed.find(key);
        let old =
            if is_packed { place.map(|place| self.packed.value(place)) } else { self.sent(key) };
        if old == Some(json) {
            return Ok(false);
        }
        allow(old.map(<[u8]>::len))?;
        if is_packed && self.packed.set(place, key, json) {
            self.table.take();
        } else {
            self.unpack().set(key, json);
        }
        Ok(true)
    }

    fn table(&self) -> Option<&Table> {
        (!self.is_empty())
            .then(|| &**self.table.get_or_init(|| Box::new(self.packed.iter().collect())))
    }

    #[cold]
    fn unpack(&mut self) -> &mut Table {
        let packed = std::mem::take(&mut self.packed);
        self.table.get_or_init(|| Box::new(packed.iter().collect()));
        self.table.get_mut().expect("it was just made")
    }
}

impl PartialEq for Fields {
    fn eq(&self, other: &Self) -> bool {
        self.iter().count() == other.iter().count()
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
    fn changes_show_whether_or_not_the_fields_have_been_read() {
        let (mut fields, long) = (Fields::new(), "1".repeat(100_000));
        for (key, json) in
            [("a", "1"), ("b", "22"), ("a", "333"), ("b", "4"), ("", "5"), ("c", &long), ("a", "6")]
        {
            fields.set(key, json);
            assert_eq!(fields.get(key).map(Json::as_str), Some(json));
        }
        fields.set("c", "7");
        assert_eq!(format!("{fields:?}"), r#"{"a": 6, "b": 4, "": 5, "c": 7}"#);
    }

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
