//! Passes on what the markup in a choice's text stands for. Its blocks are numbered anew, since parsing
//! makes several of one text.

use stream_collapse::message::{At, validated};
use stream_collapse::{Delta, Field, Kind, Scope, Stop};

use super::stream_encoder::StreamEncoder;
use crate::markup::{Piece, Rules, Setting, Turn};

#[derive(Debug)]
pub(super) struct Parsed {
    /// It starts with the first text, when most is known of its setting.
    turn: Option<Turn>,
    reasoning: String,
    has_calls: bool,
    stop: Option<Stop>,
    blocks: Blocks,
}

/// What holds for all choices.
#[derive(Debug, Default)]
pub(super) struct Context {
    pub rules: Rules,
    pub model: Option<String>,
}

#[derive(Debug, Default)]
struct Blocks {
    choice: u64,
    sources: Vec<Source>,
    count: usize,
    /// The block that parsed prose goes to.
    current: Option<(Kind, usize)>,
    latest_text: Option<usize>,
    /// Text whose block waits for the end of its frame, in which a closing tag may yet relabel it.
    first_text: String,
}

/// One of the source's blocks.
#[derive(Clone, Copy, Debug)]
enum Source {
    Text { len: usize },
    Passed { ours: usize },
}

impl Parsed {
    pub fn new(choice: u64) -> Self {
        let blocks = Blocks { choice, ..Blocks::default() };
        Self { turn: None, reasoning: String::new(), has_calls: false, stop: None, blocks }
    }

    pub fn choice(&self) -> u64 {
        self.blocks.choice
    }

    /// Takes a token of any kind, which is UTF-8. Gives the block that it goes to as it is, if it does.
    #[inline(always)]
    pub fn append(
        &mut self,
        block: usize,
        field: Field,
        text: &[u8],
        context: &Context,
        out: &mut StreamEncoder,
    ) -> Option<usize> {
        match self.blocks.sources.get_mut(block)? {
            &mut Source::Passed { ours } => {
                if field == Field::Reasoning && self.turn.is_none() && context.rules.is_on {
                    self.reasoning += validated(text);
                }
                Some(ours)
            }
            Source::Text { len } => {
                *len += text.len();
                match (self.blocks.current, &self.turn) {
                    (Some((Kind::Text, ours)), Some(turn)) if turn.is_plain() => return Some(ours),
                    _ => self.parse(validated(text), context, out),
                }
                None
            }
        }
    }

    /// Takes any other delta of this choice.
    pub fn take(&mut self, mut delta: Delta<'_>, context: &Context, out: &mut StreamEncoder) {
        let is_plain = self.turn.as_ref().is_some_and(Turn::is_plain);
        let blocks = &mut self.blocks;
        match &mut delta {
            Delta::Start { kind: Kind::Text, .. } => {
                return blocks.sources.push(Source::Text { len: 0 });
            }
            Delta::Start { block, kind, .. } => {
                self.has_calls |= *kind == Kind::ToolCall;
                if let Some(turn) = self.turn.as_mut().filter(|_| *kind == Kind::ToolCall) {
                    turn.stop_reading_calls(&mut |piece| blocks.take(piece, out));
                }
                *block = blocks.next(out);
                blocks.sources.push(Source::Passed { ours: *block });
            }
            Delta::End { block, .. } => {
                blocks.flush(out);
                match (blocks.sources.get(*block), blocks.current) {
                    (Some(&Source::Passed { ours }), _) | (_, Some((_, ours))) => *block = ours,
                    _ => return,
                }
            }
            // If it does more than extend the text, the check at the end finds that.
            Delta::Replace { block, field: Field::Text, text, .. }
                if !is_plain && let Some(&Source::Text { len }) = blocks.sources.get(*block) =>
            {
                let more = text.get(len..).unwrap_or_default().as_bytes();
                self.append(*block, Field::Text, more, context, out);
                return;
            }
            Delta::Replace { block, .. } | Delta::Attach { to: Scope::Block { block, .. }, .. } => {
                *block = blocks.ours(*block, out);
            }
            Delta::Finish { stop, .. } => self.stop = Some(*stop),
            _ => {}
        }
        out.take(delta);
    }

    #[inline(always)]
    pub fn end_frame(&mut self, out: &mut StreamEncoder) {
        self.blocks.flush(out);
    }

    pub fn finish(&mut self, is_complete: bool, out: &mut StreamEncoder) {
        let turn = self.turn.get_or_insert_default();
        turn.finish(is_complete, self.stop, &mut |piece| self.blocks.take(piece, out));
        self.blocks.flush(out);
    }

    #[inline(never)]
    fn parse(&mut self, text: &str, context: &Context, out: &mut StreamEncoder) {
        let turn = self.turn.get_or_insert_with(|| {
            let (model, reasoning) =
                (context.model.as_deref(), &std::mem::take(&mut self.reasoning));
            Turn::new(&context.rules, Setting { model, reasoning, has_calls: self.has_calls })
        });
        let is_plain = turn.is_plain();
        turn.push(text, &mut |piece| self.blocks.take(piece, out));
        if is_plain || turn.is_plain() {
            self.blocks.flush(out);
        }
    }
}

impl Blocks {
    fn take(&mut self, piece: Piece<'_>, out: &mut StreamEncoder) {
        match piece {
            Piece::Plain(text) | Piece::Prose(Kind::Text, text)
                if !matches!(self.current, Some((Kind::Text, _))) =>
            {
                self.first_text += text
            }
            Piece::Plain(text) => self.write(Kind::Text, text, out),
            Piece::Prose(kind, text) => {
                self.flush(out);
                self.write(kind, text, out);
            }
            Piece::End => self.end(out),
            Piece::Relabel | Piece::Retract => {
                let text = std::mem::take(&mut self.first_text);
                // If any of this has gone out, the stream ends in an error.
                if let Some((Kind::Text, block)) = self.current {
                    out.take(Delta::Replace {
                        choice: self.choice,
                        block,
                        field: Field::Text,
                        text: "",
                    });
                }
                self.end(out);
                if let Piece::Relabel = piece {
                    self.write(Kind::Reasoning, text.trim_ascii_start(), out);
                }
            }
            Piece::Call { id, name, arguments } => {
                let (choice, block, kind) = (self.choice, self.next(out), Kind::ToolCall);
                out.take(Delta::Start { choice, block, kind, id, name: Some(name) });
                out.append(At { choice, block }, Field::Arguments, arguments.as_bytes());
                out.take(Delta::End { choice, block });
            }
        }
    }

    #[inline(always)]
    fn flush(&mut self, out: &mut StreamEncoder) {
        if !self.first_text.is_empty() {
            let text = std::mem::take(&mut self.first_text);
            self.write(Kind::Text, &text, out);
        }
    }

    #[inline(never)]
    fn write(&mut self, kind: Kind, text: &str, out: &mut StreamEncoder) {
        if !text.is_empty() {
            let field = if kind == Kind::Text { Field::Text } else { Field::Reasoning };
            let at = At { choice: self.choice, block: self.prose(kind, out) };
            out.append(at, field, text.as_bytes());
        }
    }

    /// Our block for one of the source's. What comes with its text goes to our latest.
    fn ours(&mut self, block: usize, out: &mut StreamEncoder) -> usize {
        self.flush(out);
        match self.sources.get(block) {
            Some(&Source::Passed { ours }) => ours,
            _ => self.latest_text.unwrap_or_else(|| self.prose(Kind::Text, out)),
        }
    }

    fn prose(&mut self, kind: Kind, out: &mut StreamEncoder) -> usize {
        if let Some((_, block)) = self.current.filter(|&(current, _)| current == kind) {
            return block;
        }
        let block = self.next(out);
        out.take(Delta::Start { choice: self.choice, block, kind, id: None, name: None });
        self.current = Some((kind, block));
        self.latest_text = if kind == Kind::Text { Some(block) } else { self.latest_text };
        block
    }

    /// The number for a block that starts now.
    fn next(&mut self, out: &mut StreamEncoder) -> usize {
        self.end(out);
        self.count += 1;
        self.count - 1
    }

    /// Ends the prose, so that any more makes another block.
    fn end(&mut self, out: &mut StreamEncoder) {
        self.flush(out);
        if let Some((_, block)) = self.current.take() {
            out.take(Delta::End { choice: self.choice, block });
        }
    }
}
