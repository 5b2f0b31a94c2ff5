//! A few bytes of a bad frame with the place marked, as a compiler shows a line of code.

use std::fmt::Write;
use std::io;
use std::ops::Range;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::frame::{Frame, Framing};
use super::page::{MARGIN, PLAIN, Page};
use crate::terminal;

/// Bytes kept on each side of the place: more than a line shows.
const REACH: usize = 400;
const ROW: usize = 16;

pub struct Excerpt {
    /// As in ":7:31, frame 4, byte 912".
    place: String,
    lines: Lines,
    label: String,
}

enum Lines {
    /// Each part is a list of characters as shown, so that none is cut in two.
    Text {
        number: Option<u64>,
        before: Vec<String>,
        marked: Vec<String>,
        after: Vec<String>,
    },
    Hex {
        offset: u64,
        bytes: Vec<u8>,
        marked: Range<usize>,
    },
}

impl Excerpt {
    /// Marks `span` of a frame's bytes. An empty span is the place between two.
    pub fn of_frame(frame: &Frame, span: Range<usize>, label: impl Into<String>) -> Self {
        let before = &frame.raw[..span.start];
        let place = format!("frame {}, byte {}", frame.number, frame.offset + span.start as u64);
        let is_payload =
            frame.payload.len() < frame.raw.len() && frame.payload.contains(&span.start);
        if frame.framing == Framing::EventStream {
            let lines = if is_payload {
                let Range { start, end } = frame.payload;
                Lines::text(&frame.raw[start..end], span.start - start..span.end - start, None)
            } else {
                Lines::hex(frame, span)
            };
            return Self { place: format!(", {place}"), lines, label: label.into() };
        }
        let line =
            frame.line.map(|first| first + memchr::memchr_iter(b'\n', before).count() as u64);
        let column = 1 + String::from_utf8_lossy(&before[line_start(before)..]).chars().count();
        let position = line.map(|line| format!(":{line}:{column}")).unwrap_or_default();
        let lines = Lines::text(&frame.raw, span, line);
        Self { place: format!("{position}, {place}"), lines, label: label.into() }
    }

    /// Marks `span` of text that is in no one frame.
    pub fn of_text(place: &str, text: &[u8], span: Range<usize>, label: impl Into<String>) -> Self {
        let lines = Lines::text(text, span, None);
        Self { place: format!(", {place}"), lines, label: label.into() }
    }

    pub fn write(&self, page: &mut Page, file: &str, style: Style) -> io::Result<()> {
        let margin = match &self.lines {
            Lines::Text { number, .. } => number.map_or(1, |number| number.to_string().len()),
            Lines::Hex { offset, bytes, .. } => (offset + bytes.len() as u64).to_string().len(),
        };
        let gutter = |page: &mut Page, number: Option<u64>| {
            let number = number.map(|number| number.to_string()).unwrap_or_default();
            page.put(MARGIN, format_args!("{number:>margin$} |"))?.pad(1);
            io::Result::Ok(())
        };
        page.pad(margin).put(MARGIN, "-->")?.pad(1);
        page.put(PLAIN, format_args!("{file}{}", self.place))?.end()?;
        gutter(page, None)?;
        page.end()?;

        let (indent, width) = match &self.lines {
            Lines::Text { number, before, marked, after } => {
                gutter(page, *number)?;
                let room = page.room();
                // What follows the place gets a third of the line, or more if the rest is short.
                let rest = width_of(marked) + width_of(after);
                let before = fit(before.iter().rev(), room - 1 - rest.min(room / 3));
                let before: String = before.into_iter().rev().collect();
                let marked = fit(marked.iter(), room.saturating_sub(before.width())).concat();
                let room = room.saturating_sub(before.width() + marked.width());
                let after = if marked.ends_with('…') { vec![] } else { fit(after.iter(), room) };
                page.put(PLAIN, &before)?.put(style, &marked)?.put(PLAIN, after.concat())?.end()?;
                (before.width(), marked.width())
            }
            Lines::Hex { offset, bytes, marked } => {
                for (row, offset) in bytes.chunks(ROW).zip((*offset..).step_by(ROW)) {
                    gutter(page, Some(offset))?;
                    page.put(PLAIN, hex_row(row))?.end()?;
                }
                (marked.start * 3, (marked.len() * 3).saturating_sub(1))
            }
        };
        gutter(page, None)?;
        self.write_mark(page, indent, width.max(1), style)
    }

    /// The label goes after the carets, or before them, or else below.
    fn write_mark(
        &self,
        page: &mut Page,
        indent: usize,
        width: usize,
        style: Style,
    ) -> io::Result<()> {
        let (carets, label, start) = ("^".repeat(width), &self.label, page.column());
        if label.is_empty() || indent + width + 1 + label.width() <= page.room() {
            page.pad(indent).put(style, carets)?.pad(1).put(style, label)?;
        } else if let Some(indent) = indent.checked_sub(label.width() + 1) {
            page.pad(indent).put(style, label)?.pad(1).put(style, carets)?;
        } else {
            page.pad(indent).put(style, carets)?.end()?;
            page.pad(start - 2).put(MARGIN, "=")?.pad(1).put_wrapped(style, label)?;
        }
        page.end()
    }
}

impl Lines {
    /// The line on which `span` starts.
    fn text(bytes: &[u8], span: Range<usize>, number: Option<u64>) -> Self {
        let (before, rest) = bytes.split_at(span.start);
        let before = &before[line_start(before).max(before.len().saturating_sub(REACH))..];
        let rest = &rest[..memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len()).min(REACH)];
        let (marked, after) = rest.split_at(span.len().min(rest.len()));
        Self::Text { number, before: shown(before), marked: shown(marked), after: shown(after) }
    }

    /// Up to three rows, the last of which holds `span`.
    fn hex(frame: &Frame, span: Range<usize>) -> Self {
        let last_row = span.start.saturating_sub(ROW / 2 + ROW / 4);
        let last_row = if last_row < 2 * ROW { span.start / ROW * ROW } else { last_row };
        let (start, end) = (last_row.saturating_sub(2 * ROW), frame.raw.len().min(last_row + ROW));
        let marked = span.start - last_row..span.end.min(end) - last_row;
        Self::Hex {
            offset: frame.offset + start as u64,
            bytes: frame.raw[start..end].to_vec(),
            marked,
        }
    }
}

fn line_start(before: &[u8]) -> usize {
    memchr::memrchr2(b'\r', b'\n', before).map_or(0, |at| at + 1)
}

fn shown(bytes: &[u8]) -> Vec<String> {
    let mut pieces = Vec::new();
    for chunk in bytes.utf8_chunks() {
        pieces
            .extend(chunk.valid().chars().map(|c| terminal::one_line(&c.to_string()).into_owned()));
        pieces.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    pieces
}

fn width_of(pieces: &[String]) -> usize {
    pieces.iter().map(|piece| piece.width()).sum()
}

/// The first pieces that fit, ending in an ellipsis if that is not all of them.
fn fit<'a>(pieces: impl Iterator<Item = &'a String>, room: usize) -> Vec<&'a str> {
    let mut kept: Vec<&str> = pieces.map(String::as_str).collect();
    let mut width: usize = kept.iter().map(|piece| piece.width()).sum();
    if width > room {
        while width >= room
            && let Some(piece) = kept.pop()
        {
            width -= piece.width();
        }
        kept.extend((room > 0).then_some("…"));
    }
    kept
}

fn hex_row(row: &[u8]) -> String {
    let hex = row.iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x} ");
        hex
    });
    let visible = |&byte: &u8| if (b' '..=b'~').contains(&byte) { byte.into() } else { '.' };
    format!("{hex:width$} {}", row.iter().map(visible).collect::<String>(), width = 3 * ROW)
}
