//! Decides whether a stream is complete, and sends what was kept back for its end.

use std::mem;

use stream_collapse::message::At;
use stream_collapse::{Kind, Truncation, TruncationKind};

use super::Assembler;

/// What has been seen of a stream's ending.
#[derive(Debug, Default)]
pub(crate) struct Ending {
    pub has_come: bool,
    /// The stream has ended once every choice has finished.
    pub comes_with_choices: bool,
    /// The marker that follows the usage has come.
    pub has_marker: bool,
}

impl Assembler<'_, '_> {
    /// Why a stream that stops at `offset` is short, if it is. It should have had the `ending`.
    pub fn shortfall(&self, ending: &str, offset: u64) -> Option<Truncation> {
        let Ending { has_come, comes_with_choices, .. } = self.notes.ending;
        let all_finished = self.message.choices().all(|choice| choice.finish_reason.is_some());
        let has_ended = has_come || comes_with_choices && all_finished;
        let reason = || format!("the stream ended without {ending}");
        (!has_ended && self.message.head().error.is_none())
            .then(|| Truncation::new(TruncationKind::NoEnding, reason(), offset))
    }

    /// Sends what the selected choice's blocks kept back. They end only if the stream is complete.
    pub fn close_choice(&mut self, is_complete: bool) {
        let open: Vec<At> = self.message.unended(self.notes.choice, i64::MIN..=i64::MAX).collect();
        for at in open {
            _ = if is_complete { self.end(at) } else { self.flush(at) };
        }
    }

    pub fn drop_nameless_calls(&mut self) {
        for (at, origin) in mem::take(&mut self.notes.nameless) {
            let (block, (offset, sample)) = (self.message.block(at), origin.unwrap_or_default());
            if block.kind == Kind::ToolCall && block.name.is_empty() {
                self.message.drop_chunk("a tool call that never got a name", offset, &sample);
            }
        }
    }
}
