//! Passes kept JSON through serde as it is written.

use std::fmt;
use std::io::Cursor;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::value::RawValue;

use crate::Json;

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let raw: &RawValue = serde_json::from_str(self.as_str()).map_err(ser::Error::custom)?;
        raw.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(MaybeBuffered(deserializer)).map(|raw| Self::new(raw.get()))
    }
}

/// Lets a `RawValue` be read where serde has buffered the input: under `flatten` or a tag.
struct MaybeBuffered<D>(D);

impl<'de, D: Deserializer<'de>> Deserializer<'de> for MaybeBuffered<D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'de>>(self, raw: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_any(raw)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        raw: V,
    ) -> Result<V::Value, D::Error> {
        self.0.deserialize_newtype_struct(name, Rewriting { name, raw })
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// Writes a buffered value as JSON again, for the `raw` visitor to read. That keeps the order of
/// its keys, but not the spelling of its numbers.
struct Rewriting<V> {
    name: &'static str,
    raw: V,
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Rewriting<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.expecting(f)
    }

    fn visit_map<A: MapAccess<'de>>(self, unbuffered: A) -> Result<V::Value, A::Error> {
        self.raw.visit_map(unbuffered)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, buffered: D) -> Result<V::Value, D::Error> {
        let json = serde_json::to_vec(&serde_transcode::Transcoder::new(buffered));
        let json = Cursor::new(json.map_err(de::Error::custom)?);
        let mut reader = serde_json::Deserializer::from_reader(json);
        reader.deserialize_newtype_struct(self.name, self.raw).map_err(de::Error::custom)
    }
}
