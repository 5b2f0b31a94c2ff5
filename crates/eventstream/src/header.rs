use nom::bytes::complete::take;
use nom::error::ParseError;
use nom::number::complete::{be_i8, be_i16, be_i32, be_i64, be_u8, be_u16, be_u128};
use nom::{IResult, Parser as _};

use crate::ErrorKind;

/// One of a message's headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Header<'a> {
    /// The name, such as `:event-type`.
    pub name: &'a str,
    /// The value.
    pub value: Value<'a>,
}

/// A header's value. The wire has ten types, because `true` and `false` are one each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Value<'a> {
    /// Types 0 (true) and 1 (false).
    Bool(bool),
    /// Type 2.
    Byte(i8),
    /// Type 3.
    Short(i16),
    /// Type 4.
    Int(i32),
    /// Type 5.
    Long(i64),
    /// Type 6.
    Bytes(&'a [u8]),
    /// Type 7.
    String(&'a str),
    /// Type 8: milliseconds since the Unix epoch.
    Timestamp(i64),
    /// Type 9.
    Uuid([u8; 16]),
}

impl<'a> Header<'a> {
    /// A header to [write](crate::write_message).
    pub const fn new(name: &'a str, value: Value<'a>) -> Self {
        Self { name, value }
    }
}

impl<'a> Value<'a> {
    /// The text, if this is a [`Value::String`].
    #[inline]
    pub fn as_str(&self) -> Option<&'a str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }
}

/// The byte that gives a value's type.
pub(crate) mod tag {
    pub(crate) const TRUE: u8 = 0;
    pub(crate) const FALSE: u8 = 1;
    pub(crate) const BYTE: u8 = 2;
    pub(crate) const SHORT: u8 = 3;
    pub(crate) const INT: u8 = 4;
    pub(crate) const LONG: u8 = 5;
    pub(crate) const BYTES: u8 = 6;
    pub(crate) const STRING: u8 = 7;
    pub(crate) const TIMESTAMP: u8 = 8;
    pub(crate) const UUID: u8 = 9;
}

/// Checks every header of a section.
pub(crate) fn validate(section: &[u8]) -> Result<(), ErrorKind> {
    let mut reader = Reader::new(section);
    while !reader.rest.is_empty() {
        reader.read()?;
    }
    Ok(())
}

/// The value of the first header called `name` in a valid section.
#[inline]
pub(crate) fn find<'a>(mut section: &'a [u8], name: &str) -> Option<Value<'a>> {
    loop {
        let entry = take_entry(&mut section).ok()?;
        if entry.name == name.as_bytes() {
            return entry.value(text).ok();
        }
    }
}

/// Reads the headers of a section in order.
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
    /// The whole section, if it happens to be UTF-8. One of short strings is, and slicing it is
    /// far cheaper than checking each name and value alone.
    as_text: Option<&'a str>,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn new(section: &'a [u8]) -> Self {
        Self { rest: section, as_text: text(section).ok() }
    }

    #[inline(always)]
    fn read(&mut self) -> Result<Header<'a>, ErrorKind> {
        let entry = take_entry(&mut self.rest)?;
        let text = |part: &'a [u8]| {
            let sliced = self.as_text.and_then(|whole| {
                let start = part.as_ptr().addr() - whole.as_ptr().addr();
                whole.get(start..start + part.len())
            });
            sliced.map_or_else(|| text(part), Ok)
        };
        Ok(Header { name: text(entry.name)?, value: entry.value(text)? })
    }
}

impl<'a> Iterator for Reader<'a> {
    type Item = Header<'a>;

    #[inline]
    fn next(&mut self) -> Option<Header<'a>> {
        self.read().ok()
    }
}

/// A header whose text is still bytes, so that a search pays for no UTF-8 check on the way.
struct Entry<'a> {
    name: &'a [u8],
    tag: u8,
    value: Value<'a>,
}

impl<'a> Entry<'a> {
    #[inline(always)]
    fn value(
        &self,
        text: impl Fn(&'a [u8]) -> Result<&'a str, ErrorKind>,
    ) -> Result<Value<'a>, ErrorKind> {
        match self.value {
            Value::Bytes(bytes) if self.tag == tag::STRING => text(bytes).map(Value::String),
            value => Ok(value),
        }
    }
}

#[inline]
fn text(bytes: &[u8]) -> Result<&str, ErrorKind> {
    str::from_utf8(bytes).map_err(|_| ErrorKind::HeaderNotUtf8)
}

#[inline(always)]
fn take_entry<'a>(section: &mut &'a [u8]) -> Result<Entry<'a>, ErrorKind> {
    match entry(section) {
        Ok((rest, entry)) => {
            *section = rest;
            Ok(entry)
        }
        Err(nom::Err::Error(Fault(kind)) | nom::Err::Failure(Fault(kind))) => Err(kind),
        Err(nom::Err::Incomplete(_)) => Err(ErrorKind::HeaderOverrun),
    }
}

#[inline(always)]
fn entry(input: &[u8]) -> IResult<&[u8], Entry<'_>, Fault> {
    let (input, name) = be_u8.flat_map(take).parse(input)?;
    let (input, tag) = be_u8(input)?;
    let (input, value) = match tag {
        tag::TRUE | tag::FALSE => (input, Value::Bool(tag == tag::TRUE)),
        tag::BYTE => be_i8.map(Value::Byte).parse(input)?,
        tag::SHORT => be_i16.map(Value::Short).parse(input)?,
        tag::INT => be_i32.map(Value::Int).parse(input)?,
        tag::LONG => be_i64.map(Value::Long).parse(input)?,
        tag::BYTES | tag::STRING => be_u16.flat_map(take).map(Value::Bytes).parse(input)?,
        tag::TIMESTAMP => be_i64.map(Value::Timestamp).parse(input)?,
        tag::UUID => be_u128.map(|uuid| Value::Uuid(uuid.to_be_bytes())).parse(input)?,
        _ => return Err(nom::Err::Failure(Fault(ErrorKind::UnknownHeaderType))),
    };
    Ok((input, Entry { name, tag, value }))
}

/// Keeps nom's traits off the public [`ErrorKind`].
struct Fault(ErrorKind);

impl ParseError<&[u8]> for Fault {
    /// The combinators used here fail only for lack of bytes.
    fn from_error_kind(_: &[u8], _: nom::error::ErrorKind) -> Self {
        Self(ErrorKind::HeaderOverrun)
    }

    fn append(_: &[u8], _: nom::error::ErrorKind, other: Self) -> Self {
        other
    }
}
