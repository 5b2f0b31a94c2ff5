//! Where the report goes, and how its words and numbers look.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::terminal;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const ODD: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const KIND: Style = AnsiColor::Cyan.on_default();
pub const MARGIN: Style = AnsiColor::Blue.on_default().bold();

const WIDTH_OFF_TERMINAL: usize = 120;
const MIN_WIDTH: usize = 60;

/// Everything goes through [`put`](Self::put), so no text of a stream can steer the terminal.
pub struct Page {
    out: BufWriter<StdoutLock<'static>>,
    has_colour: bool,
    width: usize,
    column: usize,
    /// Spaces that are written only if something follows them.
    padding: usize,
}

impl Page {
    pub fn new(out: BufWriter<StdoutLock<'static>>) -> Self {
        let is_declined = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let size = terminal_size::terminal_size_of(io::stdout());
        let width = size.map_or(WIDTH_OFF_TERMINAL, |(width, _)| width.0.into()).max(MIN_WIDTH);
        let has_colour = io::stdout().is_terminal() && !is_declined;
        Self { out, has_colour, width, column: 0, padding: 0 }
    }

    /// The columns left on this line.
    pub fn room(&self) -> usize {
        self.width.saturating_sub(self.column)
    }

    pub fn column(&self) -> usize {
        self.column
    }

    pub fn put(&mut self, style: Style, text: impl Display) -> io::Result<&mut Self> {
        let text = text.to_string();
        let text = terminal::one_line(&text);
        if !text.is_empty() {
            let style = if self.has_colour { style } else { PLAIN };
            let padding = std::mem::take(&mut self.padding);
            write!(self.out, "{:padding$}{style}{text}{style:#}", "")?;
            self.column += text.width();
        }
        Ok(self)
    }

    /// Puts as much as fits on the line.
    pub fn put_clipped(&mut self, style: Style, text: &str) -> io::Result<&mut Self> {
        self.put(style, terminal::clip(text, self.room().max(1)))
    }

    /// Puts words, going on under the first when the line is full.
    pub fn put_wrapped(&mut self, style: Style, text: &str) -> io::Result<&mut Self> {
        let (indent, text) = (self.column, terminal::one_line(text));
        let mut line = String::new();
        for word in text.split_inclusive(' ') {
            if !line.is_empty() && line.width() + word.trim_end().width() > self.room() {
                self.put(style, std::mem::take(&mut line).trim_end())?.end()?;
                self.pad(indent);
            }
            line += word;
        }
        self.put(style, line)
    }

    pub fn pad(&mut self, columns: usize) -> &mut Self {
        self.padding += columns;
        self.column += columns;
        self
    }

    pub fn pad_to(&mut self, column: usize) -> &mut Self {
        self.pad(column.saturating_sub(self.column))
    }

    /// Starts a line of the summary.
    pub fn topic(&mut self, topic: &str) -> io::Result<&mut Self> {
        self.put(BOLD, format_args!("{topic:>13}")).map(|page| page.pad(2))
    }

    pub fn end(&mut self) -> io::Result<()> {
        (self.column, self.padding) = (0, 0);
        self.out.write_all(b"\n")
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// As in "1 frame" and "2 frames".
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn duration(time: Duration) -> String {
    if time.as_secs() < 10 {
        format!("{} ms", time.as_millis())
    } else {
        format!("{:.1} s", time.as_secs_f64())
    }
}
