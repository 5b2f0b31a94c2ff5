//! Drives a dialect's writer from deltas.
//!
//! [`take`](Live::take) stores a delta, and [`flush`](Live::flush) writes what can go out. So
//! all that one frame of the source says is known before a block opens or closes.

mod draft;
mod ending;
mod lane;

use std::fmt;

use stream_collapse::message::{At, ENTRY};
use stream_collapse::{
    Attachment, Block, Content, Delta, Field, Json, Kind, Metadata, Response, Scope, Usage,
};

use self::draft::{Draft, Stage};
use self::lane::Lane;
use super::{Fitter, Form, Frames, Reports, Writer};

/// What the caller may choose.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub model: Option<String>,
    pub seed: u64,
    pub input_estimate: Option<u64>,
    pub omits_usage: bool,
}

pub(crate) struct Live {
    pub pen: Pen,
    /// Everything but the choices.
    head: Response,
    /// Sorted by index.
    lanes: Vec<Lane>,
    /// How many of them the writer has heard of.
    announced: usize,
    /// The lanes that have changed since the last flush.
    touched: Vec<usize>,
    /// The id, model and usage that the start had.
    start: Option<Response>,
    /// Why the stream cannot end well, if the deltas themselves do not say.
    fault: Option<&'static str>,
    /// Why it cannot, even if the source is whole.
    revision: Option<&'static str>,
    /// How many more bytes may be held.
    room: usize,
    /// What the ending said, to tell whether anything came after it.
    ending: Option<Response>,
}

/// All that it takes to write a block.
pub(crate) struct Pen {
    pub fitter: Fitter,
    pub out: Frames,
    pub settings: Settings,
    /// Whether the source's pieces of arguments replace those that a call starts with.
    pub replaces_start: bool,
    writer: Box<dyn Writer>,
    /// Counts the blocks of all choices.
    serial: usize,
    takes_calls_whole: bool,
    takes_free_input: bool,
    /// What is mixed into made-up ids, and how many drafts it has seen.
    hasher: crc32fast::Hasher,
    hashed: usize,
}

/// More than real streams have, and few enough to search.
const MAX_CHOICES: usize = 1024;
/// The fixed cost of a draft.
const DRAFT: usize = 512;

impl Live {
    pub fn new(fitter: Fitter, out: Frames, room: usize) -> Self {
        let call = Block::new(Content::ToolCall { name: String::new(), arguments: String::new() });
        let slot = (fitter.layout.slot)(&call, Form::Stream);
        let pen = Pen {
            writer: (fitter.layout.writer)(),
            takes_calls_whole: slot.as_ref().is_some_and(|slot| slot.parses_arguments),
            takes_free_input: slot.is_some_and(|slot| slot.custom_type.is_some()),
            fitter,
            out,
            settings: Settings::default(),
            replaces_start: false,
            serial: 0,
            hasher: crc32fast::Hasher::new(),
            hashed: 0,
        };
        let (head, lanes, announced, touched) = Default::default();
        Self {
            pen,
            head,
            lanes,
            announced,
            touched,
            start: None,
            fault: None,
            revision: None,
            room,
            ending: None,
        }
    }

    /// Stores a delta, unless it can [pass](Self::pass).
    #[inline(always)]
    pub fn take(&mut self, delta: Delta<'_>) {
        match delta {
            Delta::Append { choice, block, field, text }
                if self.pass(At { choice, block }, field, text.as_bytes()) => {}
            _ => self.store(delta),
        }
    }

    /// Writes a token at once if it only continues the open prose, and tells whether it did.
    #[inline(always)]
    pub fn pass(&mut self, at: At, field: Field, text: &[u8]) -> bool {
        if let Field::Text | Field::Reasoning = field
            && let ([], [lane, ..]) = (&self.touched[..], &mut self.lanes[..])
            && lane.choice.index == at.choice
            && let Some(room) = self.room.checked_sub(text.len())
            && let Some(template) = lane.drafts.get_mut(at.block).and_then(|it| it.pass(text))
        {
            self.room = room;
            self.pen.out.fill(template, text);
            return true;
        }
        false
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
        if std::mem::replace(&mut self.announced, self.lanes.len()) < self.lanes.len() {
            self.lanes
                .iter()
                .for_each(|it| self.pen.writer.choose(it.choice.index, &mut self.pen.out));
        }
        for lane in self.touched.drain(..) {
            if self.pen.fitter.layout.has_choices || self.lanes[lane].choice.index == 0 {
                self.lanes[lane].flush(&mut self.pen);
            }
        }
    }

    /// Writes the start, if there is a choice to start.
    #[inline]
    pub fn begin_if_chosen(&mut self) {
        if self.start.is_none() && !self.lanes.is_empty() && self.head.error.is_none() {
            self.begin();
        }
    }

    pub fn keep_alive(&mut self) {
        if self.ending.is_none() {
            if self.start.is_none() && self.pen.writer.keeps_alive_with_event() {
                self.begin();
            }
            self.pen.writer.keep_alive(&mut self.pen.out);
        }
    }

    /// Takes back a block's text, unless some has gone out.
    pub fn withdraw(&mut self, choice: u64, block: usize) -> Option<String> {
        let draft = self.edit(choice, block, 0).filter(|it| it.sent == 0)?;
        String::from_utf8(std::mem::take(&mut draft.body)).ok()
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

    #[cold]
    #[inline(never)]
    fn store(&mut self, delta: Delta<'_>) {
        match delta {
            Delta::Append { choice, block, field, text } => {
                let Some(draft) = self.edit(choice, block, text.len()) else { return };
                draft.append(field, text);
                if !draft.kind.is_prose() && draft.kind != Kind::ToolCall {
                    self.note_if_late(choice, block, "");
                }
            }
            Delta::Start { choice, block, kind, id, name } => {
                let cost = DRAFT + id.map_or(0, str::len) + name.map_or(0, str::len);
                let Some(lane) = self.lane(choice).filter(|_| self.charge(cost)) else { return };
                if block == self.lanes[lane].drafts.len() {
                    self.lanes[lane].add(Draft::new(kind, id, name));
                    self.touched.push(lane);
                } else {
                    self.fail(OUT_OF_ORDER);
                }
            }
            Delta::Replace { choice, block, field, text } => {
                self.replace(choice, block, field, text)
            }
            Delta::End { choice, block } => {
                self.edit(choice, block, 0).into_iter().for_each(Draft::end);
            }
            Delta::Attach { to, attachment } => self.attach(to, attachment),
            Delta::Finish { choice, reason, stop } => {
                let Some(lane) = self.lane(choice) else { return };
                let choice = &mut self.lanes[lane].choice;
                (choice.finish_reason, choice.stop) = (Some(reason.to_owned()), Some(stop));
            }
            Delta::Usage(usage) => self.head.usage.get_or_insert_default().clone_from(usage),
            Delta::Metadata(Metadata::Id(id)) => self.head.id = Some(id.to_owned()),
            Delta::Metadata(Metadata::Model(model) | Metadata::Fallback(model)) => {
                self.head.model = Some(model.to_owned());
            }
            Delta::Metadata(Metadata::Choice(index)) => _ = self.lane(index),
            Delta::Error(error) => _ = self.head.error.get_or_insert_with(|| error.clone()),
            Delta::Dropped { .. } => {
                self.fail("a part of the upstream's response could not be read")
            }
            Delta::Truncated(truncation) => {
                self.head.integrity.truncation = Some(truncation.clone())
            }
            Delta::EndMarkerMissing => self.head.integrity.end_marker_missing = true,
            Delta::Unknown { .. } => self.head.integrity.unknown_events += 1,
            _ => {}
        }
    }

    fn replace(&mut self, choice: u64, block: usize, field: Field, text: &str) {
        let is_doomed = self.revision.is_some();
        let Some(draft) = self.edit(choice, block, 0) else { return };
        if is_doomed && draft.kind == Kind::ToolCall && draft.sent > 0 {
            return;
        }
        let growth = text.len().saturating_sub(draft.body.len());
        if !draft.is_revised_by(field, text) {
            draft.replace(field, text);
            if !draft.kind.is_prose() && draft.kind != Kind::ToolCall || field == Field::Id {
                self.note_if_late(choice, block, "");
            }
            self.charge(growth);
        } else if draft.kind == Kind::ToolCall {
            self.retract(CALL_REVISED);
        } else {
            let path = format_args!("choices[{choice}].blocks[{block}]");
            self.pen.fitter.reports.lost(path, "a revision came after the text had gone out");
        }
    }

    fn attach(&mut self, to: Scope, attachment: Attachment<'_>) {
        let (Attachment::Signature(text)
        | Attachment::Citation(text)
        | Attachment::Logprobs(text)
        | Attachment::Extra { json: text, .. }) = attachment
        else {
            return;
        };
        let (extra, key) = match (to, attachment) {
            (Scope::Choice(choice) | Scope::Block { choice, .. }, Attachment::Logprobs(json)) => {
                if let Some(lane) = self.lane(choice).filter(|_| self.charge(ENTRY + json.len())) {
                    self.lanes[lane].choice.logprobs.push(Json::new(json));
                }
                return;
            }
            (Scope::Block { choice, block }, _) => {
                let Some(draft) = self.edit(choice, block, ENTRY + text.len()) else { return };
                draft.attach(attachment);
                match attachment {
                    Attachment::Extra { key, .. } => {
                        self.note_if_late(choice, block, &format!(".extra.{key}"))
                    }
                    _ if draft.kind.is_prose() => {}
                    _ => self.note_if_late(choice, block, ".signature"),
                }
                return;
            }
            (Scope::Choice(choice), Attachment::Extra { key, .. }) => {
                let Some(lane) = self.lane(choice) else { return };
                (&mut self.lanes[lane].choice.extra, key)
            }
            (_, Attachment::Extra { key, .. }) => (&mut self.head.extra, key),
            _ => return,
        };
        let old = extra.get(key).map_or(0, |old| ENTRY + key.len() + old.as_sent().len());
        self.room = self.room.saturating_add(old);
        if self.room >= ENTRY + key.len() + text.len() {
            extra.set(key, text);
        }
        self.charge(ENTRY + key.len() + text.len());
    }

    /// Reports a change to a block that has been written.
    fn note_if_late(&mut self, choice: u64, block: usize, member: &str) {
        if self.edit(choice, block, 0).is_some_and(|draft| matches!(draft.stage, Stage::Closed)) {
            let path = format_args!("choices[{choice}].blocks[{block}]{member}");
            self.pen.fitter.reports.lost(path, "it came after the block had gone out");
        }
    }

    /// A draft that is about to grow by `len` bytes.
    #[inline(always)]
    fn edit(&mut self, choice: u64, block: usize, len: usize) -> Option<&mut Draft> {
        let lane = self.lane(choice).filter(|_| self.charge(len))?;
        if block >= self.lanes[lane].drafts.len() {
            self.fail(OUT_OF_ORDER);
            return None;
        }
        if self.touched.last() != Some(&lane) {
            self.touched.push(lane);
        }
        self.lanes[lane].touch(block);
        self.lanes[lane].drafts.get_mut(block)
    }

    #[inline(always)]
    fn charge(&mut self, len: usize) -> bool {
        let left = self.room.checked_sub(len);
        self.room = left.unwrap_or(0);
        if left.is_none() {
            self.fail(TOO_LARGE);
        }
        left.is_some()
    }

    #[inline(always)]
    fn lane(&mut self, choice: u64) -> Option<usize> {
        match self.lanes.first() {
            Some(first) if first.choice.index == choice => Some(0),
            _ => self.find_lane(choice),
        }
    }

    #[inline(never)]
    fn find_lane(&mut self, choice: u64) -> Option<usize> {
        let found = self.lanes.binary_search_by_key(&choice, |lane| lane.choice.index);
        let Err(position) = found else { return found.ok() };
        if self.lanes.len() == MAX_CHOICES {
            self.fail(TOO_LARGE);
            return None;
        }
        self.touched.iter_mut().filter(|lane| **lane >= position).for_each(|lane| *lane += 1);
        self.lanes.insert(position, Lane::default());
        self.lanes[position].choice.index = choice;
        Some(position)
    }

    #[cold]
    fn begin(&mut self) {
        let Pen { fitter, settings, hasher, .. } = &mut self.pen;
        hasher.update(&settings.seed.to_be_bytes());
        hasher.update(self.head.id.as_deref().unwrap_or_default().as_bytes());
        self.head.extra.iter().for_each(|(_, json)| hasher.update(json.as_sent().as_bytes()));
        fitter.seed = hasher.clone().finalize();

        let mut head = Response::default();
        (head.id, head.extra) = (self.head.id.clone(), self.head.extra.clone());
        head.model = settings.model.clone().or_else(|| self.head.model.clone());
        let has_count = |usage: &Usage| usage.total_input_tokens.or(usage.input_tokens) > Some(0);
        head.usage = self.head.usage.clone().filter(has_count).or_else(|| {
            let mut usage = Usage::default();
            usage.total_input_tokens = Some(settings.input_estimate?);
            Some(usage)
        });
        // The ending reports on all of this, once it is known in full.
        let unheard = Reports::new(fitter.reports.dialect);
        let reports = std::mem::replace(&mut fitter.reports, unheard);
        let fitted = fitter.fit(head.clone());
        fitter.reports = reports;
        self.pen.writer.start(&fitted, &mut self.pen.out);
        (head.id, head.model) = (fitted.id, fitted.model);
        self.start = Some(head);
    }
}

impl Pen {
    /// Mixes the content so far into made-up ids, for a response that has no id to tell it by.
    fn seed_with(&mut self, drafts: &[Draft]) {
        for draft in drafts.get(self.hashed..).unwrap_or_default() {
            [draft.name.as_bytes(), &draft.body].iter().for_each(|text| self.hasher.update(text));
        }
        self.hashed = self.hashed.max(drafts.len());
        self.fitter.seed = self.hasher.clone().finalize();
    }
}

impl fmt::Debug for Live {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Live")
            .field("dialect", &self.pen.fitter.reports.dialect)
            .finish_non_exhaustive()
    }
}

const OUT_OF_ORDER: &str = "a delta names a block that is out of order";
const TOO_LARGE: &str = "the upstream's response is too large";
const CALL_REVISED: &str = "the upstream changed a tool call after it had been sent";
