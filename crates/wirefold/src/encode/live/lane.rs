//! Decides when each block of one choice goes out.

use std::collections::{BTreeSet, VecDeque};
use std::mem;

use stream_collapse::{Block, Choice, Kind, Stop};

use super::Pen;
use super::draft::{Draft, Opened, Stage};
use crate::encode::writer::write_block;
use crate::encode::{Spot, blocks, streamed};

#[derive(Debug, Default)]
pub(super) struct Lane {
    /// Everything but the blocks.
    pub choice: Choice,
    pub drafts: Vec<Draft>,
    /// The drafts that have changed since the last flush.
    touched: Vec<usize>,
    /// How many drafts there were then.
    seen: usize,
    /// The calls that have not opened. They keep their order.
    calls: VecDeque<usize>,
    /// The other drafts that could open.
    queue: BTreeSet<usize>,
    /// The open drafts that others may have to wait for.
    open: Vec<usize>,
    /// The latest prose of each kind to have opened.
    latest: [usize; Kind::Other as usize + 1],
    /// How many blocks the output has.
    count: usize,
    /// The first block of each kind that went out, on which the ending may depend.
    pub samples: Vec<Block>,
}

impl Lane {
    pub fn add(&mut self, draft: Draft) {
        self.calls.extend((draft.kind == Kind::ToolCall).then_some(self.drafts.len()));
        self.touch(self.drafts.len());
        self.drafts.push(draft);
    }

    #[inline]
    pub fn touch(&mut self, block: usize) {
        if self.touched.last() != Some(&block) {
            self.touched.push(block);
        }
    }

    /// Writes all that need not wait.
    #[inline]
    pub fn flush(&mut self, pen: &mut Pen) {
        for position in 0..self.touched.len() {
            self.update(self.touched[position], pen);
        }
        self.touched.clear();
        self.seen = self.drafts.len();
        if !(self.queue.is_empty() && self.calls.is_empty()) {
            self.advance(pen);
        }
    }

    /// Whether nothing that has come could still be completed or corrected.
    pub fn is_settled(&self) -> bool {
        let lacks_call = self.choice.stop == Some(Stop::ToolCalls)
            && !self.drafts.iter().any(|it| it.kind == Kind::ToolCall);
        !lacks_call
            && !self.has_outgrown_call()
            && self.drafts.iter().all(|draft| match draft.kind {
                Kind::ToolCall => draft.has_content() && draft.is_runnable(),
                Kind::WebSearch | Kind::Other => draft.has_ended,
                _ => true,
            })
    }

    /// Writes all that is left. If the stream `has_failed`, what it broke off in is not closed.
    pub fn drain(&mut self, has_failed: bool, pen: &mut Pen) {
        self.flush(pen);
        let is_open = |block: &usize| matches!(self.drafts[*block].stage, Stage::Open(_));
        let (open, rest): (Vec<_>, Vec<_>) = (0..self.drafts.len()).partition(is_open);
        for block in open.into_iter().chain(rest) {
            let draft = &self.drafts[block];
            let is_cut = match draft.kind {
                Kind::ToolCall if draft.has_no_arguments() || draft.call_type().is_some() => {
                    !draft.has_ended
                }
                Kind::ToolCall => !draft.is_runnable(),
                kind => kind.is_prose() && !draft.has_ended && block + 1 == self.drafts.len(),
            };
            let is_unfit =
                draft.kind == Kind::ToolCall && (is_cut && has_failed || !draft.is_runnable());
            if matches!(draft.stage, Stage::Waiting) && draft.has_content() {
                if is_unfit && pen.takes_calls_whole {
                    pen.fitter.reports.no_place(self.path(block), "a call that is not whole");
                    continue;
                }
                self.open(block, true, pen);
            }
            self.close(block, is_cut && has_failed, pen);
        }
        self.calls.clear();
        self.queue.clear();
    }

    /// Whether a call has grown since it was closed.
    pub fn has_outgrown_call(&self) -> bool {
        let is_closed =
            |it: &&Draft| it.kind == Kind::ToolCall && matches!(it.stage, Stage::Closed);
        self.drafts.iter().filter(is_closed).any(|it| !it.body[it.sent..].trim_ascii().is_empty())
    }

    pub fn path(&self, block: usize) -> String {
        format!("choices[{}].blocks[{block}]", self.choice.index)
    }

    #[inline]
    fn update(&mut self, block: usize, pen: &mut Pen) {
        let draft = &mut self.drafts[block];
        match draft.stage {
            Stage::Open(_) => {
                send(draft, false, pen);
                if draft.kind == Kind::ToolCall
                    && draft.has_all_arguments()
                    && draft.call_type().is_none()
                {
                    self.close(block, false, pen);
                }
            }
            _ if draft.kind == Kind::ToolCall => {
                if pen.replaces_start && block >= self.seen {
                    draft.doubt_start();
                }
            }
            Stage::Closed if !draft.kind.is_prose() => {}
            _ => {
                let has_text = draft.kind.is_prose() && draft.body.len() > draft.base;
                if has_text || draft.has_ended && draft.has_content() {
                    draft.stage = Stage::Waiting;
                    self.queue.insert(block);
                }
            }
        }
    }

    /// Opens the waiting blocks for which there is room.
    #[inline(never)]
    fn advance(&mut self, pen: &mut Pen) {
        loop {
            while self
                .calls
                .pop_front_if(|call| self.drafts[*call].kind != Kind::ToolCall)
                .is_some()
            {}
            let call = self.calls.front().copied().filter(|&call| self.is_ready(call, pen));
            let mut next = [call, self.queue.first().copied()];
            next.sort();
            let Some(block) = next.into_iter().flatten().find(|&it| self.make_room(it, pen)) else {
                return;
            };
            if !self.queue.remove(&block) {
                self.calls.pop_front();
            }
            self.open(block, false, pen);
            let draft = &self.drafts[block];
            if draft.kind == Kind::ToolCall
                && (draft.has_all_arguments() && draft.call_type().is_none() || is_over(draft))
            {
                self.close(block, false, pen);
            }
        }
    }

    fn is_ready(&self, call: usize, pen: &Pen) -> bool {
        let draft = &self.drafts[call];
        // Some servers end their blocks with every chunk, so an end counts once more has followed.
        let has_ended = is_over(draft) && call + 1 < self.drafts.len();
        let has_begun = !draft.has_no_arguments() && !draft.unsent(false).is_empty();
        draft.has_content()
            && match draft.call_type() {
                None if pen.takes_calls_whole => draft.has_all_arguments() || has_ended,
                None => has_begun || has_ended,
                Some(kind) if kind.starts_with("custom") => {
                    has_begun && pen.takes_free_input || has_ended
                }
                // Only the rest of the stream shows whether the server runs a built-in tool itself.
                Some(_) => false,
            }
    }

    /// Closes the blocks that have ended, and tells whether `block` can open beside the others.
    fn make_room(&mut self, block: usize, pen: &mut Pen) -> bool {
        while let Some(&ended) = self.open.iter().find(|&&open| is_over(&self.drafts[open])) {
            self.close(ended, false, pen);
        }
        let is_alike = |&open: &usize| self.drafts[open].kind == self.drafts[block].kind;
        if pen.fitter.layout.is_serial {
            self.open.is_empty()
        } else {
            !self.open.iter().any(is_alike)
        }
    }

    fn open(&mut self, block: usize, is_last: bool, pen: &mut Pen) {
        if !self.drafts[block].has_content() {
            return;
        }
        pen.seed_with(&self.drafts[..=block]);
        let (path, serial, kind) = (self.path(block), pen.serial, self.drafts[block].kind);
        let fitted = self.fit(block, &mut { serial }, pen);
        pen.serial += fitted.len();
        if kind.is_prose() && mem::replace(&mut self.latest[kind as usize], block) > block {
            pen.fitter.reports.changed(&path, "written after a later block of its kind");
        }
        let is_streamed = kind.is_prose() || kind == Kind::ToolCall;
        for start in fitted {
            if !self.samples.iter().any(|sample| sample.kind() == start.kind()) {
                self.samples.push(start.clone());
            }
            let (number, draft) = (self.count, &mut self.drafts[block]);
            self.count += 1;
            // Fitting gives blank arguments and free text another form.
            let is_recast = streamed(&start).as_bytes() != &draft.body[draft.base..];
            let spot = Spot { is_final: is_last || is_recast, ..spot(&self.choice, number) };
            if !is_streamed {
                write_block(spot, &start, &mut *pen.writer, &mut pen.out);
                continue;
            }
            let template = pen.writer.open(spot, &start, &mut pen.out);
            if let Some(template) = template.as_ref().filter(|_| !streamed(&start).is_empty()) {
                pen.out.fill(template, streamed(&start).as_bytes());
            }
            draft.sent = draft.body.len();
            draft.stage = Stage::Open(Box::new(Opened {
                template,
                number,
                serial,
                seed: pen.fitter.seed,
                start,
            }));
            self.open.extend((pen.fitter.layout.is_serial || kind.is_prose()).then_some(block));
            return;
        }
        self.drafts[block].close();
    }

    fn close(&mut self, block: usize, breaks_off: bool, pen: &mut Pen) {
        send(&mut self.drafts[block], true, pen);
        let Stage::Open(opened) = &self.drafts[block].stage else { return };
        let Opened { number, serial, seed, start, .. } = &**opened;
        pen.fitter.seed = *seed;
        let mut whole =
            self.fit(block, &mut { *serial }, pen).pop().unwrap_or_else(|| start.clone());
        if whole.id != start.id
            || whole.kind() == Kind::ToolCall && whole.signature != start.signature
        {
            pen.fitter
                .reports
                .lost(self.path(block), "an id or signature came after the block had begun");
        }
        whole.id.clone_from(&start.id);
        start.extra.iter().for_each(|(key, json)| whole.extra.set(key, json.as_str()));
        pen.writer.close(Spot { breaks_off, ..spot(&self.choice, *number) }, &whole, &mut pen.out);
        self.drafts[block].close();
        self.open.retain(|&open| open != block);
    }

    fn fit(&self, block: usize, serial: &mut usize, pen: &mut Pen) -> Vec<Block> {
        let (whole, path) = (self.drafts[block].to_block(), self.path(block));
        let fitted = blocks::fit_one(whole, self.choice.index, &path, serial, &mut pen.fitter);
        fitted.into_iter().map(|(block, _)| block).collect()
    }
}

/// A call with half its arguments goes on, whatever the server has said.
fn is_over(draft: &Draft) -> bool {
    draft.has_ended && (draft.kind != Kind::ToolCall || draft.is_runnable())
}

fn spot(choice: &Choice, number: usize) -> Spot<'_> {
    Spot {
        choice: choice.index,
        number,
        is_final: true,
        breaks_off: false,
        logprobs: &choice.logprobs,
    }
}

#[inline]
fn send(draft: &mut Draft, is_over: bool, pen: &mut Pen) {
    let Stage::Open(opened) = &draft.stage else { return };
    let text = draft.unsent(is_over);
    if !text.is_empty() {
        opened.template.iter().for_each(|template| pen.out.fill(template, text));
        draft.sent = draft.body.len();
    }
}
