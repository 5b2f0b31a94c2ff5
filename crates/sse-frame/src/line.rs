use crate::breaks::{find_break, is_break};

/// What one line means. A value is always a suffix of its line.
pub(crate) enum Line<'a> {
    Data(&'a [u8]),
    Event(&'a [u8]),
    Id(&'a [u8]),
    Retry(&'a [u8]),
    Comment,
    Ignored,
}

impl<'a> Line<'a> {
    /// Reads a line that is not blank, given without its terminator.
    #[inline(always)]
    pub(crate) fn parse(line: &'a [u8]) -> Self {
        let field = |name: &[u8]| match line.strip_prefix(name)? {
            [b':', b' ', value @ ..] | [b':', value @ ..] | value @ [] => Some(value),
            _ => None,
        };
        if let Some(value) = field(b"data") {
            Self::Data(value)
        } else if let Some(value) = field(b"event") {
            Self::Event(value)
        } else if let Some(value) = field(b"id") {
            Self::Id(value)
        } else if let Some(value) = field(b"retry") {
            Self::Retry(value)
        } else if line.starts_with(b":") {
            Self::Comment
        } else {
            Self::Ignored
        }
    }
}

/// The lines of a frame, without their terminators.
pub(crate) fn lines(mut raw: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let start = raw.iter().position(|&byte| !is_break(byte))?;
        let rest = &raw[start..];
        let line;
        (line, raw) = rest.split_at(find_break(rest).unwrap_or(rest.len()));
        Some(line)
    })
}

/// The values of a frame's `data` lines.
pub(crate) fn data_lines(raw: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines(raw).filter_map(|line| match Line::parse(line) {
        Line::Data(value) => Some(value),
        _ => None,
    })
}

/// The last `id` of a frame that counts: one with a NUL in it does not.
pub(crate) fn id(raw: &[u8]) -> Option<&[u8]> {
    let ids = lines(raw).filter_map(|line| match Line::parse(line) {
        Line::Id(value) if !value.contains(&0) => Some(value),
        _ => None,
    });
    ids.last()
}

/// The last `retry` of a frame that is all digits, in milliseconds. A huge one saturates.
pub(crate) fn retry(raw: &[u8]) -> Option<u64> {
    let push_digit = |sum: u64, &byte: &u8| {
        let digit = char::from(byte).to_digit(10)?;
        Some(sum.saturating_mul(10).saturating_add(digit.into()))
    };
    let times = lines(raw).filter_map(|line| match Line::parse(line) {
        Line::Retry(value @ [_, ..]) => value.iter().try_fold(0, push_digit),
        _ => None,
    });
    times.last()
}
