//! Arguments that are like JSON, but whose strings stand unescaped between two tags.

use super::depth::descend;
use super::value::{Member, Value};
use crate::Error;
use crate::cursor::{Cursor, WHITESPACE};
use crate::pattern::Step::Tag;

pub(super) fn object<'t>(
    cursor: &mut Cursor<'t>,
    quote: &str,
    depth: usize,
) -> Result<Vec<Member<'t>>, Error> {
    cursor.expect(&[Tag("{")])?;
    let depth = descend(depth, cursor.offset())?;
    cursor.separated(&[Tag("}")], |cursor| {
        let key = if cursor.eat(quote) {
            cursor.until(quote)?
        } else {
            let bare = cursor.run(|byte| !b":,{}[]<".contains(&byte));
            bare.ok_or_else(|| cursor.misfit())?.trim_end_matches(WHITESPACE)
        };
        cursor.expect(&[Tag(":")])?;
        cursor.skip_whitespace();
        Ok(Member { key: key.into(), offset: cursor.offset(), value: value(cursor, quote, depth)? })
    })
}

fn value<'t>(cursor: &mut Cursor<'t>, quote: &str, depth: usize) -> Result<Value<'t>, Error> {
    if cursor.eat(quote) {
        cursor.until(quote).map(|text| Value::String(text.into()))
    } else if cursor.rest().starts_with('{') {
        object(cursor, quote, depth).map(Value::Object)
    } else if cursor.eat("[") {
        let depth = descend(depth, cursor.offset())?;
        cursor.separated(&[Tag("]")], |cursor| value(cursor, quote, depth)).map(Value::Array)
    } else {
        let word = cursor.run(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
        let word = word.ok_or_else(|| cursor.misfit())?;
        Ok(Value::Json(if word == "None" { "null" } else { word }.into()))
    }
}
