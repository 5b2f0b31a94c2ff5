//! Finds where a frame ends, and where its fields lie.

use memchr::memchr2_iter;
use wirefold_kit::tail::append;

use crate::breaks::{find_break, find_break_inline, is_break};
use crate::line::{Line, data_lines};

/// What one pass over a frame learns. Positions, not slices, so the parser is free to move on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fields {
    pub(crate) name: Span,
    /// The last `data` line's value.
    pub(crate) data: Span,
    pub(crate) data_lines: usize,
    pub(crate) has_id: bool,
    pub(crate) has_retry: bool,
    pub(crate) has_ignored: bool,
}

/// A value's place in its frame. No value starts a frame, so the default means that there is none.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    start: usize,
    end: usize,
}

impl Span {
    #[inline]
    pub(crate) fn of(self, raw: &[u8]) -> Option<&[u8]> {
        if self.start == 0 { None } else { raw.get(self.start..self.end) }
    }
}

/// Reads the frame that starts `bytes`, and gives its length if it ends there.
#[inline(always)]
pub(crate) fn scan(bytes: &[u8]) -> (Fields, Option<usize>) {
    let mut fields = Fields::default();
    if bytes.starts_with(b":") {
        return (fields, find_break(bytes).map(|at| at + 1));
    }
    let mut rest = bytes;
    while !rest.is_empty() {
        let (line, after) = rest.split_at(find_break_inline(rest).unwrap_or(rest.len()));
        let end = bytes.len() - after.len();
        let span = |value: &[u8]| Span { start: end - value.len(), end };
        match Line::parse(line) {
            Line::Data(value) => {
                fields.data = span(value);
                fields.data_lines += 1;
            }
            Line::Event(value) => fields.name = span(value),
            Line::Id(_) => fields.has_id = true,
            Line::Retry(_) => fields.has_retry = true,
            Line::Comment => {}
            Line::Ignored => fields.has_ignored = true,
        }
        let ([b'\r', b'\n', next @ ..] | [_, next @ ..] | next @ []) = after;
        rest = next;
        if rest.first().is_some_and(|&byte| is_break(byte)) {
            return (fields, Some(bytes.len() - rest.len() + 1));
        }
    }
    (fields, None)
}

/// How many bytes of `more` finish the frame that began with `head`, if it ends there.
///
/// Only the two ends of `head` are read, so a frame that comes in many chunks costs linear time.
pub(crate) fn find_end(head: &[u8], more: &[u8]) -> Option<usize> {
    let is_comment = head.starts_with(b":");
    let ends_frame = |&at: &usize| {
        let before = more[..at].last().or(head.last());
        is_comment || matches!((before, more[at]), (Some(b'\n'), _) | (Some(b'\r'), b'\r'))
    };
    memchr2_iter(b'\n', b'\r', more).find(ends_frame).map(|at| at + 1)
}

/// Appends a frame's `data` lines to `joined`, with LF between them.
pub(crate) fn join_data(raw: &[u8], joined: &mut Vec<u8>, limit: usize) {
    for (index, line) in data_lines(raw).enumerate() {
        if index > 0 {
            append(joined, b"\n", limit);
        }
        append(joined, line, limit);
    }
}
