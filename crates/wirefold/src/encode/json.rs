//! Builds JSON around text that is JSON already, so that its key order and digits stay as they are.

use std::borrow::Cow;
use std::fmt;

use json_shape::{Document, Writer, quoted};
use stream_collapse::{Fields, Json};

/// Leaves room for an event's own nesting under the 128 levels that readers allow.
const MAX_DEPTH: usize = 120;

/// An [`Object`]. A member whose value is `None` is left out.
macro_rules! object {
    ($($name:tt: $value:expr),* $(,)?) => {
        $crate::encode::Object::default()$(.with($name, &$value))*
    };
}
pub(crate) use object;

/// Names, and their values as JSON.
#[derive(Clone, Debug, Default)]
pub(crate) struct Object(Vec<(Name, String)>);

/// Most names are literals, which need no copy.
type Name = Cow<'static, str>;

impl Object {
    pub fn parse(json: &str) -> Option<Self> {
        json.trim_start().starts_with('{').then_some(())?;
        let document = Document::parse(json.as_bytes(), MAX_DEPTH).ok()?;
        let root = document.root();
        let members = root.members();
        let members = members.map(|it| (it.name().into_owned().into(), it.raw().json().to_owned()));
        Some(Self(members.collect()))
    }

    pub fn of(fields: &Fields) -> Self {
        Self(fields.iter().map(|(name, json)| (name.to_owned().into(), json.to_string())).collect())
    }

    /// Sets a member, unless the value is `None`.
    #[must_use]
    pub fn with(self, name: impl Into<Name>, value: &impl ToJson) -> Self {
        self.with_all(value.to_json().map(|json| (name.into(), json)))
    }

    /// Sets each member of `other`.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        self.with_all(other.0)
    }

    fn with_all(mut self, members: impl IntoIterator<Item = (Name, String)>) -> Self {
        // Searching only its own members keeps this linear in the number of new ones.
        let own = self.0.len();
        for (name, json) in members {
            match self.0[..own].iter_mut().rfind(|(known, _)| *known == name) {
                Some((_, old)) => *old = json,
                None => self.0.push((name, json)),
            }
        }
        self
    }

    /// Adds the members of `other` whose names are not taken.
    #[must_use]
    pub fn followed_by(mut self, mut other: Self) -> Self {
        other.0.retain(|(name, _)| self.get(name).is_none());
        self.0.append(&mut other.0);
        self
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(known, _)| known == name).map(|(_, json)| json.as_str())
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, json)| (&**name, json.as_str()))
    }

    pub fn text(&self) -> String {
        let len: usize = self.members().map(|(name, json)| name.len() + json.len() + 4).sum();
        let mut json = String::with_capacity(len + 2);
        Writer::new(&mut json)
            .object(|out| self.members().for_each(|(name, json)| _ = out.key(name).raw(json)));
        json
    }

    /// Takes out the last member, if it has this name.
    pub fn pop(&mut self, name: &str) -> Option<Text> {
        self.0.pop_if(|(last, _)| last == name).map(|(_, json)| Text(json))
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}

/// Valid JSON on one line.
#[derive(Clone, Debug)]
pub(crate) struct Text(pub String);

impl Text {
    pub fn null() -> Self {
        Self("null".to_owned())
    }

    pub fn empty_list() -> Self {
        Self("[]".to_owned())
    }

    pub fn or_null(value: impl ToJson) -> Self {
        value.to_json().map_or_else(Self::null, Self)
    }

    /// A list, unless it would be empty.
    pub fn list<T: ToJson>(items: impl IntoIterator<Item = T>) -> Option<Self> {
        let mut json = String::new();
        let items = items.into_iter().filter_map(|item| item.to_json());
        Writer::new(&mut json).array(|out| items.for_each(|item| _ = out.raw(&item)));
        (json != "[]").then_some(Self(json))
    }
}

pub(crate) fn is_json(text: &str) -> bool {
    json_shape::is_json(text.as_bytes(), MAX_DEPTH)
}

/// Arguments as the object that they spell, or else as a string.
pub(crate) fn embed(arguments: &str) -> Text {
    match Object::parse(arguments) {
        None => Text(quoted(arguments)),
        Some(_) if arguments.contains(['\n', '\r']) => Text(Json::new(arguments).into()),
        Some(_) => Text(arguments.trim().to_owned()),
    }
}

/// A member of an object, as JSON, unless it is null.
pub(crate) fn member(json: &str, name: &str) -> Option<String> {
    Object::parse(json)?.get(name).filter(|&json| json != "null").map(str::to_owned)
}

/// A member of an object, if it is a string with something in it.
pub(crate) fn string(json: &Json, name: &str) -> Option<String> {
    let document = Document::parse(json.as_str().as_bytes(), MAX_DEPTH).ok()?;
    Some(document.root().get(name).tag().into_owned()).filter(|text| !text.is_empty())
}

pub(crate) trait ToJson {
    /// `None` stands for no value at all.
    fn to_json(&self) -> Option<String>;
}

macro_rules! to_json {
    ($write:expr => $($type:ty),*) => {$(
        impl ToJson for $type {
            fn to_json(&self) -> Option<String> {
                Some($write(self))
            }
        }
    )*};
}
to_json!(ToString::to_string => bool, i32, u16, u64, usize, Json);
to_json!(Object::text => Object);
to_json!(quoted => str, String);
to_json!(|text: &Text| text.0.clone() => Text);

impl<T: ToJson + ?Sized> ToJson for &T {
    fn to_json(&self) -> Option<String> {
        T::to_json(self)
    }
}

impl<T: ToJson> ToJson for Option<T> {
    fn to_json(&self) -> Option<String> {
        self.as_ref()?.to_json()
    }
}

impl<T: ToJson> ToJson for [T] {
    fn to_json(&self) -> Option<String> {
        Some(Text::list(self).unwrap_or_else(Text::empty_list).0)
    }
}

impl<T: ToJson> ToJson for Vec<T> {
    fn to_json(&self) -> Option<String> {
        self[..].to_json()
    }
}

impl<T: ToJson, const N: usize> ToJson for [T; N] {
    fn to_json(&self) -> Option<String> {
        self[..].to_json()
    }
}
