//! Arguments whose values stand between tags.

use wirefold_kit::excerpt;

use super::depth::descend;
use super::value::{Member, Value};
use crate::cursor::Cursor;
use crate::pattern::Pattern;
use crate::pattern::Step::{Key, Not, Then};
use crate::syntax::{Parameters, Values};
use crate::{Error, ErrorKind};

/// Reads as many parameters as there are.
pub(super) fn parameters<'t>(
    cursor: &mut Cursor<'t>,
    tags: &Parameters,
) -> Result<Vec<Member<'t>>, Error> {
    let mut members = Vec::new();
    loop {
        cursor.skip_whitespace();
        if !cursor.eat(tags.tag) {
            return Ok(members);
        }
        let head = cursor.read(tags.head).ok_or_else(|| cursor.misfit())?;
        let offset = cursor.offset();
        let text = cursor.until(tags.closing)?;
        if let Some(at) = text.find(tags.tag) {
            return Err(unclosed(&head.key, offset + at as u64));
        }
        let value = match tags.values {
            Values::Marked(string) if head.mark == string => Value::String(text.into()),
            Values::Marked(_) => Value::Json(text.into()),
            Values::Untyped => Value::Untyped(text),
            Values::Python => {
                let text = text.strip_prefix('\n').unwrap_or(text);
                Value::Python(text.strip_suffix('\n').unwrap_or(text))
            }
        };
        members.push(Member { key: head.key, offset, value });
    }
}

/// Reads as many elements as there are, and stays if there is none. Each tag starts with `bracket`.
pub(super) fn elements<'t>(
    cursor: &mut Cursor<'t>,
    bracket: &str,
    depth: usize,
) -> Result<Vec<Member<'t>>, Error> {
    const OPENING: Pattern = &[Not("/"), Key, Then(">")];
    let mut members = Vec::new();
    loop {
        let start = cursor.at;
        cursor.skip_whitespace();
        let Some(head) = cursor.eat(bracket).then(|| cursor.read(OPENING)).flatten() else {
            cursor.at = start;
            return Ok(members);
        };
        let offset = cursor.offset();
        let children = elements(cursor, bracket, descend(depth, offset)?)?;
        let value = if children.is_empty() {
            Value::Leaf(cursor.until(bracket)?)
        } else {
            cursor.skip_whitespace();
            cursor.eat(bracket).then_some(()).ok_or_else(|| cursor.misfit())?;
            Value::Elements(children)
        };
        let tag_offset = cursor.offset() - bracket.len() as u64;
        if !cursor.eat(&format!("/{}>", head.key)) {
            let cut = cursor.ran_out.then(|| cursor.unfinished());
            return Err(cut.unwrap_or_else(|| unclosed(&head.key, tag_offset)));
        }
        members.push(Member { key: head.key, offset, value });
    }
}

fn unclosed(key: &str, offset: u64) -> Error {
    let description = format!("the value of {} is not closed before the next tag", excerpt(key));
    Error::new(ErrorKind::UnclosedValue, offset, description)
}
