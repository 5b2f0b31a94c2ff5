//! As much of a JSON Schema as it takes to give text a type.

use std::collections::BTreeMap;

use json_shape::Value;

#[derive(Debug, Default)]
pub(crate) struct Schema {
    /// A bit for each [`Type`].
    types: u8,
    items: Option<Box<Schema>>,
    properties: BTreeMap<String, Schema>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Type {
    String,
    Null,
    Array,
    Object,
    NumberOrBoolean,
    /// The schema, or one of its alternatives, names no type, as when it is a `$ref`.
    Unknown,
}

impl Schema {
    /// Says nothing about a value.
    pub const ANY: &Self = &Self { types: 0, items: None, properties: BTreeMap::new() };

    pub fn new(json: Value<'_>) -> Self {
        let mut schema = Self::default();
        schema.add(json);
        schema
    }

    pub fn has(&self, kind: Type) -> bool {
        self.types & kind.bit() != 0
    }

    pub fn has_known_type(&self) -> bool {
        self.types & !Type::Unknown.bit() != 0
    }

    pub fn items(&self) -> &Self {
        self.items.as_deref().unwrap_or(Self::ANY)
    }

    pub fn property(&self, key: &str) -> &Self {
        self.properties.get(key).unwrap_or(Self::ANY)
    }

    /// Allows what `json` does too.
    fn add(&mut self, json: Value<'_>) {
        let named = json.get("type");
        let names = named.items().chain(named.is_string().then_some(named));
        let own = names.fold(0, |types, name| types | Type::named(&name.tag()).bit());

        let before = self.types;
        let mut alternatives =
            json.get("anyOf").items().chain(json.get("oneOf").items()).peekable();
        if alternatives.peek().is_none() {
            self.types |= Type::Unknown.bit();
        }
        alternatives.for_each(|alternative| self.add(alternative));
        if own != 0 {
            self.types = before | own;
        }

        if json.get("items").is_object() {
            self.items.get_or_insert_default().add(json.get("items"));
        }
        for property in json.get("properties").members() {
            self.properties.entry(property.name().into_owned()).or_default().add(property);
        }
    }
}

impl Type {
    /// Gemini's schemas write these names in capitals.
    fn named(name: &str) -> Self {
        match &*name.to_ascii_lowercase() {
            "string" => Self::String,
            "null" => Self::Null,
            "array" => Self::Array,
            "object" => Self::Object,
            "number" | "integer" | "boolean" => Self::NumberOrBoolean,
            _ => Self::Unknown,
        }
    }

    fn bit(self) -> u8 {
        1 << self as u8
    }
}
