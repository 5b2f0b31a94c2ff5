//! Reads calls, by the table of spellings, from a text that has all arrived.

mod depth;
mod json;
mod python;
mod tagged;
mod unescaped;
mod value;

use wirefold_kit::excerpt;

use self::depth::MAX_DEPTH;
use crate::cursor::Cursor;
use crate::event::Verdict;
use crate::schema::Schema;
use crate::spellings::{AFTER_PROSE, AFTER_TURN, WRAPPED};
use crate::syntax::{Body, Syntax};
use crate::tags::{self, Meaning, Sighting};
use crate::{Call, Ending, Error, ErrorKind, Family, Tools};

/// Reads all that follows the prose. `family` is the one that the prose has shown, if any.
pub(crate) fn read_to_end(
    mut cursor: Cursor<'_>,
    mut family: Option<Family>,
    tools: Option<&Tools>,
    ending: Ending,
) -> Result<Verdict, Error> {
    let mut agree = |next: Family, offset| match family.replace(next) {
        Some(first) if first != next => {
            let description = format!("{next} markup follows {first} markup");
            Err(Error::new(ErrorKind::MixedFamilies, offset, description))
        }
        _ => Ok(()),
    };
    let mut calls = Vec::new();
    if cursor.rest().starts_with(AFTER_PROSE) {
        agree(WRAPPED, cursor.offset())?;
        cursor.take(AFTER_PROSE.len());
    }
    loop {
        cursor.skip_whitespace();
        let sighting = tags::sight(cursor.rest(), Some(ending), |_, _| true);
        let Sighting::Tag(_, Meaning::Call(syntax)) = sighting else { break };
        // Read first: a call that is cut after a tag that families share is of no known family.
        let offset = cursor.offset();
        read(&mut cursor, syntax, tools, &mut calls)?;
        agree(syntax.family, offset)?;
    }
    if cursor.rest().starts_with(AFTER_TURN) {
        agree(WRAPPED, cursor.offset())?;
        cursor.take(AFTER_TURN.len());
        cursor.skip_whitespace();
    }
    if !cursor.rest().is_empty() {
        let last = if calls.is_empty() { "the end of the prose" } else { "a call" };
        let description = format!("{} follows {last}", excerpt(cursor.rest()));
        return Err(Error::new(ErrorKind::StrayText, cursor.offset(), description));
    }
    Ok(Verdict { family, calls, note: None })
}

/// Reads the first tag of `syntax`, and the call or calls that it opens.
pub(crate) fn read(
    cursor: &mut Cursor<'_>,
    syntax: &Syntax,
    tools: Option<&Tools>,
    calls: &mut Vec<Call>,
) -> Result<(), Error> {
    cursor.take(syntax.tag.len());
    let Some(list) = &syntax.list else {
        calls.push(read_one(cursor, syntax, tools)?);
        return Ok(());
    };
    cursor.expect(list.open)?;
    loop {
        calls.push(read_one(cursor, syntax, tools)?);
        if cursor.read(list.close).is_some() {
            return Ok(());
        }
        cursor.expect(list.separator)?;
    }
}

fn read_one(
    cursor: &mut Cursor<'_>,
    syntax: &Syntax,
    tools: Option<&Tools>,
) -> Result<Call, Error> {
    let offset = cursor.offset();
    let fitting = syntax.forms.iter().find_map(|form| Some((form, cursor.read(form.head)?)));
    let (form, head) = fitting.ok_or_else(|| cursor.misfit())?;
    let mut call =
        Call { id: head.id.map(str::to_owned), name: head.name.to_owned(), ..Call::default() };

    let members = match &form.body {
        Body::Json => {
            call.arguments = json::object(cursor, MAX_DEPTH)?.to_owned();
            None
        }
        Body::Envelope => {
            call = json::envelope(cursor)?;
            None
        }
        Body::Parameters(tags) => Some(tagged::parameters(cursor, tags)?),
        Body::Elements(bracket) => Some(tagged::elements(cursor, bracket, MAX_DEPTH)?),
        Body::Python => Some(python::arguments(cursor, MAX_DEPTH)?),
        Body::Unescaped(quote) => Some(unescaped::object(cursor, quote, MAX_DEPTH)?),
    };
    cursor.expect(form.foot)?;

    let schema = tools.map_or(Some(Schema::ANY), |tools| tools.parameters(&call.name));
    let schema = schema.ok_or_else(|| {
        let description = format!("the tool {} is not declared", excerpt(&call.name));
        Error::new(ErrorKind::UndeclaredTool, offset, description)
    })?;
    if let Some(members) = members {
        call.arguments = value::to_json(&members, schema)?;
    }
    Ok(call)
}
