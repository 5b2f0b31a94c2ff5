//! The fallback for gpt-oss control tokens that a server left in the text.

use harmony_lexer::{Ending, Message};
use stream_collapse::{Block, Choice, Content, Json, Kind, Outcome, Response};

pub(crate) fn parse_leaked_markup(response: &mut Response, max_blocks: usize) {
    let mut blocks: usize = response.choices.iter().map(|choice| choice.blocks.len()).sum();
    let ending =
        if response.outcome() == Outcome::Complete { Ending::Complete } else { Ending::Cut };
    let integrity = &mut response.integrity;
    for choice in &mut response.choices {
        let text = choice.text();
        if !harmony_lexer::has_markup(&text) {
            continue;
        }
        let whose =
            if choice.index == 0 { String::new() } else { format!("choice {}: ", choice.index) };
        if choice.tool_calls().next().is_some() {
            let note = || {
                format!(
                    "{whose}markup was left in the text, since the server sent structured tool calls"
                )
            };
            integrity.harmony_note.get_or_insert_with(note);
            continue;
        }
        let others =
            blocks - choice.blocks.iter().filter(|block| block.kind() == Kind::Text).count();
        let deviation = match harmony_lexer::parse(&text, ending) {
            Ok(messages) if others + messages.len() <= max_blocks => {
                blocks = others + messages.len();
                replace_text(choice, messages);
                continue;
            }
            Ok(_) => format!("its messages would pass the block limit of {max_blocks}"),
            Err(error) => error.to_string(),
        };
        if !std::mem::replace(&mut integrity.harmony_unparsed, true) {
            integrity.harmony_note = Some(whose + &deviation);
        }
    }
}

/// Puts a block for each message where the first text stood.
fn replace_text(choice: &mut Choice, messages: Vec<Message>) {
    let first =
        choice.blocks.iter().position(|block| block.kind() == Kind::Text).unwrap_or_default();
    let mut citations = Vec::new();
    choice.blocks.retain_mut(|block| {
        let Content::Text { citations: own, .. } = &mut block.content else { return true };
        citations.append(own);
        false
    });
    let mut blocks: Vec<_> =
        messages.into_iter().filter_map(|message| content(message, &mut citations)).collect();
    if !citations.is_empty() {
        blocks.push(Content::Text { text: String::new(), citations });
    }
    choice.blocks.splice(first..first, blocks.into_iter().map(Block::new));
    let has_calls = choice.tool_calls().next().is_some();
    choice.stop = choice.stop.map(|stop| stop.given_calls(has_calls));
}

/// The first text takes the `citations`.
fn content(message: Message, citations: &mut Vec<Json>) -> Option<Content> {
    match message {
        Message::Reasoning(text) => Some(Content::Reasoning { text }),
        Message::Text(text) => Some(Content::Text { text, citations: std::mem::take(citations) }),
        Message::Call { name, arguments } => Some(Content::ToolCall { name, arguments }),
        _ => None,
    }
}
