//! Keyword arguments whose values are Python's literals, or JSON's.

use std::borrow::Cow;

use super::depth::descend;
use super::value::{Member, Value};
use crate::cursor::{Cursor, WHITESPACE};
use crate::pattern::LAST_COMMA;
use crate::pattern::Step::Tag;
use crate::{Error, ErrorKind};

/// Reads `key=value, …)`.
pub(super) fn arguments<'t>(
    cursor: &mut Cursor<'t>,
    depth: usize,
) -> Result<Vec<Member<'t>>, Error> {
    let depth = descend(depth, cursor.offset())?;
    cursor.separated(&[LAST_COMMA, Tag(")")], |cursor| {
        // Wider than Python's names, since a schema may have any.
        let key = cursor
            .run(|byte| byte.is_ascii_alphanumeric() || b"_-.$".contains(&byte) || byte > 0x7f);
        let key = key.ok_or_else(|| cursor.misfit())?;
        cursor.expect(&[Tag("=")])?;
        member(cursor, key.into(), depth)
    })
}

fn member<'t>(
    cursor: &mut Cursor<'t>,
    key: Cow<'t, str>,
    depth: usize,
) -> Result<Member<'t>, Error> {
    cursor.skip_whitespace();
    Ok(Member { key, offset: cursor.offset(), value: value(cursor, depth)? })
}

fn value<'t>(cursor: &mut Cursor<'t>, depth: usize) -> Result<Value<'t>, Error> {
    let (start, inner) = (cursor.rest(), descend(depth, cursor.offset()));
    if let Some(text) = string(cursor)? {
        Ok(Value::String(text.into()))
    } else if cursor.eat("[") {
        let depth = inner?;
        cursor.separated(&[LAST_COMMA, Tag("]")], |cursor| value(cursor, depth)).map(Value::Array)
    } else if cursor.eat("(") {
        let depth = inner?;
        let mut items = cursor.separated(&[LAST_COMMA, Tag(")")], |cursor| value(cursor, depth))?;
        // `(1)` is a number, and `(1,)` a tuple.
        let inside = start[..start.len() - cursor.rest().len() - 1].trim_end_matches(WHITESPACE);
        let is_tuple = items.len() != 1 || inside.ends_with(',');
        Ok(if is_tuple { Value::Array(items) } else { items.remove(0) })
    } else if cursor.eat("{") {
        let depth = inner?;
        let members = cursor.separated(&[LAST_COMMA, Tag("}")], |cursor| {
            let key = string(cursor)?.ok_or_else(|| cursor.misfit())?;
            cursor.expect(&[Tag(":")])?;
            member(cursor, key.into(), depth)
        });
        members.map(Value::Object)
    } else {
        let word = cursor.run(|byte| byte.is_ascii_alphanumeric() || b"+-._".contains(&byte));
        Ok(Value::Json(match word.ok_or_else(|| cursor.misfit())? {
            "True" => "true".into(),
            "False" => "false".into(),
            "None" => "null".into(),
            word => number(word).map_or(word.into(), Cow::Owned),
        }))
    }
}

/// Respells what JSON lacks, such as `+1`, `1_000`, `0xff`, `.5` and `1.`. The rest stays.
fn number(word: &str) -> Option<String> {
    let sign = if word.starts_with('-') { "-" } else { "" };
    let digits = word.strip_prefix(['+', '-']).unwrap_or(word);
    let first = digits.strip_prefix('.').unwrap_or(digits).bytes().next();
    let digits = first.filter(u8::is_ascii_digit).map(|_| digits.replace('_', ""))?;
    let radix = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => {
            let Some((whole, rest)) = digits.split_once('.') else {
                return Some(format!("{sign}{digits}"));
            };
            let zero = |is_lacking| if is_lacking { "0" } else { "" };
            let has_fraction = rest.starts_with(|c: char| c.is_ascii_digit());
            return Some(format!(
                "{sign}{}{whole}.{}{rest}",
                zero(whole.is_empty()),
                zero(!has_fraction)
            ));
        }
    };
    let magnitude =
        u128::from_str_radix(&digits[2..], radix).ok().filter(|_| !digits.contains('+'))?;
    Some(format!("{sign}{magnitude}"))
}

/// Reads a string if one is next. A line break may stand in any, as models write them so.
fn string(cursor: &mut Cursor<'_>) -> Result<Option<String>, Error> {
    let rest = cursor.rest();
    let body = rest.strip_prefix(['r', 'R', 'u', 'U']).unwrap_or(rest);
    let Some(quote) = ["'''", "\"\"\"", "'", "\""].into_iter().find(|it| body.starts_with(it))
    else {
        return Ok(None);
    };
    let is_raw = cursor.take(rest.len() - body.len() + quote.len()).starts_with(['r', 'R']);
    let mut text = String::new();
    while !cursor.eat(quote) {
        let offset = cursor.offset();
        match next_char(cursor)? {
            '\\' if is_raw => text.extend(['\\', next_char(cursor)?]),
            '\\' => unescape(cursor, &mut text).ok_or_else(|| match cursor.rest() {
                rest if rest.is_empty() || cursor.ran_out => cursor.unfinished(),
                _ => {
                    Error::new(ErrorKind::InvalidArguments, offset, "an escape gives no character")
                }
            })?,
            c => text.push(c),
        }
    }
    Ok(Some(text))
}

fn next_char(cursor: &mut Cursor<'_>) -> Result<char, Error> {
    let c = cursor.rest().chars().next().ok_or_else(|| cursor.unfinished())?;
    cursor.take(c.len_utf8());
    Ok(c)
}

/// Reads what follows a backslash. As in Python, one that starts no escape stays, also before `/`.
fn unescape(cursor: &mut Cursor<'_>, text: &mut String) -> Option<()> {
    if cursor.rest().starts_with(|c: char| c.is_digit(8)) {
        text.push(char::from_u32(code(cursor, 8, 1, 3)?)?);
        return Some(());
    }
    match next_char(cursor).ok()? {
        '\n' => {}
        c @ ('\\' | '\'' | '"') => text.push(c),
        c if let Some(at) = "abfnrtv".find(c) => text.push(b"\x07\x08\x0c\n\r\t\x0b"[at].into()),
        'x' => text.push(char::from_u32(code(cursor, 16, 2, 2)?)?),
        'U' => text.push(char::from_u32(code(cursor, 16, 8, 8)?)?),
        'u' => {
            let first = code(cursor, 16, 4, 4)? as u16;
            // JSON writes a character beyond U+FFFF as two of these.
            let is_half = (0xd800..0xdc00).contains(&first) && cursor.eat("\\u");
            let second = if is_half { Some(code(cursor, 16, 4, 4)? as u16) } else { None };
            text.push(char::decode_utf16([first].into_iter().chain(second)).next()?.ok()?);
        }
        // A character by its name would take Unicode's whole table.
        'N' => return None,
        c => text.extend(['\\', c]),
    }
    Some(())
}

/// Reads a number of `min` to `max` digits.
fn code(cursor: &mut Cursor<'_>, radix: u32, min: usize, max: usize) -> Option<u32> {
    let len = cursor.rest().chars().take(max).take_while(|c| c.is_digit(radix)).count();
    u32::from_str_radix(cursor.take(len), radix).ok().filter(|_| len >= min)
}
