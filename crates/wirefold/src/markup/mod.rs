//! Parses the markup that a server left in a model's text into reasoning and tool calls.

mod harmony;
mod others;

use markup_lexer::Tools;
use stream_collapse::{Block, Choice, Content, Kind, Outcome, Response};

/// Which markup is parsed.
#[derive(Debug, Default)]
pub(crate) struct Wanted {
    pub harmony: bool,
    pub others: bool,
    pub tools: Option<Tools>,
}

pub(crate) fn parse_leaked_markup(response: &mut Response, wanted: &Wanted, max_blocks: usize) {
    let mut blocks: usize = response.choices.iter().map(|choice| choice.blocks.len()).sum();
    let is_complete = response.outcome() == Outcome::Complete;
    for choice in &mut response.choices {
        let (text, integrity) = (choice.text(), &mut response.integrity);
        let others =
            blocks - choice.blocks.iter().filter(|block| block.kind() == Kind::Text).count();
        let room = max_blocks.saturating_sub(others);
        let parsed = if wanted.harmony && harmony_lexer::has_markup(&text) {
            harmony::parse(&text, choice, is_complete, room, integrity)
        } else if markup_lexer::has_markup(&text) {
            others::parse(&text, choice, wanted, room, integrity)
        } else {
            None
        };
        if let Some(parsed) = parsed {
            blocks = others + parsed.len();
            replace_text(choice, parsed);
        }
    }
}

/// A note, with the choice that it is about.
fn note(choice: &Choice, note: impl std::fmt::Display) -> String {
    if choice.index == 0 { note.to_string() } else { format!("choice {}: {note}", choice.index) }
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
