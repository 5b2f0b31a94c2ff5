use crate::{Error, ErrorKind};

/// A run of the text whose meaning is not known yet.
#[derive(Clone, Debug)]
pub(crate) struct Held {
    text: String,
    offset: u64,
    limit: usize,
}

impl Held {
    pub(crate) fn new(offset: u64, limit: usize) -> Self {
        Self { text: String::new(), offset, limit }
    }

    pub(crate) fn push(&mut self, text: &str) -> Result<(), Error> {
        if text.len() > self.limit - self.text.len() {
            let description = format!(
                "more than the limit of {} bytes would have to be held back to read what follows",
                self.limit
            );
            return Err(Error::new(ErrorKind::LimitExceeded, self.offset, description));
        }
        self.text.push_str(text);
        Ok(())
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Where the run starts in the full text.
    pub(crate) fn offset(&self) -> u64 {
        self.offset
    }
}

/// Splits `text` after its leading whitespace.
pub(crate) fn split_blank(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start().len())
}
