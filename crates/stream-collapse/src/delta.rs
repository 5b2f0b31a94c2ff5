use crate::{Kind, ProviderError, Stop, Truncation, Usage};

/// One change to a response, the same in every dialect.
///
/// Each choice numbers its blocks from 0, in order of first appearance. A block that turns out to
/// be empty, or a call that never gets a name, is left out of the result.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Delta<'a> {
    /// A block opens.
    Start {
        /// The choice's index.
        choice: u64,
        /// The block's number.
        block: usize,
        /// What it will hold.
        kind: Kind,
        /// The provider's id for it, if known yet.
        id: Option<&'a str>,
        /// A call's name, the MIME type of audio or media, or the kind of other content.
        name: Option<&'a str>,
    },
    /// A block grows.
    Append {
        /// The choice's index.
        choice: u64,
        /// The block's number.
        block: usize,
        /// What grows.
        field: Field,
        /// Whole characters, and never none.
        text: &'a str,
    },
    /// An earlier value is revised. This may come after the block's end.
    Replace {
        /// The choice's index.
        choice: u64,
        /// The block's number.
        block: usize,
        /// What is revised.
        field: Field,
        /// All of the new value.
        text: &'a str,
    },
    /// Something is attached. This may come after the block's end.
    Attach {
        /// What it belongs to.
        to: Scope,
        /// What it is.
        attachment: Attachment<'a>,
    },
    /// A block is finished. If the server goes on with it regardless, it will end again.
    End {
        /// The choice's index.
        choice: u64,
        /// The block's number.
        block: usize,
    },
    /// A choice has a finish reason, or a different one than before.
    Finish {
        /// The choice's index.
        choice: u64,
        /// The provider's own word. It is empty for a prompt that was blocked, which has none.
        reason: &'a str,
        /// What that means.
        stop: Stop,
    },
    /// The usage so far, which supersedes any before it.
    Usage(&'a Usage),
    /// A fact about the response.
    Metadata(Metadata<'a>),
    /// The provider reported its first failure.
    Error(&'a ProviderError),
    /// A payload was unreadable, or its content had nowhere to go.
    Dropped {
        /// Why, for a person.
        reason: &'a str,
        /// Where its frame starts in the stream.
        offset: u64,
        /// Its first 200 characters.
        sample: &'a str,
    },
    /// The stream stopped short.
    Truncated(&'a Truncation),
    /// The stream is complete but lacks the marker that would follow its usage.
    EndMarkerMissing,
    /// An event that the dialect does not know.
    #[non_exhaustive]
    Unknown {
        /// Its type.
        name: &'a str,
        /// Its payload.
        json: &'a str,
    },
}

impl Delta<'_> {
    /// Whether this is output of the model's, as "time to first token" means it. A role, an id or
    /// the start of empty text is not.
    #[doc(hidden)]
    pub fn is_token(&self) -> bool {
        match self {
            Self::Append { .. } => true,
            Self::Start { kind, .. } => !kind.is_prose(),
            _ => false,
        }
    }
}

/// The part of a block that a delta changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Field {
    /// Answer text.
    Text,
    /// Reasoning text.
    Reasoning,
    /// The text of a refusal.
    Refusal,
    /// A call's arguments, as JSON text.
    Arguments,
    /// Audio, media or redacted reasoning. Each piece of audio is base64 on its own.
    Data,
    /// What is said in audio.
    Transcript,
    /// What a web search looked for.
    Query,
    /// The JSON of a web search or of other content. It comes whole, just before the block ends.
    Raw,
    /// A call's name. Only ever replaced.
    Name,
    /// The provider's id for the block. Only ever replaced.
    Id,
    /// The citations so far, which are withdrawn by replacing them with no text.
    Citations,
    /// What looked like a call was run by the server. Replacing this empties the block and makes it
    /// other content, of the kind given.
    Kind,
}

/// What an [`Attachment`] belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// The response as a whole.
    Response,
    /// The choice with this index.
    Choice(u64),
    /// One block.
    Block {
        /// The choice's index.
        choice: u64,
        /// The block's number.
        block: usize,
    },
}

/// What comes beside the content. JSON is as the provider sent it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Attachment<'a> {
    /// A block's signature, or the next piece of it.
    Signature(&'a str),
    /// One citation or annotation of a text block, as JSON.
    Citation(&'a str),
    /// One entry of a choice's log probabilities, as JSON.
    Logprobs(&'a str),
    /// A new value for a key that has no field of its own.
    Extra {
        /// The provider's name for it.
        key: &'a str,
        /// Its value.
        json: &'a str,
    },
}

/// A fact about a response. An id, a model and each choice are given once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metadata<'a> {
    /// The response's id.
    Id(&'a str),
    /// The model's name.
    Model(&'a str),
    /// There is a choice with this index.
    Choice(u64),
    /// This model has taken over from the one before.
    Fallback(&'a str),
}
