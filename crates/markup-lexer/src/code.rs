//! Tells Markdown code, where no tag counts, from the text around it.

/// Follows a text byte by byte. It never has to look ahead, as no tag starts with a backtick.
#[derive(Clone, Copy, Debug, Default)]
pub struct Code {
    /// The run that opened the code that the text is in.
    opener: Option<Run>,
    /// The run that the text so far ends in.
    run: Option<Run>,
    past_indentation: bool,
}

/// Backticks or tildes in a row.
#[derive(Clone, Copy, Debug)]
struct Run {
    byte: u8,
    len: usize,
    starts_line: bool,
}

impl Code {
    /// Whether the last byte was code.
    pub fn is_inside(&self) -> bool {
        self.opener.is_some()
    }

    /// Whether only a backtick or a line feed can change anything now.
    pub(crate) fn is_at_rest(&self) -> bool {
        self.past_indentation && self.run.is_none()
    }

    /// Takes the next byte.
    pub fn step(&mut self, byte: u8) {
        match &mut self.run {
            Some(run) if run.byte == byte => return run.len = run.len.saturating_add(1),
            Some(_) => self.end_run(byte),
            None => {}
        }
        let starts_line = !self.past_indentation;
        if byte == b'`' || (byte == b'~' && starts_line) {
            self.run = Some(Run { byte, len: 1, starts_line });
        }
        match byte {
            b'\n' => *self = Self { opener: self.opener.filter(Run::is_fence), ..Self::default() },
            b' ' | b'\t' => {}
            _ => self.past_indentation = true,
        }
    }

    fn end_run(&mut self, next: u8) {
        let Some(run) = self.run.take() else { return };
        self.opener = match self.opener {
            None => Some(run).filter(|run| run.is_fence() || run.byte == b'`'),
            Some(opener) => Some(opener).filter(|opener| !opener.is_closed_by(run, next)),
        };
    }
}

impl Run {
    fn is_fence(&self) -> bool {
        self.starts_line && self.len >= 3
    }

    fn is_closed_by(&self, run: Self, next: u8) -> bool {
        let fits = if self.is_fence() {
            run.starts_line && run.len >= self.len && !next.is_ascii_alphanumeric()
        } else {
            run.len == self.len
        };
        fits && run.byte == self.byte
    }
}
