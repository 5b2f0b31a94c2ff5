//! The verb for each delta.

use super::{At, Full, Message, Opening};
use crate::{Attachment, Delta, Field, Scope};

impl Message {
    /// Whether a delta is for something that exists, or starts the next block.
    pub fn has_place_for(&self, delta: Delta<'_>) -> bool {
        match delta {
            Delta::Start { choice, block, .. } => block == self.blocks(choice).len(),
            Delta::Append { choice, block, .. }
            | Delta::Replace { choice, block, .. }
            | Delta::Attach { to: Scope::Block { choice, block }, .. }
            | Delta::End { choice, block } => block < self.blocks(choice).len(),
            Delta::Attach { to, attachment: Attachment::Logprobs(_) } => to != Scope::Response,
            Delta::Attach { attachment, .. } => matches!(attachment, Attachment::Extra { .. }),
            _ => true,
        }
    }

    /// Makes the change that a delta describes. There must be [a place](Self::has_place_for) for it.
    pub fn apply(&mut self, delta: Delta<'_>) -> Result<(), Full> {
        let nobody = &mut ();
        let mut message = self.edit(nobody);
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
