//! Numbers a choice's blocks anew, since parsing makes several of one text.

use stream_collapse::{Delta, Field, Kind};

use crate::encode::Live;

#[derive(Debug, Default)]
pub(super) struct Blocks {
    pub choice: u64,
    /// Our number for each of the source's blocks. Its text has none.
    numbers: Vec<Option<usize>>,
    count: usize,
    /// The block that parsed prose goes to.
    current: Option<(Kind, usize)>,
    latest_text: Option<usize>,
}

impl Blocks {
    pub fn new(choice: u64) -> Self {
        Self { choice, ..Self::default() }
    }

    /// The source's next block is text.
    pub fn skip(&mut self) {
        self.numbers.push(None);
    }

    /// Numbers the source's next block, which passes as it is.
    pub fn pass(&mut self, out: &mut Live) -> usize {
        self.end(out);
        self.numbers.push(Some(self.count));
        self.count += 1;
        self.count - 1
    }

    /// Our block for one of the source's. What comes with its text goes to our latest.
    pub fn ours(&mut self, block: usize, out: &mut Live) -> usize {
        let known = self.numbers.get(block).copied().flatten().or(self.latest_text);
        known.unwrap_or_else(|| self.prose(Kind::Text, out))
    }

    /// Our block that ends with one of the source's.
    pub fn ending(&self, block: usize) -> Option<usize> {
        self.numbers.get(block)?.or(self.current.map(|(_, ours)| ours))
    }

    #[inline]
    pub fn write(&mut self, kind: Kind, text: &str, out: &mut Live) {
        if !text.is_empty() {
            let field = if kind == Kind::Text { Field::Text } else { Field::Reasoning };
            let block = self.prose(kind, out);
            out.take(Delta::Append { choice: self.choice, block, field, text });
        }
    }

    pub fn call(&mut self, id: Option<&str>, name: &str, arguments: &str, out: &mut Live) {
        let (choice, block) = (self.choice, self.open(Kind::ToolCall, id, Some(name), out));
        out.take(Delta::Append { choice, block, field: Field::Arguments, text: arguments });
        out.take(Delta::End { choice, block });
    }

    /// Ends the prose, so that any more makes another block.
    pub fn end(&mut self, out: &mut Live) {
        if let Some((_, block)) = self.current.take() {
            out.take(Delta::End { choice: self.choice, block });
        }
    }

    /// The block of text that is being written.
    #[inline(always)]
    pub fn open_text(&self) -> Option<usize> {
        self.current.filter(|&(kind, _)| kind == Kind::Text).map(|(_, block)| block)
    }

    /// Takes back the text that is being written, unless some of it has gone out.
    pub fn withdraw(&mut self, out: &mut Live) -> Option<String> {
        out.withdraw(self.choice, self.open_text()?)
    }

    #[inline]
    fn prose(&mut self, kind: Kind, out: &mut Live) -> usize {
        if let Some((_, block)) = self.current.filter(|&(current, _)| current == kind) {
            return block;
        }
        let block = self.open(kind, None, None, out);
        self.current = Some((kind, block));
        self.latest_text = if kind == Kind::Text { Some(block) } else { self.latest_text };
        block
    }

    #[inline(never)]
    fn open(&mut self, kind: Kind, id: Option<&str>, name: Option<&str>, out: &mut Live) -> usize {
        self.end(out);
        out.take(Delta::Start { choice: self.choice, block: self.count, kind, id, name });
        self.count += 1;
        self.count - 1
    }
}
