//! The list of frames, written as they arrive.

use std::time::Duration;

use super::frame::Frame;
use super::meaning::Meaning;
use super::page::{FAINT, PLAIN, Page, duration};

/// That of most events' names. Rows go out before the longest is known.
const EVENT_WIDTH: usize = "content_block_delta".len();

#[derive(Default)]
pub struct Table {
    pub page: Page,
    has_times: bool,
    folds: bool,
    /// The run that may yet grow.
    run: Option<Row>,
}

/// A frame, or a run of like frames.
struct Row {
    first: u64,
    last: u64,
    offset: u64,
    at: Option<Duration>,
    event: String,
    meaning: Meaning,
}

impl Table {
    pub fn new(has_times: bool, folds: bool) -> Self {
        let mut table = Self { page: Page::new(), has_times, folds, run: None };
        table.page.line([(FAINT, table.cells("frame", "byte", "time") + "  meaning")]);
        table
    }

    pub fn add(&mut self, frame: &Frame, at: Option<Duration>, meaning: Meaning) {
        let (&Frame { number, offset, .. }, event) = (frame, frame.event());
        match &mut self.run {
            Some(run) if run.event == event && run.meaning.goes_on_with(&meaning) => {
                run.last = number;
                run.meaning.absorb(meaning);
            }
            _ => {
                self.end_run();
                let event = event.to_owned();
                self.run = Some(Row { first: number, last: number, offset, at, event, meaning });
            }
        }
        if !self.folds {
            self.end_run();
        }
    }

    /// Takes in a copy of the last frame, and tells whether there was a run for it.
    pub fn repeat(&mut self) -> bool {
        self.run.as_mut().map(|run| run.last += 1).is_some()
    }

    pub fn end_run(&mut self) {
        let Some(Row { first, last, offset, at, event, meaning }) = self.run.take() else { return };
        let frames = if first == last { first.to_string() } else { format!("{first}-{last}") };
        let mut cells =
            self.cells(&frames, &offset.to_string(), &at.map(duration).unwrap_or_default());
        if !event.is_empty() {
            let width = if meaning.is_empty() { 0 } else { EVENT_WIDTH };
            cells += &format!("  {event:width$}");
        }
        let parts = meaning.into_parts(self.page.width.saturating_sub(cells.len()));
        self.page.line([(PLAIN, cells)].into_iter().chain(parts));
    }

    fn cells(&self, frames: &str, offset: &str, time: &str) -> String {
        let time = if self.has_times { format!(" {time:>8}") } else { String::new() };
        format!("{frames:>9} {offset:>8}{time}")
    }
}
