//! Prints text as it arrives, and warns if the finished result has different text.

use std::io::{self, IsTerminal, Write};

use flate2::Crc;
use wirefold::{Collapsed, Content, Delta, Field};

use crate::terminal;

pub struct LiveText {
    pending: String,
    /// A checksum of the printed text, since keeping the text would double the memory.
    printed: Crc,
    printed_len: usize,
    was_revised: bool,
    is_terminal: bool,
}

impl LiveText {
    pub fn new() -> Self {
        Self {
            pending: String::new(),
            printed: Crc::new(),
            printed_len: 0,
            was_revised: false,
            is_terminal: io::stdout().is_terminal(),
        }
    }

    pub fn take(&mut self, delta: Delta<'_>) {
        match delta {
            Delta::Append { choice: 0, field: Field::Text, text, .. } => self.pending += text,
            Delta::Replace { choice: 0, field: Field::Text, .. } => self.was_revised = true,
            _ => {}
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.printed.update(self.pending.as_bytes());
        self.printed_len += self.pending.len();
        let text = &self.pending;
        let shown = if self.is_terminal { terminal::prose(text) } else { text.into() };
        let mut out = io::stdout().lock();
        out.write_all(shown.as_bytes())?;
        self.pending.clear();
        out.flush()
    }

    /// Prints what is left, and gives a note if what was printed is not the complete answer.
    pub fn finish(mut self, result: &Collapsed) -> io::Result<Option<String>> {
        self.flush()?;
        let text = result.text();
        let was_printed = |start: &str| {
            let mut crc = Crc::new();
            crc.update(start.as_bytes());
            crc.sum() == self.printed.sum()
        };
        let note = match text.split_at_checked(self.printed_len) {
            Some((start, rest)) if was_printed(start) => {
                self.pending += rest;
                if text.is_empty() { in_place_of_text(result) } else { None }
            }
            _ if self.was_revised => Some("the provider revised the text after it was printed"),
            _ if text.len() == self.printed_len => {
                Some("the text was printed in another order than its blocks have")
            }
            _ => Some("the text was printed with its markup, which the result has parsed"),
        };
        self.pending.push('\n');
        self.flush()?;
        Ok(note.map(|note| format!("{note}; see --format json")))
    }
}

fn in_place_of_text(result: &Collapsed) -> Option<&'static str> {
    result.choice(0)?.blocks.iter().rev().find_map(|block| match block.content {
        Content::ToolCall { .. } => Some("the answer has a tool call and no text"),
        Content::Refusal { .. } => Some("the answer is a refusal"),
        Content::Audio { .. } | Content::Media { .. } => Some("the answer has media and no text"),
        Content::Reasoning { .. } => Some("the answer has reasoning and no text"),
        _ => None,
    })
}
