//! A line of a bad frame with the place marked, as a compiler shows a line of code.

use annotate_snippets::{AnnotationKind, Element, Level, Snippet};
use memchr::{memchr_iter, memchr2, memrchr2};

use super::frame::Frame;
use crate::terminal::one_line;

/// Bytes kept on each side of the place: more than a line shows.
const REACH: usize = 400;

/// The line, and where it is.
pub type Excerpt = [Element<'static>; 2];

/// Marks the byte `at` of a frame, or its end.
pub fn of_frame(frame: &Frame, at: usize, label: &str) -> Excerpt {
    let before = &frame.raw[..at];
    let line = frame.line.map(|first| first as usize + memchr_iter(b'\n', before).count());
    let column = 1 + String::from_utf8_lossy(&before[line_start(before)..]).chars().count();
    let position = line.map(|line| format!(":{line}:{column}")).unwrap_or_default();
    let (Frame { file, number, .. }, byte) = (frame, frame.offset + at as u64);
    of_text(&format!("{file}{position}, frame {number}, byte {byte}"), line, &frame.raw, at, label)
}

/// `line` is the number of the line that `at` is on, if it has one.
pub fn of_text(place: &str, line: Option<usize>, text: &[u8], at: usize, label: &str) -> Excerpt {
    let (before, rest) = text.split_at(at);
    let before = shown(&before[line_start(before).max(at.saturating_sub(REACH))..]);
    let rest = shown(&rest[..memchr2(b'\r', b'\n', rest).unwrap_or(rest.len()).min(REACH)]);
    let mark = AnnotationKind::Primary.span(before.len()..before.len()).label(label.to_owned());
    let snippet = Snippet::source(before + &rest).annotation(mark);
    let snippet = snippet.line_start(line.unwrap_or(1)).line_numbering(line.is_some());
    [snippet.into(), Level::NOTE.with_name("at").message(one_line(place).into_owned()).into()]
}

fn line_start(before: &[u8]) -> usize {
    memrchr2(b'\r', b'\n', before).map_or(0, |at| at + 1)
}

fn shown(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks();
    chunks.map(|it| format!("{}{}", one_line(it.valid()), it.invalid().escape_ascii())).collect()
}
