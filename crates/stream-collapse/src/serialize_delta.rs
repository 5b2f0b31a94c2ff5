//! The JSON form of a delta: an object with its `type`.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::{Attachment, Delta, Json, Metadata, OwnedDelta, Scope};

impl Serialize for OwnedDelta {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_delta().serialize(serializer)
    }
}

impl Serialize for Delta<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        macro_rules! put {
            ($($key:literal: $value:expr),*) => {{ $(map.serialize_entry($key, &$value)?;)* }};
        }
        match *self {
            Self::Start { choice, block, kind, id, name } => {
                put!("type": "start", "choice": choice, "block": block, "kind": kind);
                for (key, value) in [("id", id), ("name", name)] {
                    value.map_or(Ok(()), |value| map.serialize_entry(key, value))?;
                }
            }
            Self::Append { choice, block, field, text } => {
                put!("type": "append", "choice": choice, "block": block, "field": field, "text": text)
            }
            Self::Replace { choice, block, field, text } => {
                put!("type": "replace", "choice": choice, "block": block, "field": field, "text": text)
            }
            Self::Attach { to, attachment } => {
                put!("type": "attach");
                match to {
                    Scope::Response => {}
                    Scope::Choice(choice) => put!("choice": choice),
                    Scope::Block { choice, block } => put!("choice": choice, "block": block),
                }
                match attachment {
                    Attachment::Signature(piece) => put!("signature": piece),
                    Attachment::Citation(json) => put!("citation": Json::new(json)),
                    Attachment::Logprobs(json) => put!("logprobs": Json::new(json)),
                    Attachment::Extra { key, json } => put!("key": key, "value": Json::new(json)),
                }
            }
            Self::End { choice, block } => put!("type": "end", "choice": choice, "block": block),
            Self::Finish { choice, reason, stop } => {
                put!("type": "finish", "choice": choice, "reason": reason, "stop": stop)
            }
            Self::Usage(usage) => put!("type": "usage", "usage": usage),
            Self::Metadata(Metadata::Id(id)) => put!("type": "metadata", "id": id),
            Self::Metadata(Metadata::Model(model) | Metadata::Fallback(model)) => {
                put!("type": "metadata", "model": model)
            }
            Self::Metadata(Metadata::Choice(index)) => put!("type": "metadata", "choice": index),
            Self::Error(error) => put!("type": "error", "error": error),
            Self::Dropped { reason, offset, sample } => {
                put!("type": "dropped", "reason": reason, "offset": offset, "sample": sample)
            }
            Self::Truncated(truncation) => put!("type": "truncated", "truncation": truncation),
            Self::EndMarkerMissing => put!("type": "end_marker_missing"),
            Self::Unknown { name, json } => {
                put!("type": "unknown", "name": name, "json": Json::new(json))
            }
        }
        map.end()
    }
}
