//! The reasoning tags and tool calls of other open models.

use markup_lexer::{Ending, Options, Turn};
use stream_collapse::{Block, Choice, Content, Integrity, Stop};

use super::{Wanted, note};

/// The blocks that `text` stands for. `room` is the most that there may be. If parsing is not
/// wanted, this only notes the markup's family.
pub(super) fn parse(
    text: &str,
    choice: &Choice,
    wanted: &Wanted,
    room: usize,
    integrity: &mut Integrity,
) -> Option<Vec<Block>> {
    let ending = match choice.stop {
        None => Ending::Cut,
        Some(Stop::Length) => Ending::Length,
        Some(_) => Ending::Complete,
    };
    let options = Options::new()
        .with_tools(wanted.tools.clone())
        .with_calls(choice.tool_calls().next().is_none())
        .with_reasoning_field(&choice.reasoning());
    let deviation = match markup_lexer::parse(text, ending, options) {
        Ok(turn) if turn.calls.len() + 2 <= room || turn.family.is_none() => {
            if let Some(why) = turn.note.as_ref().filter(|_| wanted.others) {
                integrity.markup_note.get_or_insert_with(|| note(choice, why));
            }
            let family = turn.family?;
            integrity.markup.get_or_insert_with(|| family.to_string());
            return wanted.others.then(|| blocks(turn));
        }
        Ok(_) => "its calls would pass the block limit".to_owned(),
        Err(error) => error.to_string(),
    };
    if wanted.others && !std::mem::replace(&mut integrity.markup_unparsed, true) {
        integrity.markup_note = Some(note(choice, deviation));
    }
    None
}

fn blocks(Turn { reasoning, text, calls, .. }: Turn) -> Vec<Block> {
    let reasoning = (!reasoning.is_empty()).then_some(Content::Reasoning { text: reasoning });
    let text = (!text.is_empty()).then_some(Content::Text { text, citations: Vec::new() });
    let calls = calls.into_iter().map(|call| {
        let mut block =
            Block::new(Content::ToolCall { name: call.name, arguments: call.arguments });
        block.id = call.id;
        block
    });
    reasoning.into_iter().chain(text).map(Block::new).chain(calls).collect()
}
