//! Drives a dialect's writer from deltas.
//!
//! They go into a message of the same kind as a collapser's, and each block has a cursor.
//! [`flush`](Live::flush) then writes what can go out. So all that one frame of the source says is
//! known before a block opens or closes.

mod arguments;
mod check;
mod cursor;
mod ending;
mod order;
mod output;

use std::borrow::Cow;
use std::fmt;

use stream_collapse::message::{At, Full, Message, Room, validated};
use stream_collapse::{
    Attachment, Delta, ErrorClass, Field, Kind, ProviderError, Response, Scope, Truncation, Usage,
};

use self::arguments::Arguments;
use self::check::strip_visible;
use self::cursor::{Cursor, Stage, text_of};
use self::order::Order;
use self::output::{Output, path};
use super::adapt::Adapter;
use super::frames::Frames;
use super::report::Reports;

/// What the caller may choose.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub model: Option<String>,
    pub seed: u64,
    pub input_estimate: Option<u64>,
    pub omits_usage: bool,
}

/// What a caller's filter has changed.
#[derive(Debug, Default)]
pub(crate) struct Filtered {
    pub text: bool,
    pub calls: bool,
}

pub(crate) struct Live {
    pub filtered: Filtered,
    /// A filter has ended the stream.
    is_halted: bool,
    pub out: Output,
    pub settings: Settings,
    /// One for each choice, sorted by index.
    orders: Vec<Order>,
    /// How many of them the writer has heard of.
    announced: usize,
    /// Those that have changed since the last flush.
    touched: Vec<usize>,
    /// The provider's usage object comes member by member, and not with each delta.
    has_raw_usage: bool,
    /// The id, model and usage that the start had.
    start: Option<Response>,
    cut: Option<Truncation>,
    /// Why the stream cannot end well, if the deltas themselves do not say.
    fault: Option<&'static str>,
    /// Why it cannot, even if the source is whole.
    revision: Option<&'static str>,
    /// What the ending said, to tell whether anything came after it.
    ending: Option<Response>,
}

/// More than real streams have, and few enough to search.
const MAX_CHOICES: usize = 1024;
/// Roughly what an empty block takes.
const BLOCK_SIZE: usize = 512;

impl Live {
    /// It holds about `bytes` at most.
    pub fn new(adapter: Adapter, frames: Frames, bytes: usize) -> Self {
        let room = Room { bytes, choices: MAX_CHOICES, blocks: bytes / BLOCK_SIZE };
        Self {
            out: Output::new(Message::new(room, true), adapter, frames),
            filtered: Filtered::default(),
            is_halted: false,
            settings: Settings::default(),
            orders: Vec::new(),
            announced: 0,
            touched: Vec::new(),
            has_raw_usage: false,
            start: None,
            cut: None,
            fault: None,
            revision: None,
            ending: None,
        }
    }

    /// Takes a token of any kind, which is UTF-8.
    #[inline(always)]
    pub fn append(&mut self, at: At, field: Field, text: &[u8]) {
        // A provider's object comes in one piece.
        if field == Field::Raw {
            return self.replace(at, field, validated(text));
        }
        let Some(position) = self.order_with(at) else { return };
        let stored = self.out.message.edit(&mut ()).append(at, field, text);
        let (entry, cursor) =
            (self.out.message.block(at), &mut self.orders[position].cursors[at.block]);
        let earlier = text_of(entry).len().saturating_sub(text.len());
        if stored.is_err() {
            return self.fail(TOO_LARGE);
        } else if let Some(arguments) = &mut cursor.arguments {
            arguments.add(&text_of(entry)[..earlier], text);
        } else if let (Stage::Open(_), true) = (&cursor.stage, self.touched.is_empty()) {
            // Nothing else in this frame could change what prose that is open does.
            return self.out.send(at, cursor, false);
        } else if !entry.kind.is_prose() {
            self.note_if_late(position, at, "");
        }
        self.touch(position, at.block);
    }

    pub fn take(&mut self, delta: Delta<'_>) {
        match delta {
            Delta::Append {
                field: Field::Name | Field::Id | Field::Citations | Field::Kind,
                ..
            } => {}
            Delta::Replace { choice, block, field, text } => {
                self.replace(At { choice, block }, field, text)
            }
            Delta::Append { choice, block, field, text } => {
                self.append(At { choice, block }, field, text.as_bytes())
            }
            Delta::Usage(usage) if self.has_raw_usage => self.count(usage),
            Delta::Dropped { .. } => {
                self.fail("a part of the upstream's response could not be read")
            }
            Delta::Truncated(truncation) => self.cut = Some(truncation.clone()),
            _ if !self.out.message.has_place_for(delta) => self.fail(OUT_OF_ORDER),
            _ => match self.out.message.apply(delta) {
                Ok(()) => self.follow(delta),
                Err(_) => self.fail(TOO_LARGE),
            },
        }
    }

    /// Takes one member of the provider's usage object. Copying all of them each time would be quadratic.
    pub fn take_raw_usage(&mut self, key: &[u8], json: &[u8]) {
        self.has_raw_usage = true;
        _ = self.out.message.edit(&mut ()).set_raw_usage(key, json);
    }

    /// Writes what need not wait.
    #[inline(always)]
    pub fn flush(&mut self) {
        if !self.touched.is_empty() {
            self.flush_touched();
        }
    }

    #[inline(never)]
    fn flush_touched(&mut self) {
        if self.start.is_none() {
            self.begin();
        }
        if self.ending.is_some() {
            return self.touched.clear();
        }
        if std::mem::replace(&mut self.announced, self.orders.len()) < self.orders.len() {
            self.orders
                .iter()
                .for_each(|it| self.out.writer.choose(it.choice, &mut self.out.frames));
        }
        for &position in &self.touched {
            if self.out.adapter.layout.has_choices || self.orders[position].choice == 0 {
                self.orders[position].flush(&mut self.out);
            }
        }
        self.touched.clear();
    }

    /// Writes the start, if there is a choice to start.
    #[inline]
    pub fn begin_if_chosen(&mut self) {
        if self.start.is_none()
            && !self.orders.is_empty()
            && self.out.message.head().error.is_none()
        {
            self.begin();
        }
    }

    pub fn keep_alive(&mut self) {
        if self.ending.is_none() {
            if self.start.is_none() && self.out.writer.keeps_alive_with_event() {
                self.begin();
            }
            self.out.writer.keep_alive(&mut self.out.frames);
        }
    }

    pub fn halt(&mut self, why: &str) {
        let mut error = ProviderError::default();
        (error.message, error.class) = (why.to_owned(), Some(ErrorClass::Filtered));
        self.take(Delta::Error(&error));
        self.is_halted = true;
    }

    pub fn is_halted(&self) -> bool {
        self.is_halted
    }

    /// Whether the source has been found to lack something. What it still sends may lack its middle.
    #[inline]
    pub fn is_cut(&self) -> bool {
        self.cut.is_some()
    }

    pub fn has_answered(&self) -> bool {
        self.ending.is_some() || self.orders.iter().any(|order| order.written.count > 0)
    }

    pub fn block_count(&self, choice: u64) -> usize {
        self.out.message.blocks(choice).len()
    }

    /// Makes the stream end in an error.
    fn fail(&mut self, why: &'static str) {
        self.fault.get_or_insert(why);
    }

    /// The same, since what has gone out is no longer what the source says.
    fn retract(&mut self, why: &'static str) {
        self.revision.get_or_insert(why);
        self.fail(why);
    }

    /// Keeps the cursors in step with a delta that the message has taken.
    fn follow(&mut self, delta: Delta<'_>) {
        if self.orders.len() < self.out.message.choices().count() {
            self.add_order();
        }
        let (Delta::Start { choice, block, .. }
        | Delta::End { choice, block }
        | Delta::Attach { to: Scope::Block { choice, block }, .. }) = delta
        else {
            return;
        };
        let (at, position) = (At { choice, block }, self.position(choice).unwrap_or_default());
        let order = &mut self.orders[position];
        match delta {
            Delta::Start { kind, .. } => order.add(kind),
            Delta::Attach { attachment: Attachment::Logprobs(_), .. } => return,
            Delta::Attach { attachment: Attachment::Extra { key, .. }, .. } => {
                self.note_if_late(position, at, &format!(".extra.{key}"))
            }
            Delta::Attach { .. } if self.out.message.block(at).kind.is_prose() => {}
            Delta::Attach { .. } => self.note_if_late(position, at, ".signature"),
            _ => order.cursors[block].arguments.iter_mut().for_each(|it| it.end()),
        }
        self.touch(position, block);
    }

    #[inline(never)]
    fn replace(&mut self, at: At, field: Field, text: &str) {
        let Some(position) = self.order_with(at) else { return };
        self.touch(position, at.block);
        if field == Field::Kind && self.orders[position].withdraw(at.block, &mut self.out) {
            _ = self.out.message.edit(&mut ()).replace(at, field, text.as_bytes());
            return;
        }
        let view = self.orders[position].view(at.block, &self.out.message);
        let (kind, is_doomed) = (view.entry.kind, self.revision.is_some());
        let mut text = Cow::Borrowed(text.as_bytes());
        if view.is_call()
            && view.cursor.sent > 0
            && (is_doomed || view.is_respaced_by(validated(&text)))
        {
            return;
        } else if view.is_revised_by(field, validated(&text)) {
            let sent = &view.text()[..view.cursor.sent];
            let rest =
                strip_visible(&text, sent).filter(|_| kind.is_prose() && field != Field::Kind);
            match (kind, rest) {
                (Kind::ToolCall, _) => return self.retract(CALL_REVISED),
                (Kind::Text | Kind::Refusal, None) => return self.retract(TEXT_REVISED),
                _ => self
                    .out
                    .adapter
                    .reports
                    .lost(path(at), "a revision came after the text had gone out"),
            }
            // Only white space differs so far, so what the revision adds can still follow.
            let Some(rest) = rest else { return };
            text = [sent, rest].concat().into();
        }
        if let Err(Full::Bytes) = self.out.message.edit(&mut ()).replace(at, field, &text) {
            return self.fail(TOO_LARGE);
        }
        let cursor = &mut self.orders[position].cursors[at.block];
        match (field, &mut cursor.arguments) {
            (Field::Kind, _) => *cursor = Cursor::new(Kind::Other),
            (Field::Arguments, Some(arguments)) => **arguments = Arguments::new(&text),
            _ => cursor.blank = 0,
        }
        if !kind.is_prose() && kind != Kind::ToolCall || field == Field::Id {
            self.note_if_late(position, at, "");
        }
    }

    fn count(&mut self, new: &Usage) {
        self.out.message.edit(&mut ()).count(|old| {
            (old.input_tokens, old.output_tokens) = (new.input_tokens, new.output_tokens);
            old.cache_read_tokens = new.cache_read_tokens;
            old.cache_write_tokens = new.cache_write_tokens;
            (old.reasoning_tokens, old.total_tokens) = (new.reasoning_tokens, new.total_tokens);
            old.total_input_tokens = new.total_input_tokens;
            old.total_output_tokens = new.total_output_tokens;
        });
    }

    /// Reports a change to a block that has been written.
    fn note_if_late(&mut self, position: usize, at: At, member: &str) {
        if let Stage::Closed = self.orders[position].cursors[at.block].stage {
            self.out
                .adapter
                .reports
                .lost(path(at) + member, "it came after the block had gone out");
        }
    }

    #[inline(always)]
    fn touch(&mut self, position: usize, block: usize) {
        if self.touched.last() != Some(&position) {
            self.touched.push(position);
        }
        self.orders[position].touch(block);
    }

    /// The position of a block's order. If there is no such block, the stream fails.
    #[inline(always)]
    fn order_with(&mut self, at: At) -> Option<usize> {
        let found = self.position(at.choice).filter(|&it| at.block < self.orders[it].cursors.len());
        if found.is_none() {
            self.fail(OUT_OF_ORDER);
        }
        found
    }

    #[inline(always)]
    fn position(&self, choice: u64) -> Option<usize> {
        match self.orders.first() {
            Some(first) if first.choice == choice => Some(0),
            _ => self.orders.binary_search_by_key(&choice, |order| order.choice).ok(),
        }
    }

    /// For the one choice that has none.
    fn add_order(&mut self) {
        let is_new = |&(position, index): &(usize, u64)| {
            self.orders.get(position).is_none_or(|order| order.choice != index)
        };
        let new = self.out.message.choices().map(|it| it.index).enumerate().find(is_new);
        let Some((position, choice)) = new else { return };
        self.touched.iter_mut().filter(|it| **it >= position).for_each(|it| *it += 1);
        self.orders.insert(position, Order::new(choice));
    }

    #[cold]
    fn begin(&mut self) {
        let Output { message, adapter, hasher, writer, frames, .. } = &mut self.out;
        let (known, settings) = (message.head(), &self.settings);
        hasher.update(&settings.seed.to_be_bytes());
        hasher.update(known.id.as_deref().unwrap_or_default().as_bytes());
        known.extra.iter().for_each(|(_, json)| hasher.update(json.as_sent().as_bytes()));
        adapter.seed = hasher.clone().finalize();

        let mut head = Response::default();
        (head.id, head.extra) = (known.id.clone(), known.extra.clone());
        head.model = settings.model.clone().or_else(|| known.model.clone());
        let has_count = |usage: &Usage| usage.total_input_tokens.or(usage.input_tokens) > Some(0);
        head.usage = known.usage.clone().filter(has_count).or_else(|| {
            let mut usage = Usage::default();
            usage.total_input_tokens = Some(settings.input_estimate?);
            Some(usage)
        });
        // The ending reports on all of this, once it is known in full.
        let unheard = Reports::new(adapter.reports.dialect);
        let reports = std::mem::replace(&mut adapter.reports, unheard);
        let adapted = adapter.adapt(head.clone());
        adapter.reports = reports;
        writer.start(&adapted, frames);
        (head.id, head.model) = (adapted.id, adapted.model);
        self.start = Some(head);
    }
}

impl fmt::Debug for Live {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dialect = self.out.adapter.reports.dialect;
        f.debug_struct("Live").field("dialect", &dialect).finish_non_exhaustive()
    }
}

const OUT_OF_ORDER: &str = "a delta names a block that is out of order";
const TOO_LARGE: &str = "the upstream's response is too large";
const TEXT_REVISED: &str = "the upstream changed its text after that had been sent";
const CALL_REVISED: &str = "the upstream changed a tool call after it had been sent";
