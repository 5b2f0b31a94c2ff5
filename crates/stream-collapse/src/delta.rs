use crate::{Kind, ProviderError, Stop, Truncation, Usage};

/// One change to a response, the same in every dialect.
///
/// Each choice numbers its blocks from 0, in order of first appearance. A block that turns out to
/// be empty, or a call that never gets a name, is left out of the finished
/// [`Response`](crate::Response). So a block's number may differ from its index there.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Delta<'a> {
    /// A new block starts.
    Start {
        /// The choice's index.
        choice: u64,
        /// The block's number.
        block: usize,
        /// What it will hold.
        kind: Kind,
        /// The provider's id for it, if known yet.
        id: Option<&'a str>,
        /// The tool's name for a call, the MIME type for audio or media, or the provider's type
        /// name for [`Kind::Other`].
        name: Option<&'a str>,
    },
    /// More text or data is added to a block.
    Append {
        /// The choice's index.
        choice: u64,
        /// The block's number.
        block: usize,
        /// The part of the block that it is added to.
        field: Field,
        /// What is added. It is never empty, and never ends inside a character.
        text: &'a str,
    },
    /// A part of a block gets a new value in place of the one so far. This may come after the
    /// block's [`End`](Self::End).
    Replace {
        /// The choice's index.
        choice: u64,
        /// The block's number.
        block: usize,
        /// The part of the block that is replaced.
        field: Field,
        /// All of the new value.
        text: &'a str,
    },
    /// A signature, citation or other side data arrives. This may come after its block's
    /// [`End`](Self::End).
    Attach {
        /// What it belongs to.
        to: Scope,
        /// What it is.
        attachment: Attachment<'a>,
    },
    /// A block is finished. If the server later adds to it all the same, another `End` follows.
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
        /// The provider's own word, such as `end_turn`. It is empty if the prompt was blocked,
        /// since no finish reason is sent then.
        reason: &'a str,
        /// What the reason means, in terms that are the same for every provider.
        stop: Stop,
    },
    /// The token counts so far. They replace any earlier ones, so do not add them up.
    Usage(&'a Usage),
    /// The response's id or model, or the news that a choice exists.
    Metadata(Metadata<'a>),
    /// The provider reported an error. Only a stream's first error is passed on.
    Error(&'a ProviderError),
    /// A frame's payload was skipped. See
    /// [`Integrity::dropped_chunks`](crate::Integrity::dropped_chunks).
    Dropped {
        /// Why, in words.
        reason: &'a str,
        /// The byte offset of its frame in the stream.
        offset: u64,
        /// The payload's first 200 characters.
        sample: &'a str,
    },
    /// The stream ended early, lost something, or could not be read to its end. Any content that
    /// follows had been held back, since what came before it is missing.
    Truncated(&'a Truncation),
    /// The stream is complete but lacks its last marker. See
    /// [`Integrity::end_marker_missing`](crate::Integrity::end_marker_missing).
    EndMarkerMissing,
    /// An event of a type that this release does not know, such as one that the provider added
    /// since.
    #[non_exhaustive]
    Unknown {
        /// The event's type.
        name: &'a str,
        /// The event's JSON.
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
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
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
    /// The data of audio, media or redacted reasoning. Each piece of audio is encoded as base64
    /// separately, so decode the pieces before joining them.
    Data,
    /// The transcript of audio.
    Transcript,
    /// What a web search looked for.
    Query,
    /// The provider's object for a web search or a [`Kind::Other`] block. It comes in one piece,
    /// just before the block ends.
    Raw,
    /// The tool's name in a call. It appears only in [`Delta::Replace`].
    Name,
    /// The provider's id for the block. It appears only in [`Delta::Replace`].
    Id,
    /// A text block's citations. A [`Delta::Replace`] with empty text removes those sent so far.
    Citations,
    /// The block's type. It appears only in [`Delta::Replace`], when what looked like a tool call
    /// turns out to have been run by the server, or a block is withdrawn as incomplete. The block is
    /// emptied and becomes a [`Kind::Other`], with the delta's text as the provider's type name.
    Kind,
}

/// What an [`Attachment`] belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// The response itself, and no one choice or block.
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

/// Data that comes beside a message's content. Any JSON in it is as the provider sent it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Attachment<'a> {
    /// A block's signature, or the next piece of it.
    Signature(&'a str),
    /// One citation or annotation of a text block, as JSON.
    Citation(&'a str),
    /// One entry of a choice's log probabilities, as JSON.
    Logprobs(&'a str),
    /// A provider's field that has no counterpart here. It is kept in `extra`, in place of any
    /// earlier value for the same key.
    Extra {
        /// The field's name.
        key: &'a str,
        /// The field's value, as JSON.
        json: &'a str,
    },
}

/// A fact about a response. The id, the model and each choice are announced only once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metadata<'a> {
    /// The response's id.
    Id(&'a str),
    /// The model's name.
    Model(&'a str),
    /// There is a choice with this index.
    Choice(u64),
    /// The provider has switched to this model in the middle of the response.
    Fallback(&'a str),
}
