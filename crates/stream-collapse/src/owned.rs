use std::fmt;

use smol_str::SmolStr;

use crate::{Attachment, Delta, Metadata, ProviderError, Truncation, Usage};

/// A [`Delta`] that owns its data, so it can be kept or sent to another task. [`Delta::into_owned`]
/// makes one. A short token needs no allocation.
#[derive(Clone, PartialEq)]
pub struct OwnedDelta(Form);

#[derive(Clone, PartialEq)]
enum Form {
    /// A delta with its strings emptied, and those strings.
    Texts(Delta<'static>, [SmolStr; 2]),
    Usage(Box<Usage>),
    Error(Box<ProviderError>),
    Truncated(Box<Truncation>),
}

impl OwnedDelta {
    /// The delta, to match on or pass on.
    pub fn as_delta(&self) -> Delta<'_> {
        match &self.0 {
            Form::Texts(blank, texts) => with_texts(*blank, |position, _| &texts[position]),
            Form::Usage(usage) => Delta::Usage(usage),
            Form::Error(error) => Delta::Error(error),
            Form::Truncated(truncation) => Delta::Truncated(truncation),
        }
    }
}

impl Delta<'_> {
    /// Copies the data that the delta borrows, so that it can outlive the chunk it came from.
    pub fn into_owned(self) -> OwnedDelta {
        OwnedDelta(match self {
            Self::Usage(usage) => Form::Usage(Box::new(usage.clone())),
            Self::Error(error) => Form::Error(Box::new(error.clone())),
            Self::Truncated(truncation) => Form::Truncated(Box::new(truncation.clone())),
            _ => {
                let mut texts = <[SmolStr; 2]>::default();
                let blank = with_texts(self, |position, text| {
                    texts[position] = text.into();
                    ""
                });
                Form::Texts(blank, texts)
            }
        })
    }
}

impl fmt::Debug for OwnedDelta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_delta().fmt(f)
    }
}

/// The delta with each of its two or fewer strings exchanged. It must borrow nothing else.
fn with_texts<'b>(delta: Delta<'_>, mut swap: impl FnMut(usize, &str) -> &'b str) -> Delta<'b> {
    use Delta::*;
    match delta {
        Start { choice, block, kind, id, name } => {
            let (id, name) = (id.map(|id| swap(0, id)), name.map(|name| swap(1, name)));
            Start { choice, block, kind, id, name }
        }
        Append { choice, block, field, text } => {
            Append { choice, block, field, text: swap(0, text) }
        }
        Replace { choice, block, field, text } => {
            Replace { choice, block, field, text: swap(0, text) }
        }
        Attach { to, attachment } => {
            let attachment = match attachment {
                Attachment::Signature(text) => Attachment::Signature(swap(0, text)),
                Attachment::Citation(json) => Attachment::Citation(swap(0, json)),
                Attachment::Logprobs(json) => Attachment::Logprobs(swap(0, json)),
                Attachment::Extra { key, json } => {
                    Attachment::Extra { key: swap(0, key), json: swap(1, json) }
                }
            };
            Attach { to, attachment }
        }
        End { choice, block } => End { choice, block },
        Finish { choice, reason, stop } => Finish { choice, reason: swap(0, reason), stop },
        Metadata(fact) => Metadata(match fact {
            self::Metadata::Id(id) => self::Metadata::Id(swap(0, id)),
            self::Metadata::Model(model) => self::Metadata::Model(swap(0, model)),
            self::Metadata::Fallback(model) => self::Metadata::Fallback(swap(0, model)),
            self::Metadata::Choice(index) => self::Metadata::Choice(index),
        }),
        Dropped { reason, offset, sample } => {
            Dropped { reason: swap(0, reason), offset, sample: swap(1, sample) }
        }
        Unknown { name, json } => Unknown { name: swap(0, name), json: swap(1, json) },
        EndMarkerMissing | Usage(_) | Error(_) | Truncated(_) => EndMarkerMissing,
    }
}
