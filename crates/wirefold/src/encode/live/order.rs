//! Decides when each block of one choice goes out.

use std::collections::{BTreeSet, VecDeque};
use std::mem;

use stream_collapse::Kind;
use stream_collapse::message::{At, Message};

use super::cursor::{Cursor, Stage, View, text_of};
use super::output::{Output, Written, path};

#[derive(Debug, Default)]
pub(super) struct Order {
    pub choice: u64,
    pub cursors: Vec<Cursor>,
    pub written: Written,
    /// Some text has gone out after text that follows it.
    has_reordered_text: bool,
    /// The blocks that have changed since the last flush.
    touched: Vec<usize>,
    /// How many blocks there were then.
    seen: usize,
    /// The calls that have not opened. They keep their order.
    calls: VecDeque<usize>,
    /// The other blocks that could open.
    queue: BTreeSet<usize>,
    /// For each kind, those that wait for more than white space.
    blanks: [BTreeSet<usize>; Kind::Other as usize + 1],
    /// The open blocks that others may have to wait for.
    open: Vec<usize>,
    /// The latest prose of each kind to have opened.
    latest: [usize; Kind::Other as usize + 1],
}

impl Order {
    pub fn new(choice: u64) -> Self {
        Self { choice, ..Self::default() }
    }

    pub fn add(&mut self, kind: Kind) {
        self.calls.extend((kind == Kind::ToolCall).then_some(self.cursors.len()));
        self.cursors.push(Cursor::new(kind));
    }

    #[inline]
    pub fn touch(&mut self, block: usize) {
        if self.touched.last() != Some(&block) {
            self.touched.push(block);
        }
    }

    #[inline]
    pub fn view<'a>(&'a self, block: usize, message: &'a Message) -> View<'a> {
        View { entry: message.block(self.at(block)), cursor: &self.cursors[block] }
    }

    pub fn views<'a>(&'a self, message: &'a Message) -> impl Iterator<Item = View<'a>> + Clone {
        let pairs = message.blocks(self.choice).iter().zip(&self.cursors);
        pairs.map(|(entry, cursor)| View { entry, cursor })
    }

    /// Writes all that need not wait.
    #[inline]
    pub fn flush(&mut self, out: &mut Output) {
        for position in 0..self.touched.len() {
            self.update(self.touched[position], out);
        }
        self.touched.clear();
        self.seen = self.cursors.len();
        if !(self.queue.is_empty() && self.calls.is_empty()) {
            self.advance(out);
        }
    }

    /// Whether a call is not whole. With `is_suspect`, the source has one that is not, so the last is taken
    /// for it unless its arguments show otherwise.
    pub fn is_broken(&self, block: usize, is_suspect: bool, message: &Message) -> bool {
        let view = self.view(block, message);
        let is_last = || self.cursors[block + 1..].iter().all(|it| it.arguments.is_none());
        view.is_call()
            && view.has_content()
            && (!view.is_runnable() || is_suspect && (is_last() || !view.has_usual_arguments()))
    }

    /// Writes all that is left. If the stream `has_failed`, what it broke off in is not closed. A call that
    /// is not whole never is, since clients run whatever call is closed.
    pub fn drain(&mut self, has_failed: bool, out: &mut Output) {
        self.flush(out);
        let is_open = |block: &usize| matches!(self.cursors[*block].stage, Stage::Open(_));
        let (open, rest): (Vec<_>, Vec<_>) = (0..self.cursors.len()).partition(is_open);
        let is_plain = (0..self.cursors.len()).any(|it| self.is_broken(it, false, &out.message));
        let is_suspect = out.adapter.has_broken_calls && !is_plain;
        for block in open.into_iter().chain(rest) {
            let view = self.view(block, &out.message);
            let is_unended = has_failed && !view.entry.has_ended && !view.is_complete_call();
            let is_cut_call =
                view.is_call() && (is_unended || self.is_broken(block, is_suspect, &out.message));
            let is_last_prose = view.entry.kind.is_prose() && block + 1 == self.cursors.len();
            let is_unwritten = view.is_waiting() && view.has_content();
            let has_arguments = view.has_begun() || !view.has_no_arguments();
            self.cursors[block].is_cut = is_cut_call;
            if is_unwritten
                && is_cut_call
                && !out.marks_cut_calls
                && (out.takes_calls_whole || !has_arguments)
            {
                out.adapter.reports.no_place(path(self.at(block)), "a call that is not whole");
            } else if is_unwritten && self.is_blank(block, out) {
                out.adapter.reports.lost(path(self.at(block)), "it is only white space");
            } else {
                if is_unwritten {
                    self.open(block, true, out);
                }
                self.close(block, is_cut_call || is_unended && is_last_prose, out);
            }
        }
        self.calls.clear();
        self.queue.clear();
    }

    /// Whether any text has gone out, or has yet to, after text that follows it.
    pub fn would_reorder_text(&self, message: &Message) -> bool {
        let mut earlier = self.views(message).take(self.latest[Kind::Text as usize]);
        self.has_reordered_text || earlier.any(has_unsent_text)
    }

    pub fn withdraw(&mut self, block: usize, out: &mut Output) -> bool {
        out.withdraw(&mut self.cursors[block])
            .then(|| self.open.retain(|&it| it != block))
            .is_some()
    }

    #[inline]
    fn at(&self, block: usize) -> At {
        At { choice: self.choice, block }
    }

    #[inline]
    fn update(&mut self, block: usize, out: &mut Output) {
        if let Stage::Open(_) = self.cursors[block].stage {
            out.send(self.at(block), &mut self.cursors[block], false);
            if self.is_finished_call(block, out) {
                self.close(block, false, out);
            }
        } else {
            self.line_up(block, out);
        }
    }

    /// A call ends when its arguments are complete, unless its stop may yet withdraw it.
    #[inline]
    fn is_finished_call(&self, block: usize, out: &Output) -> bool {
        let view = self.view(block, &out.message);
        view.is_complete_call()
            && (view.entry.has_ended || !(out.is_from_anthropic() && out.adapter.is_kin))
    }

    /// Whether a block is only white space, and the target would refuse that in the next request.
    fn is_blank(&mut self, block: usize, out: &Output) -> bool {
        let (entry, cursor) = (out.message.block(self.at(block)), &mut self.cursors[block]);
        let is_bare =
            entry.kind.is_prose() && entry.signature.is_empty() && entry.citations.is_empty();
        let text = text_of(entry);
        if !out.adapter.layout.is_serial || !is_bare || text.len() == cursor.base {
            return false;
        }
        let unknown = text.get(cursor.blank.max(cursor.base)..).unwrap_or(text);
        cursor.blank = text.len() - unknown.trim_ascii_start().len();
        cursor.blank == text.len()
    }

    /// Moves the white space that earlier blocks of its kind were left with to the start of `block`.
    fn take_over_blanks(&mut self, block: usize, out: &mut Output) {
        let (at, mut text) = (self.at(block), Vec::new());
        let (kind, field) = (out.message.block(at).kind, out.message.block(at).field());
        for blank in mem::take(&mut self.blanks[kind as usize]).into_iter().filter(|&it| it < block)
        {
            if self.view(blank, &out.message).is_waiting() && self.is_blank(blank, out) {
                let (whole, cursor) =
                    (text_of(out.message.block(self.at(blank))), &mut self.cursors[blank]);
                text.extend_from_slice(&whole[cursor.base..]);
                (cursor.base, cursor.sent, cursor.stage) =
                    (whole.len(), whole.len(), Stage::Closed);
            }
        }
        if !text.is_empty() && self.cursors[block].base == 0 {
            text.extend_from_slice(text_of(out.message.block(at)));
            _ = out.message.edit(&mut ()).replace(at, field, &text);
        }
    }

    #[inline(never)]
    fn line_up(&mut self, block: usize, out: &Output) {
        let is_blank = self.is_blank(block, out);
        let view = self.view(block, &out.message);
        let (is_prose, has_ended) = (view.entry.kind.is_prose(), view.entry.has_ended);
        let has_text = view.text().len() > view.cursor.base;
        let kind = view.entry.kind;
        let is_due = is_prose && has_text || has_ended && view.has_content();
        if let Some(arguments) = &mut self.cursors[block].arguments {
            // The pieces to come would replace the arguments that came with the call's start.
            arguments.is_doubtful |=
                out.is_from_anthropic() && block >= self.seen && has_text && !has_ended;
        } else if is_due && (is_prose || matches!(self.cursors[block].stage, Stage::Waiting)) {
            self.cursors[block].stage = Stage::Waiting;
            if is_blank { &mut self.blanks[kind as usize] } else { &mut self.queue }.insert(block);
        }
    }

    /// Opens the waiting blocks for which there is room.
    #[inline(never)]
    fn advance(&mut self, out: &mut Output) {
        loop {
            while self.calls.pop_front_if(|call| self.cursors[*call].arguments.is_none()).is_some()
            {
            }
            let call = self.calls.front().copied().filter(|&call| self.is_ready(call, out));
            let mut next = [call, self.queue.first().copied()];
            next.sort();
            let Some(block) = next.into_iter().flatten().find(|&it| self.make_room(it, out)) else {
                return;
            };
            if !self.queue.remove(&block) {
                self.calls.pop_front();
            }
            self.open(block, false, out);
            let view = self.view(block, &out.message);
            // A late citation opens a block again. Left open, it would take text out of order unnoticed.
            let is_behind =
                view.entry.kind == Kind::Text && block < self.latest[Kind::Text as usize];
            if is_behind
                || self.is_finished_call(block, out)
                || view.is_call() && view.is_over() && block + 1 < self.cursors.len()
            {
                self.close(block, false, out);
            }
        }
    }

    fn is_ready(&self, call: usize, out: &Output) -> bool {
        let view = self.view(call, &out.message);
        // Some servers end their blocks with every chunk, so an end counts once more has followed.
        let has_ended = view.is_over() && call + 1 < self.cursors.len();
        let has_begun = view.has_begun();
        view.has_content()
            && match view.call_type() {
                None if out.takes_calls_whole => view.is_complete_call() || has_ended,
                None => has_begun || has_ended,
                Some(kind) if kind.starts_with("custom") => {
                    has_begun && out.takes_free_input || has_ended
                }
                // Only the rest of the stream shows whether the server runs a built-in tool itself.
                Some(_) => false,
            }
    }

    /// Closes the blocks that have ended, and tells whether `block` can open beside the others.
    fn make_room(&mut self, block: usize, out: &mut Output) -> bool {
        while let Some(&ended) = self.open.iter().find(|&&it| self.view(it, &out.message).is_over())
        {
            self.close(ended, false, out);
        }
        let kind = |block| out.message.block(self.at(block)).kind;
        !self.open.iter().any(|&open| out.adapter.layout.is_serial || kind(open) == kind(block))
    }

    fn open(&mut self, block: usize, is_last: bool, out: &mut Output) {
        let (at, view) = (self.at(block), self.view(block, &out.message));
        let (kind, has_text) = (view.entry.kind, has_unsent_text(view));
        if !view.has_content() {
            return;
        }
        self.take_over_blanks(block, out);
        out.open(at, &mut self.cursors[block], is_last, &mut self.written);
        if kind.is_prose() && block < self.latest[kind as usize] {
            self.has_reordered_text |= has_text;
            out.adapter.reports.changed(path(at), "written after a later block of its kind");
        } else if kind.is_prose() {
            self.latest[kind as usize] = block;
        }
        let is_open = matches!(self.cursors[block].stage, Stage::Open(_));
        let is_in_the_way = out.adapter.layout.is_serial || kind.is_prose();
        self.open.extend((is_open && is_in_the_way).then_some(block));
    }

    fn close(&mut self, block: usize, breaks_off: bool, out: &mut Output) {
        out.close(self.at(block), &mut self.cursors[block], breaks_off);
        self.open.retain(|&open| open != block);
    }
}

fn has_unsent_text(view: View<'_>) -> bool {
    view.entry.kind == Kind::Text && !view.unsent(true).trim_ascii().is_empty()
}
