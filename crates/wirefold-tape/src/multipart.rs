//! The parts of a multipart body (RFC 7578) that is all in memory.

use memchr::memmem;

use crate::body::MAX_FIELDS;

pub struct Part<'a> {
    pub name: String,
    pub filename: Option<String>,
    pub content_type: Option<String>,
    pub content: &'a [u8],
}

/// None unless the type is multipart and the body is well formed. It stops once it has more parts
/// than a form may have fields.
pub fn parse<'a>(media_type: &str, body: &'a [u8]) -> Option<Vec<Part<'a>>> {
    if !media_type.get(..10)?.eq_ignore_ascii_case("multipart/") {
        return None;
    }
    let delimiter = format!("\r\n--{}", parameter(media_type, "boundary")?);
    let finder = memmem::Finder::new(&delimiter);
    // The first delimiter needs no line break before it.
    let mut rest = match body.strip_prefix(&delimiter.as_bytes()[2..]) {
        Some(rest) => rest,
        None => &body[finder.find(body)? + delimiter.len()..],
    };
    let mut parts = Vec::new();
    while !rest.starts_with(b"--") && parts.len() <= MAX_FIELDS {
        let end = finder.find(rest)?;
        parts.push(part(&rest[..end])?);
        rest = &rest[end + delimiter.len()..];
    }
    Some(parts)
}

fn part(bytes: &[u8]) -> Option<Part<'_>> {
    let head_end = memmem::find(bytes, b"\r\n\r\n")?;
    let head = String::from_utf8_lossy(&bytes[..head_end]);
    let header = |wanted: &str| {
        let mut headers = head.lines().filter_map(|line| line.split_once(':'));
        Some(headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?.1.trim())
    };
    let disposition = header("content-disposition").unwrap_or_default();
    Some(Part {
        name: parameter(disposition, "name").unwrap_or_default().to_owned(),
        filename: parameter(disposition, "filename").map(str::to_owned),
        content_type: header("content-type").map(str::to_owned),
        content: &bytes[head_end + 4..],
    })
}

/// The value of `; wanted=value` or `; wanted="value"`.
fn parameter<'a>(header: &'a str, wanted: &str) -> Option<&'a str> {
    let mut quoted = false;
    let pieces = header.split(|c| {
        quoted ^= c == '"';
        c == ';' && !quoted
    });
    let mut parameters = pieces.filter_map(|piece| piece.split_once('='));
    let (_, value) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))?;
    Some(value.trim().trim_matches('"'))
}
