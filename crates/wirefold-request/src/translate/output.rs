//! JSON that is put together from pieces of the input, so that a payload is copied only once.

use crate::json::{Value, quote};

pub(super) enum Json<'a> {
    Literal(&'static str),
    Copied(Value<'a>),
    /// A string that holds this value's JSON.
    Quoted(Value<'a>),
    /// An object that has members, and one more.
    Extended(Value<'a>, &'static str),
    String(Rope<'a>),
    Array(Vec<Self>),
    Object(Members<'a>),
}

pub(super) type Members<'a> = Vec<(&'static str, Json<'a>)>;

/// The pieces of one string, each already escaped for JSON.
pub(super) type Rope<'a> = Vec<&'a str>;

pub(super) fn join_lines<'a>(lines: Vec<Rope<'a>>) -> Rope<'a> {
    lines.join(&"\\n")
}

impl<'a> Json<'a> {
    pub(super) fn word(word: &'a str) -> Self {
        Self::String(vec![word])
    }

    /// `{"type": kind, kind: value}`, the form of every OpenAI part and tool.
    pub(super) fn tagged(kind: &'static str, value: Self) -> Self {
        Self::Object(vec![("type", Self::word(kind)), (kind, value)])
    }

    pub(super) fn message(role: &'static str, content: Self) -> Self {
        Self::Object(vec![("role", Self::word(role)), ("content", content)])
    }

    pub(super) fn write(&self, out: &mut String) {
        match self {
            Self::Literal(json) => out.push_str(json),
            Self::Copied(value) => value.compact(&mut |token| out.push_str(token)),
            Self::Quoted(value) => {
                let mut json = String::new();
                Self::Copied(*value).write(&mut json);
                out.push_str(&quote(&json));
            }
            Self::Extended(object, member) => {
                Self::Copied(*object).write(out);
                out.pop();
                out.extend([",", member, "}"]);
            }
            Self::String(rope) => {
                out.push('"');
                out.extend(rope.iter().copied());
                out.push('"');
            }
            Self::Array(items) => separated(out, ['[', ']'], items, Self::write),
            Self::Object(members) => separated(out, ['{', '}'], members, |(key, value), out| {
                out.extend(["\"", key, "\":"]);
                value.write(out);
            }),
        }
    }
}

fn separated<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: &[T],
    write: impl Fn(&T, &mut String),
) {
    out.push(open);
    for (position, item) in items.iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        write(item, out);
    }
    out.push(close);
}
