//! The operations that every dialect can use.
//!
//! A dialect turns one payload into operations, knowing nothing of the payloads before it. Whatever
//! depends on history happens when they are applied. That is why the shape cache can repeat the
//! operations of an earlier payload, and never has anything to invalidate.

use std::borrow::Cow;
use std::ops::Not;

use json_shape::{Ref, Values};
use stream_collapse::{Kind, Stop};

use super::life_cycle::{BlockType, Closing};
use super::usage::{Counter, UsageNames};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    /// The operations that follow are for this choice, which opens if it is new.
    Choice(u64),
    /// Those that follow are for the blocks that the provider gives this number.
    Number(Number),
    /// The same for a delta, which has this kind of `content`, if any. With `needs_start`, its
    /// dialect has a start event for such a block.
    Continue {
        number: Number,
        content: Option<Kind>,
        needs_start: bool,
    },
    /// The number starts afresh, with the next `steps`. If its block has this id already, they only
    /// repeat it.
    Open {
        own_type: BlockType,
        id: Option<Ref>,
        steps: usize,
    },
    /// The blocks with the number end.
    Close(Closing),
    /// More text for a block.
    Append(Target, Ref),
    /// An empty piece, which needs its block all the same.
    Expect(Target),
    /// A block that is more than text. For a call, the body is arguments that a delta may replace.
    Block {
        to: Target,
        id: Option<Ref>,
        name: Option<Ref>,
        body: Option<Ref>,
    },
    /// The current block ends.
    EndBlock,
    Sign(Target, Ref),
    Cite(Key, Ref),
    Audio(AudioPiece),
    /// Folds a delta into the `Other` block that has the number: its members, or else all of it
    /// into one `field`.
    Merge {
        field: Option<&'static str>,
        value: Ref,
    },
    /// A delta of an unknown type that is content. It is folded into the `Other` block that has the
    /// number, or else is one of its own.
    Keep {
        name: Option<Ref>,
        value: Ref,
    },
    Logprobs(Ref),
    /// With `ends_stream`, the stream has ended once every choice has finished and every numbered
    /// block has stopped.
    Finish {
        reason: Word,
        stop: Stop,
        ends_stream: bool,
    },
    /// The prompt or the answer was filtered, whatever the finish reason says.
    Filtered,
    Id(Ref),
    Model(Ref),
    /// The model that took over.
    Fallback(Ref),
    /// A member that has no field of its own.
    Extra {
        of: Owner,
        key: Ref,
        value: Ref,
        join: Join,
    },
    /// The name and value of one member of the provider's usage object.
    Usage(Ref, Ref),
    Count {
        counter: Counter,
        value: Ref,
        names: &'static UsageNames,
    },
    /// The list of steps that Anthropic's usage is made of.
    Iterations(Ref),
    Error(Ref),
    /// A finish reason or a status says that the generation failed.
    Failed(Word),
    Drop(&'static str),
    /// The dialect's ending.
    End,
    /// The marker that follows the usage.
    EndMarker,
    /// The ending, after which any content belongs to another response.
    Last,
    /// `[DONE]`
    Done,
}

/// Which block an operation is for.
pub(crate) type Target = (Key, Kind);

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
    Numbered,
    NumberedOrLatest,
}

/// A provider's number for a block, an item or a call. It is only a key, and may be negative or huge.
/// One that was sent is not read until it is applied, so that one shape serves every number.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Fixed(i32),
    Sent(Ref),
    /// For things that are numbered apart from others, and so take the negative numbers.
    Inverted(Ref),
    /// For a call that has none. These count down from the top, far from any provider's.
    Invented(u32),
}

impl Number {
    #[inline]
    pub fn get(self, values: &Values<'_>) -> i64 {
        let read = |value| {
            let raw = values.get(value);
            let fitting = raw.to_integer().and_then(|number| i64::try_from(number).ok());
            fitting.unwrap_or_else(|| i64::MIN + 1 + i64::from(crc32fast::hash(raw.bytes())))
        };
        match self {
            Self::Fixed(number) => number.into(),
            Self::Sent(value) => read(value),
            Self::Inverted(value) => !read(value),
            Self::Invented(position) => i64::MAX - i64::from(position),
        }
    }
}

impl Not for Number {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Fixed(number) => Self::Fixed(!number),
            Self::Sent(value) => Self::Inverted(value),
            Self::Inverted(value) => Self::Sent(value),
            Self::Invented(_) => self,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Word {
    Sent(Ref),
    Fixed(&'static str),
}

impl Word {
    pub fn get<'a>(self, values: &Values<'a>) -> Cow<'a, str> {
        match self {
            Self::Sent(value) => values.get(value).to_str(),
            Self::Fixed(word) => word.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Response,
    Choice,
    CurrentBlock,
    /// A numbered block opens if it must. For any other that is not there, the choice stands in.
    Block(Target),
}

/// What becomes of a member that comes again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Join {
    /// The last value counts.
    Never,
    Lists,
    /// Lists, and strings too, unless one equals the one before.
    ListsAndStrings,
    /// The lists inside an object, unless the new one starts with all of the old.
    InnerLists,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct AudioPiece {
    pub id: Option<Ref>,
    pub mime_type: Option<Ref>,
    pub data: Option<Ref>,
    pub transcript: Option<Ref>,
}
