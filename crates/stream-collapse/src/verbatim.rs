//! Passes kept JSON through serde as it is written.

use std::fmt;

use json_shape::Writer;
use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::value::RawValue;

use crate::Json;

/// Asked for a newtype of this name, serde_json hands over the value's text, as it does for its own
/// `RawValue`. That type fails where serde has buffered the input: under `flatten` or a tag.
const RAW_VALUE: &str = "$serde_json::private::RawValue";

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let raw: &RawValue = serde_json::from_str(self.as_str()).map_err(ser::Error::custom)?;
        raw.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(RAW_VALUE, AsWritten).map(|json| Self::new(&json))
    }
}

struct AsWritten;

impl<'de> Visitor<'de> for AsWritten {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut text: A) -> Result<String, A::Error> {
        text.next_key::<IgnoredAny>()?;
        text.next_value()
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, buffered: D) -> Result<String, D::Error> {
        Rewritten::deserialize(buffered).map(|json| json.0)
    }
}

/// A buffered value as JSON again. It keeps the order of its keys, but not the spelling of numbers.
struct Rewritten(String);

impl<'de> Deserialize<'de> for Rewritten {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(String::new())).map(Self)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<String, E> {
            serde_json::to_string(&value).map_err(E::custom)
        }
    )*};
}

impl<'de> Visitor<'de> for Rewritten {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<String, E> {
        Ok("null".to_owned())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut seq: A) -> Result<String, A::Error> {
        let items = std::iter::from_fn(|| seq.next_element::<Self>().transpose());
        let items: Vec<_> = items.collect::<Result<_, _>>()?;
        Writer::new(&mut self.0).array(|out| items.iter().for_each(|item| _ = out.raw(&item.0)));
        Ok(self.0)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<String, A::Error> {
        let members = std::iter::from_fn(|| map.next_entry::<String, Self>().transpose());
        let members: Vec<_> = members.collect::<Result<_, _>>()?;
        Writer::new(&mut self.0)
            .object(|out| members.iter().for_each(|(key, it)| _ = out.key(key).raw(&it.0)));
        Ok(self.0)
    }
}
