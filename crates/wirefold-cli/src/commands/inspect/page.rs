//! The report's text, and how its words and numbers look.

use std::io::{self, Write};
use std::time::Duration;

use annotate_snippets::{Group, Renderer};
use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::terminal::{clip, one_line};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const ODD: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const KIND: Style = AnsiColor::Cyan.on_default();

const WIDTH_OFF_TERMINAL: usize = 120;
const MIN_WIDTH: usize = 60;
const TOPIC_WIDTH: usize = 15;
/// The bytes of lines that may wait to be printed.
const MAX_WAITING: usize = 256 << 10;

/// Lines that are not printed yet. Each is escaped, so no text of a stream can steer the terminal.
#[derive(Default)]
pub struct Page {
    text: String,
    pub width: usize,
    has_heading: bool,
}

impl Page {
    pub fn new() -> Self {
        let size = terminal_size::terminal_size_of(io::stdout());
        let width = size.map_or(WIDTH_OFF_TERMINAL, |(width, _)| width.0.into()).max(MIN_WIDTH);
        Self { text: String::new(), width, has_heading: false }
    }

    /// Adds as much as fits on one line.
    pub fn line(&mut self, parts: impl IntoIterator<Item = (Style, String)>) {
        let mut room = self.width;
        for (style, text) in parts {
            if room > 0 {
                let text = clip(&text, room);
                room = room.saturating_sub(text.width());
                self.text += &format!("{style}{text}{style:#}");
            }
        }
        self.text.push('\n');
    }

    /// Adds a line of the summary. The value makes room for the remark.
    pub fn topic(&mut self, topic: &str, value: &str, remark: &str) {
        let gap = if value.is_empty() { "" } else { " " };
        let remark = if remark.is_empty() { String::new() } else { format!("{gap}({remark})") };
        let value = clip(value, self.width.saturating_sub(TOPIC_WIDTH + remark.len()));
        let topic = format!("{:>TOPIC_WIDTH$}", format!("{topic}  "));
        self.line([(BOLD, topic), (PLAIN, value), (FAINT, remark)]);
    }

    pub fn diagnostic(&mut self, diagnostic: Group<'_>) {
        let shown = Renderer::styled().term_width(self.width).render(&[diagnostic]);
        self.text += &format!("\n{shown}\n");
    }

    /// Bounds the lines that wait, as they do while the input may be no stream at all.
    pub fn hold_back(&mut self) {
        if let Some(len) = self.text.bytes().skip(MAX_WAITING).position(|byte| byte == b'\n') {
            self.text.replace_range(MAX_WAITING + len.., "\n(frames not listed)\n");
        }
    }

    /// Prints the lines so far, the first time under `heading`. Only a terminal gets the colours.
    pub fn print(&mut self, heading: impl FnOnce() -> String) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_heading, true) {
            self.text.insert_str(0, &format!("{}\n\n", one_line(&heading())));
        }
        anstream::stdout().write_all(std::mem::take(&mut self.text).as_bytes())
    }
}

/// As in "1 frame" and "2 frames".
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn duration(time: Duration) -> String {
    match time.as_secs() {
        ..10 => format!("{} ms", time.as_millis()),
        _ => format!("{:.1} s", time.as_secs_f64()),
    }
}
