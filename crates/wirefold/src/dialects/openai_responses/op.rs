//! The operations on a response's output items.

use json_shape::Ref;
use stream_collapse::Kind;

use crate::apply::Word;

#[derive(Clone, Copy, Debug)]
pub(crate) enum ItemOp {
    /// An item is announced, perhaps with its phase.
    Announce(Identity<Ref>, Option<Ref>),
    Text {
        to: Place,
        kind: Kind,
        stage: Stage,
        text: Ref,
    },
    /// A block that is more than text.
    Block {
        to: Place,
        kind: Kind,
        id: Option<Ref>,
        name: Option<Word>,
        body: Option<Ref>,
    },
    Cite(Place, Ref),
    /// More of one `field` of a tool that the server runs.
    Progress {
        number: i64,
        field: &'static str,
        value: Ref,
    },
    /// The item has streamed log probabilities.
    HasLogprobs(i64),

    /// A finished item, which is the next `steps` steps. A `recap` of it in the final output is
    /// skipped if it was finished before.
    Finished {
        item: Identity<Ref>,
        recap: bool,
        steps: usize,
    },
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
pub(crate) struct Identity<Id> {
    pub number: i64,
    pub id: Option<Id>,
    pub class: Class,
}

impl ItemOp {
    pub fn token(&self) -> Option<Ref> {
        if let Self::Text { stage: Stage::Delta, text, .. } = *self { Some(text) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// By the provider's numbers for the item and for the part within it.
    Part(i64, i64),
    /// The next part of the finished item.
    Next,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Text that came with a part's start, and that its first delta replaces.
    Added,
    Delta,
    Done,
}

/// What an item is, as far as that helps to tell which streamed item a final one repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Message,
    Reasoning,
    Tool,
}
