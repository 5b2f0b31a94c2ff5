//! The way from a token to its block, for the long runs in which that does not change.

use json_shape::{Raw, Unescaper};
use stream_collapse::Field;

use super::ledger::Listener;
use super::message::{At, Message, UNNUMBERED};
use super::text::MAX_SCRATCH;
use crate::op::Target;

/// It holds until an operation other than an append or a setting is applied.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shortcut {
    pub to: Target,
    at: At,
    field: Field,
    keeps_digest: bool,
}

impl Shortcut {
    /// Gives nothing if more text for the block would need more than passing on.
    pub fn new(to: Target, at: At, message: &mut Message) -> Option<Self> {
        let keeps_content = message.ledger.keeps_content();
        let block = message.block(at);
        // Unnumbered prose is never revised, so nothing is ever compared with it.
        let keeps_digest = !(keeps_content || block.number == UNNUMBERED && block.is_prose());
        let is_plain = block.field() != Field::Raw && !block.unescaper.is_pending();
        is_plain.then(|| Self { to, at, field: block.field(), keeps_digest })
    }

    /// Appends `text` if it can. If not, nothing has changed.
    #[inline(always)]
    pub fn take(&self, text: Raw<'_>, message: &mut Message, listener: &mut Listener<'_>) -> bool {
        match text.verbatim() {
            Some(text) => self.emit(text, message, listener),
            None => text.is_string() && self.take_escaped(text.content(), message, listener),
        }
    }

    #[inline(always)]
    fn emit(&self, text: &[u8], message: &mut Message, listener: &mut Listener<'_>) -> bool {
        // A digest is kept only in place of content, when there is no limit to pass.
        if self.keeps_digest {
            message.block(self.at).body.extend(text);
        }
        message.ledger.emit_text(self.at, self.field, text, listener).is_ok()
    }

    #[inline(never)]
    fn take_escaped(
        &self,
        text: &[u8],
        message: &mut Message,
        listener: &mut Listener<'_>,
    ) -> bool {
        if text.len() > MAX_SCRATCH / 2 {
            return false;
        }
        let (mut unescaper, mut scratch) =
            (Unescaper::default(), std::mem::take(&mut message.scratch));
        scratch.clear();
        scratch.reserve(text.len().max(64));
        unescaper.decode(text, &mut scratch);
        let is_taken = !unescaper.is_pending() && self.emit(&scratch, message, listener);
        message.scratch = scratch;
        is_taken
    }
}
