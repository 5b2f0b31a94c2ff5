//! Opens, continues and closes one block of the output.

use stream_collapse::message::{At, Message, UNFINISHED};
use stream_collapse::{Block, Content, Json, Kind};

use super::cursor::{Cursor, Opened, Stage, View, text_of};
use crate::encode::adapt::{Adapter, adapt_one};
use crate::encode::frames::{Frames, Quote};
use crate::encode::layout::Form;
use crate::encode::writer::{Spot, Writer, streamed, write_block};

/// The message, and all that it takes to write its blocks.
pub(crate) struct Output {
    pub(super) message: Message,
    pub adapter: Adapter,
    pub frames: Frames,
    pub(super) writer: Box<dyn Writer>,
    pub(super) takes_calls_whole: bool,
    pub(super) takes_free_input: bool,
    /// Whether a call that was cut has a place that says so.
    pub(super) marks_cut_calls: bool,
    /// What is mixed into made-up ids, and how many blocks it has seen.
    pub(super) hasher: crc32fast::Hasher,
    hashed: usize,
    /// Counts the blocks of all choices.
    serial: usize,
}

/// What has gone out of one choice.
#[derive(Debug, Default)]
pub(super) struct Written {
    pub count: usize,
    /// The first block of each kind, on which the ending may depend.
    pub samples: Vec<Block>,
}

impl Output {
    pub(super) fn new(message: Message, adapter: Adapter, frames: Frames) -> Self {
        let call = Block::new(Content::ToolCall { name: String::new(), arguments: String::new() });
        let slot = (adapter.layout.slot)(&call, Form::Stream);
        Self {
            writer: (adapter.layout.writer)(),
            takes_calls_whole: slot.as_ref().is_some_and(|slot| slot.parses_arguments),
            marks_cut_calls: slot.as_ref().is_some_and(|slot| slot.item_id.is_some()),
            takes_free_input: slot.is_some_and(|slot| slot.custom_type.is_some()),
            message,
            adapter,
            frames,
            hasher: crc32fast::Hasher::new(),
            hashed: 0,
            serial: 0,
        }
    }

    /// Starts a block, with the text that it has. One that does not go out in pieces is closed too.
    pub(super) fn open(
        &mut self,
        at: At,
        cursor: &mut Cursor,
        is_last: bool,
        written: &mut Written,
    ) {
        self.seed_with(at);
        let (serial, entry) = (self.serial, self.message.block(at));
        let (text, kind) = (&text_of(entry)[cursor.base..], entry.kind);
        let (mut block, mut next) = (entry.to_block(text), serial);
        mark_if_blank(&mut block, cursor);
        let adapted = adapt_one(block, at.choice, &path(at), &mut next, &mut self.adapter);
        self.serial += adapted.len();
        for (mut start, _) in adapted {
            let number = written.count;
            written.count += 1;
            // Adapting gives blank arguments and free text another form.
            let is_recast = streamed(&start).as_bytes() != text;
            let spot =
                Spot { is_final: is_last || is_recast, ..spot(&self.message, at, number, false) };
            if !kind.is_prose() && kind != Kind::ToolCall {
                write_block(spot, &start, &mut *self.writer, &mut self.frames);
                written.note(&start);
                continue;
            }
            let template = self.writer.open(spot, &start, &mut self.frames);
            if let Some(template) = template.as_ref().filter(|_| !streamed(&start).is_empty())
                && !self.writer.write_first(spot, &start, streamed(&start), &mut self.frames)
            {
                self.frames.fill(template, streamed(&start).as_bytes());
            }
            let is_verbatim = template.is_some() && !is_recast;
            if let (true, Content::Text { text, .. } | Content::Reasoning { text }) =
                (is_verbatim, &mut start.content)
            {
                *text = String::new();
            }
            written.note(&start);
            let opened =
                Opened { template, number, serial, seed: self.adapter.seed, start, is_verbatim };
            (cursor.sent, cursor.stage) = (text_of(entry).len(), Stage::Open(Box::new(opened)));
            return;
        }
        self.note_closed(at, cursor);
    }

    /// Writes what has come of an open block, unless that is in doubt and the block not over.
    #[inline(always)]
    pub(super) fn send(&mut self, at: At, cursor: &mut Cursor, is_over: bool) {
        let Stage::Open(opened) = &cursor.stage else { return };
        let text = View { entry: self.message.block(at), cursor }.unsent(is_over);
        if let Some(template) = opened.template.as_ref().filter(|_| !text.is_empty()) {
            self.frames.fill(template, text);
        }
        cursor.sent += text.len();
    }

    /// Ends a block, if it is open.
    pub(super) fn close(&mut self, at: At, cursor: &mut Cursor, breaks_off: bool) {
        self.send(at, cursor, true);
        let Stage::Open(opened) = &cursor.stage else { return };
        let Opened { number, serial, seed, start, is_verbatim, .. } = &**opened;
        let (entry, bytes) = (self.message.block(at), cursor.base..cursor.sent);
        // Nobody needs a copy of text that went out as it is.
        let quote = (*is_verbatim && !bytes.is_empty()).then_some(Quote { block: at.block, bytes });
        let mut whole =
            entry.to_block(if quote.is_some() { b"{}" } else { &text_of(entry)[cursor.base..] });
        mark_if_blank(&mut whole, cursor);
        self.adapter.seed = *seed;
        let mut adapted =
            adapt_one(whole, at.choice, &path(at), &mut { *serial }, &mut self.adapter);
        let mut whole = adapted.pop().map_or_else(|| start.clone(), |(block, _)| block);
        if whole.id != start.id
            || whole.kind() == Kind::ToolCall && whole.signature != start.signature
        {
            self.adapter
                .reports
                .lost(path(at), "an id or signature came after the block had begun");
        }
        whole.id.clone_from(&start.id);
        start.extra.iter().for_each(|(key, json)| whole.extra.set(key, json.as_str()));
        let spot = Spot {
            breaks_off,
            quote: quote.as_ref(),
            ..spot(&self.message, at, *number, self.adapter.is_kin)
        };
        self.writer.close(spot, &whole, &mut self.frames);
        self.note_closed(at, cursor);
    }

    /// Whether the source's pieces of arguments replace those that a call starts with, and it may
    /// withdraw a block as that stops.
    pub(super) fn is_from_anthropic(&self) -> bool {
        matches!(self.adapter.source, Some("anthropic" | "bedrock-invoke"))
    }

    /// Takes back an open block, if the source did and the target has the same way to.
    pub(super) fn withdraw(&mut self, cursor: &mut Cursor) -> bool {
        let is_withdrawn = matches!(&cursor.stage, Stage::Open(opened)
            if self.adapter.is_kin && self.writer.withdraw(opened.number, &mut self.frames));
        if is_withdrawn {
            *cursor = Cursor { stage: Stage::Withdrawn, ..Cursor::default() };
        }
        is_withdrawn
    }

    /// Exchanges the caller's buffer with the one that frames are appended to.
    #[inline]
    pub fn swap(&mut self, out: &mut Vec<u8>) {
        let Self { message, frames, .. } = self;
        frames.fill_quotes(|Quote { block, bytes }| {
            text_of(message.blocks(message.choices().next()?.index).get(block)?).get(bytes)
        });
        std::mem::swap(&mut frames.bytes, out);
    }

    fn note_closed(&mut self, at: At, cursor: &mut Cursor) {
        let entry = self.message.block(at);
        (cursor.stage, cursor.sent) = (Stage::Closed, text_of(entry).len());
        if entry.kind.is_prose() {
            cursor.base = cursor.sent;
            self.message.edit(&mut ()).strip(at);
        }
    }

    /// Mixes the content so far into made-up ids, for a response that has no id to tell it by.
    fn seed_with(&mut self, at: At) {
        for entry in self.message.blocks(at.choice).get(self.hashed..=at.block).unwrap_or_default()
        {
            [entry.name.as_bytes(), text_of(entry)].iter().for_each(|it| self.hasher.update(it));
        }
        self.hashed = self.hashed.max(at.block + 1);
        self.adapter.seed = self.hasher.clone().finalize();
    }
}

impl Written {
    fn note(&mut self, block: &Block) {
        if !self.samples.iter().any(|sample| sample.kind() == block.kind()) {
            self.samples.push(block.clone());
        }
    }
}

/// Only a call that was cut keeps its blank arguments, and has a mark that says why.
fn mark_if_blank(block: &mut Block, cursor: &Cursor) {
    if cursor.is_cut && streamed(block).trim().is_empty() {
        block.extra.set(UNFINISHED.0, UNFINISHED.1);
    }
}

pub(super) fn path(At { choice, block }: At) -> String {
    format!("choices[{choice}].blocks[{block}]")
}

fn spot(message: &Message, at: At, number: usize, has_logprobs: bool) -> Spot<'_> {
    let logprobs: &[Json] =
        message.choice(at.choice).filter(|_| has_logprobs).map_or(&[], |it| &it.logprobs);
    Spot { choice: at.choice, number, is_final: true, breaks_off: false, logprobs, quote: None }
}
