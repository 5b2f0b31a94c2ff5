//! gpt-oss control tokens.

use harmony_lexer::{Ending, Message};
use stream_collapse::{Block, Choice, Content, Integrity};

use super::note;

/// The blocks that `text` stands for. `room` is the most that there may be.
pub(super) fn parse(
    text: &str,
    choice: &Choice,
    is_complete: bool,
    room: usize,
    integrity: &mut Integrity,
) -> Option<Vec<Block>> {
    if choice.tool_calls().next().is_some() {
        let why = "markup was left in the text, since the server sent structured tool calls";
        integrity.harmony_note.get_or_insert_with(|| note(choice, why));
        return None;
    }
    let deviation = match harmony_lexer::parse(
        text,
        if is_complete { Ending::Complete } else { Ending::Cut },
    ) {
        Ok(messages) if messages.len() <= room => {
            return Some(messages.into_iter().filter_map(content).map(Block::new).collect());
        }
        Ok(_) => "its messages would pass the block limit".to_owned(),
        Err(error) => error.to_string(),
    };
    if !std::mem::replace(&mut integrity.harmony_unparsed, true) {
        integrity.harmony_note = Some(note(choice, deviation));
    }
    None
}

fn content(message: Message) -> Option<Content> {
    match message {
        Message::Reasoning(text) => Some(Content::Reasoning { text }),
        Message::Text(text) => Some(Content::Text { text, citations: Vec::new() }),
        Message::Call { name, arguments } => Some(Content::ToolCall { name, arguments }),
        _ => None,
    }
}
