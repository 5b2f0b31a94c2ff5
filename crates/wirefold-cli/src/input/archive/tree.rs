//! A YAML or JSON document, in one shape for both.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use anyhow::{Context, ensure};
use bytes::Bytes;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};
use serde_json::Number;

/// Each takes some 50 bytes, however short its text.
const MAX_VALUES: usize = 1 << 24;

/// Clones share what they hold, so an alias costs nothing.
#[derive(Clone)]
pub enum Tree {
    Null,
    Bool(bool),
    Number(Number),
    /// A string, or the bytes of `!!binary`.
    Text(Bytes),
    List(Rc<[Tree]>),
    Map(Rc<[(String, Tree)]>),
}

impl Tree {
    pub fn from_json(json: &[u8]) -> anyhow::Result<Self> {
        let mut input = serde_json::Deserializer::from_slice(json);
        let tree = AnyValue(&Count::default()).deserialize(&mut input);
        tree.and_then(|tree| input.end().map(|()| tree)).context("it cannot be read as JSON")
    }

    /// Null if there is no such member. Ruby writes a symbol with a colon in front.
    pub fn get(&self, name: &str) -> &Self {
        let is_named = |(key, _): &&(String, Self)| key.strip_prefix(':').unwrap_or(key) == name;
        self.members().iter().rfind(is_named).map_or(&Self::Null, |(_, value)| value)
    }

    /// The first of these members that is not null.
    pub fn first_of(&self, names: &[&str]) -> &Self {
        names
            .iter()
            .map(|name| self.get(name))
            .find(|value| !value.is_null())
            .unwrap_or(&Self::Null)
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn members(&self) -> &[(String, Self)] {
        if let Self::Map(members) = self { members } else { &[] }
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    /// Any scalar as it would be sent.
    pub fn bytes(&self) -> Option<Bytes> {
        match self {
            Self::Text(bytes) => Some(bytes.clone()),
            Self::Number(number) => Some(number.to_string().into()),
            Self::Bool(truth) => Some(truth.to_string().into()),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<String> {
        self.bytes().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn number(&self) -> Option<f64> {
        self.text()?.parse().ok()
    }
}

/// Both YAML and Ruby break base64 into lines.
pub fn decode_base64(text: &[u8]) -> anyhow::Result<Bytes> {
    Ok(base64_simd::forgiving_decode_to_vec(text)
        .ok()
        .context("a body is not valid base64")?
        .into())
}

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_unit(),
            Self::Bool(truth) => truth.serialize(out),
            Self::Number(number) => number.serialize(out),
            Self::Text(bytes) => String::from_utf8_lossy(bytes).serialize(out),
            Self::List(items) => out.collect_seq(items.iter()),
            Self::Map(members) => {
                out.collect_map(members.iter().map(|(name, value)| (name, value)))
            }
        }
    }
}

/// How many values of a document have been read.
#[derive(Default)]
pub struct Count(Cell<usize>);

impl Count {
    pub fn add_one(&self) -> anyhow::Result<()> {
        self.0.set(self.0.get() + 1);
        ensure!(self.0.get() <= MAX_VALUES, "it holds over {MAX_VALUES} values");
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct AnyValue<'a>(&'a Count);

impl<'de> DeserializeSeed<'de> for AnyValue<'_> {
    type Value = Tree;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Tree, D::Error> {
        self.0.add_one().map_err(de::Error::custom)?;
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for AnyValue<'_> {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Tree, E> {
        Ok(Tree::Null)
    }

    fn visit_bool<E: de::Error>(self, truth: bool) -> Result<Tree, E> {
        Ok(Tree::Bool(truth))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Tree, E> {
        Ok(Tree::Number(number.into()))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Tree, E> {
        Ok(Tree::Number(number.into()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Tree, E> {
        Ok(Number::from_f64(number).map_or(Tree::Null, Tree::Number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Tree, E> {
        Ok(Tree::Text(Bytes::copy_from_slice(text.as_bytes())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Tree, A::Error> {
        let items = std::iter::from_fn(|| items.next_element_seed(self).transpose());
        items.collect::<Result<_, _>>().map(Tree::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Tree, A::Error> {
        let members =
            std::iter::from_fn(|| members.next_entry_seed(PhantomData::<String>, self).transpose());
        members.collect::<Result<_, _>>().map(Tree::Map)
    }
}
