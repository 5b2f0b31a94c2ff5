//! The list of frames, written as they arrive.

use std::io;
use std::time::Duration;

use wirefold::Dialect;

use super::frame::{Frame, Framing, framing_name};
use super::meaning::Meaning;
use super::page::{BOLD, FAINT, PLAIN, Page, count, duration};
use crate::input::Input;
use crate::terminal::clip;

/// Rows kept while the dialect is unknown, since nothing is printed for a file in none.
const MAX_WAITING: usize = 1000;

/// A frame, or a run of like frames.
pub struct Row {
    first: u64,
    last: u64,
    offset: u64,
    at: Option<Duration>,
    label: String,
    meaning: Meaning,
}

pub struct Table {
    name: String,
    /// What was around the body.
    wrapping: Vec<String>,
    has_times: bool,
    folds: bool,
    /// Set once the heading is out.
    label_width: Option<usize>,
    /// The run that may yet grow.
    run: Option<Row>,
    waiting: Vec<Row>,
    unlisted: u64,
}

impl Row {
    pub fn new(frame: &Frame, at: Option<Duration>, meaning: Meaning) -> Self {
        let label = frame.event().to_owned();
        Self { first: frame.number, last: frame.number, offset: frame.offset, at, label, meaning }
    }

    /// Takes in the next frame, which is a copy of the last.
    pub fn repeat(&mut self) {
        self.last += 1;
    }
}

impl Table {
    pub fn new(name: &str, input: &Input, folds: bool) -> Self {
        let request = input.tape().map(|tape| {
            format!("a tape of {} {}", tape.request().method(), clip(tape.request().path(), 100))
        });
        let status = input.status().map(|status| format!("HTTP {}", status.as_u16()));
        let layers = input.layers().iter().map(|&layer| layer.to_owned());
        Self {
            name: name.to_owned(),
            wrapping: request.into_iter().chain(status).chain(layers).collect(),
            has_times: input.timed_tape().is_some(),
            folds,
            label_width: None,
            run: None,
            waiting: Vec::new(),
            unlisted: 0,
        }
    }

    /// Writes the heading and the rows so far, unless that has been done.
    pub fn start(
        &mut self,
        page: &mut Page,
        dialect: Option<Dialect>,
        framing: Framing,
    ) -> io::Result<()> {
        if self.label_width.is_some() {
            return Ok(());
        }
        let label_width = label_width(dialect, framing).min(page.room() / 4);
        self.label_width = Some(label_width);

        page.put(PLAIN, format_args!("{}: ", self.name))?;
        page.put(BOLD, dialect.map_or("an error", Dialect::name))?;
        page.put(PLAIN, format_args!(", as {}", framing_name(framing)))?;
        if !self.wrapping.is_empty() {
            page.put(PLAIN, format_args!(" ({})", self.wrapping.join(", ")))?;
        }
        page.end()?;
        page.end()?;
        self.write_cells(page, FAINT, ["frame", "byte", "time", "event"])?;
        page.put(FAINT, "meaning")?.end()?;

        for row in std::mem::take(&mut self.waiting) {
            self.write(page, row)?;
        }
        if self.unlisted > 0 {
            page.put(FAINT, format_args!("{} not listed", count(self.unlisted, "frame")))?.end()?;
        }
        Ok(())
    }

    pub fn add(&mut self, page: &mut Page, row: Row) -> io::Result<()> {
        match &mut self.run {
            Some(run) if run.label == row.label && run.meaning.goes_on_with(&row.meaning) => {
                run.last = row.last;
                run.meaning.absorb(row.meaning);
                Ok(())
            }
            _ if !self.folds => self.write(page, row),
            _ => self.run.replace(row).map_or(Ok(()), |run| self.write(page, run)),
        }
    }

    pub fn finish(mut self, page: &mut Page, last: Option<Row>) -> io::Result<()> {
        last.map_or(Ok(()), |row| self.add(page, row))?;
        self.run.take().map_or(Ok(()), |run| self.write(page, run))
    }

    fn write(&mut self, page: &mut Page, row: Row) -> io::Result<()> {
        let Some(label_width) = self.label_width else {
            if self.waiting.len() < MAX_WAITING {
                self.waiting.push(row);
            } else {
                self.unlisted += 1 + row.last - row.first;
            }
            return Ok(());
        };
        let Row { first, last, .. } = row;
        let frames = if first == last { first.to_string() } else { format!("{first}-{last}") };
        let time = row.at.map(duration).unwrap_or_default();
        self.write_cells(page, PLAIN, [&frames, &row.offset.to_string(), &time, &row.label])?;
        if label_width == 0 && !row.label.is_empty() {
            page.put(PLAIN, clip(&row.label, page.room() / 2))?.pad(2);
        }
        row.meaning.write(page)?;
        page.end()
    }

    fn write_cells(
        &self,
        page: &mut Page,
        style: anstyle::Style,
        [frames, offset, time, label]: [&str; 4],
    ) -> io::Result<()> {
        page.put(style, format_args!("{frames:>9}"))?.put(FAINT, format_args!(" {offset:>8}"))?;
        if self.has_times {
            page.put(style, format_args!(" {time:>8}"))?;
        }
        page.pad(2);
        if let Some(width @ 1..) = self.label_width {
            let end = page.column() + width + 2;
            page.put(style, shorten(label, width))?.pad_to(end);
        }
        Ok(())
    }
}

/// Keeps the last word of a name such as `code_interpreter_call_code.delta`.
fn shorten(label: &str, width: usize) -> String {
    match label.rfind(['.', '_']).map(|at| label.split_at(at)) {
        Some((start, end)) if end.len() < width - 4 => clip(start, width - end.len()) + end,
        _ => clip(label, width),
    }
}

/// Rows go out before the longest name of an event is known.
fn label_width(dialect: Option<Dialect>, framing: Framing) -> usize {
    match dialect {
        _ if !matches!(framing, Framing::Sse | Framing::EventStream) => 0,
        None | Some(Dialect::OpenAiChat | Dialect::Gemini | Dialect::BedrockInvoke) => 0,
        Some(Dialect::OpenAiResponses) => "function_call_arguments.delta".len(),
        Some(Dialect::GeminiInteractions) => "interaction.status_update".len(),
        Some(_) => "content_block_delta".len(),
    }
}
