//! The operations on a response's output items.

use json_shape::{Ref, Values};
use stream_collapse::Kind;

use crate::apply::Number;

#[derive(Clone, Copy, Debug)]
pub(crate) enum ItemOp {
    /// The event's `sequence_number`, if it has one.
    Sequence(Option<Ref>),
    /// The next step is skipped if the event has come before.
    Once,
    /// The operations that follow are for this item. The next `steps` steps are skipped if they
    /// would only repeat what is known of it.
    Select {
        item: Address<Ref, Number>,
        why: Occasion,
        steps: u32,
    },
    /// An item with this id is among the final output, so no other there is taken for it.
    Reserve(Ref),
    /// The name and value of a member of the item that has no field of its own.
    Extra(Ref, Ref),
    Text {
        to: Place<Number>,
        kind: Kind,
        stage: Stage,
        text: Ref,
    },
    /// An empty piece of arguments, which needs its call all the same.
    Expect,
    /// A block that is more than text.
    Block {
        to: Place<Number>,
        kind: Kind,
        id: Option<Ref>,
        name: Option<Ref>,
        body: Option<Ref>,
    },
    /// If this is the `id` of a search that xAI runs itself, the `item` is an `Other` block, and the
    /// next `steps` steps, which read it as a call, are skipped.
    Hosted {
        to: Place<Number>,
        id: Ref,
        item: Ref,
        steps: u32,
    },
    Cite(Place<Number>, Ref),
    /// More of one `field` of a tool that the server runs.
    Progress {
        field: &'static str,
        value: Ref,
    },
    /// An entry of the log probabilities, as it streams.
    Logprob(Ref),
    /// The final list of citations for the current block.
    Citations(Ref),
    /// The item's log probabilities, which count unless they were streamed.
    Logprobs(Ref),
    /// What the current block, a web search, looked for.
    Query(Ref),
    /// The current block is a call, made from `item`, that the server may yet run itself.
    Answerable {
        id: Ref,
        item: Ref,
    },
    /// The server ran the call with this id.
    Answered(Ref),
    /// The finished item has no more parts.
    End,
}

/// What an event says of which item it is for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address<Text, Index = i64> {
    /// Its `output_index`, or its position in the final output.
    pub index: Option<Index>,
    pub id: Option<Text>,
    pub call_id: Option<Text>,
    /// All of a finished item that has neither id, to tell a repeat by.
    pub json: Option<Text>,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    Added,
    Delta,
    /// Any other event about one of its parts.
    Part,
    Done,
    /// It is listed in the final output.
    Recap,
}

impl ItemOp {
    pub fn token(&self) -> Option<Ref> {
        if let Self::Text { stage: Stage::Delta, text, .. } = *self { Some(text) } else { None }
    }

    pub fn is_content(&self) -> bool {
        matches!(self, Self::Text { .. } | Self::Block { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place<Index = i64> {
    /// By the provider's number for the part. Summaries are numbered apart, and take the negatives.
    Part(Index),
    /// The next part of the finished item.
    Next,
}

impl Place<Number> {
    pub fn is_next(self) -> bool {
        matches!(self, Self::Next)
    }

    #[inline]
    pub fn get(self, values: &Values<'_>) -> Place {
        if let Self::Part(number) = self { Place::Part(number.get(values)) } else { Place::Next }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Text that came with a part's start, and that its first delta replaces.
    Added,
    Delta,
    Done,
}

/// What an item is, as far as that helps to tell which one an event is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Message,
    Reasoning,
    Tool,
}

impl Class {
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Text | Kind::Refusal => Self::Message,
            Kind::Reasoning => Self::Reasoning,
            _ => Self::Tool,
        }
    }
}
