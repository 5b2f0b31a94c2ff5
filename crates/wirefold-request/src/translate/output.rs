//! JSON that is put together from pieces of the input, so that a payload is copied only once.

use std::borrow::Cow;

use json_shape::{Value, Writer, tidy};

pub(super) enum Json<'a> {
    Literal(&'static str),
    Copied(Value<'a>),
    /// A string that holds this value's JSON.
    Quoted(Value<'a>),
    /// An object that has members, and one more.
    Extended(Value<'a>, &'static str),
    String(Rope<'a>),
    /// A string that is not from the request, and so still has to be escaped.
    Unescaped(&'a str),
    Array(Vec<Self>),
    Object(Members<'a>),
}

pub(super) type Members<'a> = Vec<(&'static str, Json<'a>)>;

/// The pieces of one string, each already escaped for JSON.
pub(super) type Rope<'a> = Vec<Cow<'a, str>>;

pub(super) fn rope<const N: usize>(pieces: [&str; N]) -> Rope<'_> {
    pieces.map(Cow::Borrowed).into()
}

pub(super) fn join_lines<'a>(lines: Vec<Rope<'a>>) -> Rope<'a> {
    lines.join(&Cow::Borrowed("\\n"))
}

impl<'a> Json<'a> {
    pub(super) fn word(word: impl Into<Cow<'a, str>>) -> Self {
        Self::String(vec![word.into()])
    }

    /// `{"type": kind, kind: value}`, the form of every OpenAI part and tool.
    pub(super) fn tagged(kind: &'static str, value: Self) -> Self {
        Self::Object(vec![("type", Self::word(kind)), (kind, value)])
    }

    pub(super) fn message(role: &'static str, content: Self) -> Self {
        Self::Object(vec![("role", Self::word(role)), ("content", content)])
    }

    pub(super) fn write(&self, out: &mut Writer<'_, String>) {
        match self {
            Self::Literal(json) => out.raw(json),
            Self::Copied(value) => out.raw(&compact(*value)),
            Self::Quoted(value) => out.string(&compact(*value)),
            Self::Extended(object, member) => {
                let object = compact(*object);
                out.raw(&format!("{},{member}}}", &object[..object.len() - 1]))
            }
            Self::String(rope) => out.escaped_string(rope.iter().map(AsRef::as_ref)),
            Self::Unescaped(text) => out.string(text),
            Self::Array(items) => out.array(|out| items.iter().for_each(|item| item.write(out))),
            Self::Object(members) => {
                out.object(|out| members.iter().for_each(|(key, value)| value.write(out.key(key))))
            }
        };
    }
}

/// The value as it is written, less the whitespace between tokens.
fn compact(value: Value<'_>) -> String {
    // `tidy` would replace half a surrogate pair, so each `\u` is hidden by a NUL, which JSON lacks.
    let hidden = value.raw().json().replace("\\u", "\\\0");
    tidy(&hidden).unwrap_or(hidden).replace('\0', "u")
}
