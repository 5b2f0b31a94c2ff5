//! The language between dialects and the assembler.
//!
//! A dialect turns one payload into operations, knowing nothing of the payloads before it. Whatever
//! depends on history happens when they are applied. That is why the shape cache can replay the
//! operations of an earlier payload, and never has anything to invalidate.

use json_shape::Ref;
use stream_collapse::{Kind, Stop};

/// One step. Operations with a number and no choice are for choice 0.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    /// More text for a block.
    Append {
        to: Target,
        text: Ref,
    },
    /// Text that came with a block's start, and that its first delta replaces.
    Propose {
        to: Target,
        text: Ref,
    },
    /// A block's final text.
    Conclude {
        to: Target,
        text: Ref,
    },
    /// A block that is more than text. For a call the body is its proposed arguments.
    Block {
        to: Target,
        id: Option<Ref>,
        name: Option<Word>,
        body: Option<Ref>,
    },
    Sign {
        to: Target,
        signature: Ref,
    },
    Cite {
        to: Target,
        citation: Ref,
    },
    /// The final list of citations for the current block.
    Citations(Ref),
    /// What the current block, a web search, looked for.
    Query(Ref),
    Audio(AudioPiece),
    /// Folds a delta into other content: its members, or else all of it into one `field`.
    Merge {
        number: i64,
        field: Option<&'static str>,
        value: Ref,
    },

    /// A numbered block starts afresh.
    Open {
        number: i64,
    },
    /// An item of a response's output is announced.
    AddItem {
        number: i64,
        id: Option<Ref>,
        class: Class,
        phase: Option<Ref>,
    },
    Close {
        number: i64,
    },
    /// A finished item, whose parts follow as [`Key::Item`] up to [`Op::ItemEnd`]. A `recap` is
    /// skipped if the item was finished before.
    Item {
        number: i64,
        id: Option<Ref>,
        class: Class,
        recap: bool,
    },
    /// The log probabilities of the item, unless they were streamed.
    ItemLogprobs(Ref),
    ItemEnd,
    /// The current block is a call, made from `item`, that the server may yet run itself.
    Answerable {
        id: Ref,
        item: Ref,
    },
    /// The server ran the call with this id.
    Answered(Ref),

    /// A piece of a call that has yet to be matched to one.
    CallPiece(CallPiece),
    /// A value for the open call's arguments, placed by JSON path.
    Argument {
        choice: u64,
        path: Ref,
        value: Option<Ref>,
    },
    /// Ends the open call, if there is one.
    EndCall {
        choice: u64,
    },

    Choice(u64),
    Logprobs {
        choice: u64,
        number: Option<i64>,
        entry: Ref,
    },
    /// With `ends_stream`, the stream has ended once every choice has finished.
    Finish {
        choice: u64,
        reason: Word,
        stop: Stop,
        ends_stream: bool,
    },
    Id(Ref),
    Model(Ref),
    Extra {
        of: Owner,
        key: &'static str,
        value: Ref,
    },
    /// One member of the provider's usage object.
    Usage {
        key: Ref,
        value: Ref,
    },
    Count {
        counter: Counter,
        value: Ref,
        accounting: Accounting,
    },
    Error(Ref),
    Drop(&'static str),
    /// The dialect's ending.
    End,
    /// The marker that follows the usage.
    EndMarker,
}

/// Which block an operation is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub choice: u64,
    pub key: Key,
    pub kind: Kind,
}

/// How to find a block of the target's kind. If there is none, one opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    /// The last block, if it is of this kind and unsigned.
    Last,
    /// The latest block of this kind, whatever has come since.
    Latest,
    New,
    /// The block that the operation before was for.
    Current,
    /// By the provider's number, and the part within that.
    Numbered {
        number: i64,
        part: i64,
    },
    /// The block with this number if there is one, or else the latest.
    Preferably(i64),
    /// The call that last had this index or, with none, the latest: see [`CallPiece`].
    Call(Option<i64>),
    /// The next part of the item being finished.
    Item,
}

impl Key {
    pub fn numbered(number: i64) -> Self {
        Self::Numbered { number, part: 0 }
    }
}

/// What an item is, as far as that helps to tell which streamed item a final one repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Message,
    Reasoning,
    Tool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Word {
    Sent(Ref),
    Fixed(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Response,
    Choice(u64),
    CurrentBlock,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CallPiece {
    pub choice: u64,
    pub index: Option<i64>,
    pub id: Option<Ref>,
    pub name: Option<Ref>,
    pub arguments: Option<Ref>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct AudioPiece {
    pub choice: u64,
    pub id: Option<Ref>,
    pub mime_type: Option<Ref>,
    pub data: Option<Ref>,
    pub transcript: Option<Ref>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    Input,
    Output,
    CacheRead,
    CacheWrite,
    Reasoning,
    Total,
}

/// What a provider leaves out of its input and output counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Accounting {
    /// Nothing, unless its total shows otherwise.
    #[default]
    Inclusive,
    CacheApart,
    ReasoningApart,
}
