//! Replaces the text of a finished result with what its markup stands for: all of it, or nothing.

use std::mem;

use stream_collapse::{Block, Choice, Content, Kind, Outcome, Response};

use super::piece::{Piece, Setting, Verdict};
use super::rules::Rules;
use super::turn::Turn;

pub(crate) fn parse_leaked_markup(response: &mut Response, rules: &Rules, max_blocks: usize) {
    let mut count: usize = response.choices.iter().map(|choice| choice.blocks.len()).sum();
    let is_complete = response.outcome() == Outcome::Complete;
    let Response { choices, integrity, model, .. } = response;
    for choice in choices {
        let text = choice.text();
        let others = count - choice.blocks.iter().filter(|it| it.kind() == Kind::Text).count();
        let parse = |parsers| {
            let (reasoning, has_calls) = (choice.reasoning(), choice.tool_calls().next().is_some());
            let setting = Setting { model: model.as_deref(), reasoning: &reasoning, has_calls };
            let (mut turn, mut blocks) =
                (Turn::with_parsers(parsers, rules, setting), Blocks::default());
            turn.push(&text, &mut |piece| blocks.add(piece));
            let verdict = turn.finish(is_complete, choice.stop, &mut |piece| blocks.add(piece));
            let is_too_many = verdict.parsed.is_some() && others + blocks.list.len() > max_blocks;
            let too_many = || Verdict::deviation("its blocks would pass the block limit");
            (if is_too_many { too_many() } else { verdict }, blocks.list)
        };
        let (mut parsed, mut is_harmony) = (None, false);
        if rules.harmony && harmony_lexer::has_markup(&text) {
            let (verdict, blocks) = parse([true, false]);
            record(&verdict, choice, &mut integrity.harmony_unparsed, &mut integrity.harmony_note);
            is_harmony = verdict.deviates || verdict.parsed.is_some();
            parsed = verdict.parsed.and(Some(blocks));
        }
        if !is_harmony && (rules.is_on && rules.open_reasoning || markup_lexer::has_markup(&text)) {
            let (verdict, blocks) = parse([false, true]);
            if rules.is_on {
                record(
                    &verdict,
                    choice,
                    &mut integrity.markup_unparsed,
                    &mut integrity.markup_note,
                );
                parsed = verdict.parsed.as_ref().and(Some(blocks));
            }
            integrity.markup = integrity.markup.take().or(verdict.parsed);
        }
        if let Some(blocks) = parsed {
            count = others + blocks.len();
            replace_text(choice, blocks);
        }
    }
}

/// The first deviation's note takes the place of any other.
fn record(verdict: &Verdict, choice: &Choice, is_unparsed: &mut bool, note: &mut Option<String>) {
    let is_first = verdict.deviates && !mem::replace(is_unparsed, true);
    if let Some(why) = verdict.note.as_ref().filter(|_| is_first || note.is_none()) {
        *note = Some(if choice.index == 0 {
            why.clone()
        } else {
            format!("choice {}: {why}", choice.index)
        });
    }
}

#[derive(Default)]
struct Blocks {
    list: Vec<Block>,
    is_open: bool,
}

impl Blocks {
    fn add(&mut self, piece: Piece<'_>) {
        match piece {
            Piece::Plain(text) => self.write(Kind::Text, text),
            Piece::Prose(kind, text) => self.write(kind, text),
            Piece::End => self.is_open = false,
            Piece::Relabel | Piece::Retract => {
                let last = self.list.pop_if(|last| self.is_open && last.kind() == Kind::Text);
                if let (Piece::Relabel, Some(Content::Text { text, .. })) =
                    (piece, last.map(|it| it.content))
                {
                    self.write(Kind::Reasoning, text.trim_ascii_start());
                }
            }
            Piece::Call { id, name, arguments } => {
                let mut call = Block::new(Content::ToolCall {
                    name: name.into(),
                    arguments: arguments.into(),
                });
                call.id = id.map(str::to_owned);
                self.list.push(call);
            }
        }
    }

    fn write(&mut self, kind: Kind, more: &str) {
        let last = self.list.last_mut().filter(|last| self.is_open && last.kind() == kind);
        if let Some(Content::Text { text, .. } | Content::Reasoning { text }) =
            last.map(|it| &mut it.content)
        {
            *text += more;
        } else if !more.is_empty() {
            self.is_open = true;
            self.list.push(Block::new(match kind {
                Kind::Text => Content::Text { text: more.into(), citations: Vec::new() },
                _ => Content::Reasoning { text: more.into() },
            }));
        }
    }
}

/// Puts `blocks` where the first text stood. The first text among them takes what was attached.
fn replace_text(choice: &mut Choice, mut blocks: Vec<Block>) {
    let first =
        choice.blocks.iter().position(|block| block.kind() == Kind::Text).unwrap_or_default();
    let (mut citations, mut signatures) = (Vec::new(), Vec::new());
    for old in choice.blocks.extract_if(.., |block| block.kind() == Kind::Text) {
        if let Content::Text { citations: mut own, .. } = old.content {
            citations.append(&mut own);
        }
        signatures.extend(old.signature);
        old.extra.iter().for_each(|(key, json)| choice.extra.set(key, json.as_sent()));
    }
    let mut signatures = signatures.into_iter();
    let empty = || Block::new(Content::Text { text: String::new(), citations: Vec::new() });
    if blocks.iter().all(|block| block.kind() != Kind::Text)
        && citations.len() + signatures.len() > 0
    {
        blocks.push(empty());
    }
    if let Some(Block { content: Content::Text { citations: own, .. }, signature, .. }) =
        blocks.iter_mut().find(|block| block.kind() == Kind::Text)
    {
        (*own, *signature) = (citations, signatures.next());
    }
    for signature in signatures {
        let mut block = empty();
        block.signature = Some(signature);
        blocks.push(block);
    }
    choice.blocks.splice(first..first, blocks);
    let has_calls = choice.tool_calls().next().is_some();
    choice.stop = choice.stop.map(|stop| stop.given_calls(has_calls));
}
