use crate::message::{At, Full, Message, Opening, Room};
use crate::{Attachment, Delta, Field, Fields, Response, Scope};

/// Adds up [`Delta`]s into a [`Response`]. The [crate's page](crate) has an example.
///
/// A delta for a block that was never started counts as a [dropped
/// chunk](crate::Integrity::dropped_chunks).
#[derive(Debug)]
pub struct Fold(Message);

impl Default for Fold {
    fn default() -> Self {
        Self::new()
    }
}

impl Fold {
    /// A fold that keeps everything.
    pub fn new() -> Self {
        Self(Message::new(Room::ENDLESS, true))
    }

    /// A fold that keeps no content, so that its memory does not grow with the text.
    ///
    /// The response's only blocks are then its tool calls, with empty arguments. Of the `extra`
    /// fields, objects and arrays are left out.
    pub fn metadata_only() -> Self {
        Self(Message::new(Room::ENDLESS, false))
    }

    /// Applies one delta.
    pub fn push(&mut self, delta: Delta<'_>) {
        if !self.has_place_for(delta) || self.apply(delta).is_err() {
            self.0.edit(&mut ()).drop_chunk("a delta names a block that is out of order", 0, "");
        }
    }

    /// The same as a [`Delta::Append`] of text, reasoning, a refusal or arguments, for text that is
    /// known to be UTF-8.
    #[doc(hidden)]
    pub fn push_utf8(&mut self, choice: u64, block: usize, text: &[u8]) {
        if block < self.0.blocks(choice).len() {
            _ = self.0.edit(&mut ()).append(At { choice, block }, Field::Text, text);
        } else {
            self.push(Delta::End { choice, block });
        }
    }

    /// The text, reasoning, refusal, arguments or raw JSON of a block so far, if content is kept.
    #[doc(hidden)]
    pub fn body(&self, choice: u64, block: usize) -> Option<&[u8]> {
        self.0.blocks(choice).get(block)?.body.bytes()
    }

    /// The `extra` fields so far of a response, choice or block.
    #[doc(hidden)]
    pub fn extra(&self, scope: Scope) -> Option<&Fields> {
        self.0.extra(scope)
    }

    /// Returns the response that the deltas add up to.
    pub fn finish(mut self) -> Response {
        self.0.take_response()
    }

    fn has_place_for(&self, delta: Delta<'_>) -> bool {
        match delta {
            Delta::Start { choice, block, .. } => block == self.0.blocks(choice).len(),
            Delta::Append { choice, block, .. }
            | Delta::Replace { choice, block, .. }
            | Delta::Attach { to: Scope::Block { choice, block }, .. }
            | Delta::End { choice, block } => block < self.0.blocks(choice).len(),
            Delta::Attach { to, attachment: Attachment::Logprobs(_) } => to != Scope::Response,
            Delta::Attach { attachment, .. } => matches!(attachment, Attachment::Extra { .. }),
            _ => true,
        }
    }

    fn apply(&mut self, delta: Delta<'_>) -> Result<(), Full> {
        let nobody = &mut ();
        let mut message = self.0.edit(nobody);
        match delta {
            Delta::Start { choice, kind, id, name, .. } => {
                message.open(choice, Opening { id, name, ..Opening::of(kind) })?;
            }
            Delta::Append {
                field: Field::Name | Field::Id | Field::Citations | Field::Kind,
                ..
            } => {}
            Delta::Append { choice, block, field: field @ Field::Raw, text }
            | Delta::Replace { choice, block, field, text } => {
                message.replace(At { choice, block }, field, text.as_bytes())?;
            }
            Delta::Append { choice, block, field, text } => {
                message.append(At { choice, block }, field, text.as_bytes())?;
            }
            Delta::Attach { to, attachment } => message.attach(to, attachment)?,
            Delta::End { choice, block } => message.end(At { choice, block }),
            Delta::Finish { choice, reason, stop } => message.finish(choice, reason, stop)?,
            Delta::Usage(usage) => message.count(|old| old.clone_from(usage)),
            Delta::Metadata(fact) => message.identify(fact)?,
            Delta::Error(error) => message.fail(|| error.clone()),
            Delta::Dropped { reason, offset, sample } => message.drop_chunk(reason, offset, sample),
            Delta::Truncated(truncation) => message.truncate(truncation.clone()),
            Delta::Unknown { name, json } => message.pass_unknown(name, json),
            Delta::EndMarkerMissing => message.miss_end_marker(),
        }
        Ok(())
    }
}
