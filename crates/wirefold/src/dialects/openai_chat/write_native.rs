use stream_collapse::{Block, Choice, Content, Kind};

use super::write::{audio, call, choice_extras, detail, head, is_token};
use crate::encode::{Adapted, Object, Text, object};

pub fn native(adapted: &Adapted) -> Object {
    if let Some(error) = &adapted.error {
        return object! {"error": error.value};
    }
    let choices: Vec<_> = adapted.choices.iter().map(choice).collect();
    let rest = object! {"choices": choices, "usage": adapted.usage};
    head(adapted, "chat.completion", |it| it).and(rest).and(Object::of(&adapted.extra))
}

pub fn message(choice: &Choice) -> Object {
    let (thoughts, rest) =
        choice.blocks.split_at(choice.blocks.iter().take_while(is_thought).count());
    let calls = rest.iter().filter_map(|block| Some(call(block, block.as_tool_call()?.arguments)));
    object! {"role": "assistant"}.and(content(rest)).and(reasoning(thoughts)).and(object! {
        "audio": spoken(rest),
        "tool_calls": Text::list(calls),
        "images": choice.extra.get("images"),
    })
}

fn is_thought(block: &&Block) -> bool {
    matches!(block.kind(), Kind::Reasoning | Kind::RedactedReasoning)
}

fn choice(choice: &Choice) -> Object {
    let mut rest = choice.blocks.iter().skip_while(is_thought).peekable();
    let only_refuses = rest.peek().is_some() && rest.all(|block| block.kind() == Kind::Refusal);
    let key = if only_refuses { "refusal" } else { "content" };
    let logprobs = match &choice.logprobs[..] {
        [] => Text::null(),
        [whole] if !is_token(whole.as_str()) => Text::or_null(whole),
        entries => {
            Text::or_null(object! {"content": Text::null(), "refusal": Text::null(), key: entries})
        }
    };
    object! {
        "index": choice.index,
        "message": message(choice),
        "logprobs": logprobs,
        "finish_reason": Text::or_null(&choice.finish_reason),
    }
    .followed_by(choice_extras(choice))
}

fn reasoning(thoughts: &[Block]) -> Object {
    let texts: Vec<_> = thoughts.iter().map(reasoning_text).collect();
    // Beside `reasoning_content` a detail's text is not read, so that serves only the first block.
    let is_plain = texts.iter().skip(1).all(Option::is_none);
    let plain = texts.first().copied().flatten().filter(|_| is_plain);
    let details = thoughts
        .iter()
        .zip(&texts)
        .filter(|(block, text)| !is_plain || text.is_none() || block.signature.is_some());
    object! {
        "reasoning_content": plain,
        "reasoning_details": Text::list(details.map(|(block, &text)| detail(block, text))),
    }
}

fn reasoning_text(block: &Block) -> Option<&str> {
    if let Content::Reasoning { text } = &block.content { Some(text) } else { None }
}

/// The content is one string, since clients take no list of parts.
fn content(blocks: &[Block]) -> Object {
    let (mut text, mut refusal) = (None::<String>, None::<String>);
    let (mut annotations, mut tools) = (Vec::new(), Vec::new());
    for block in blocks {
        match &block.content {
            Content::Other { raw, .. } => tools.push(raw),
            Content::Text { text: more, citations } => {
                text.get_or_insert_default().push_str(more);
                annotations.extend(citations);
            }
            Content::Refusal { text: more } => refusal.get_or_insert_default().push_str(more),
            _ => {}
        }
    }
    object! {
        "content": Text::or_null(text),
        "refusal": Text::or_null(refusal),
        "annotations": Text::list(annotations),
        "executed_tools": Text::list(tools),
    }
}

/// A message has room for one piece of audio.
fn spoken(blocks: &[Block]) -> Option<Object> {
    let (mut first, mut sound, mut words) = (None, Vec::new(), String::new());
    for block in blocks {
        if let Content::Audio { data, transcript, .. } = &block.content {
            first.get_or_insert(block);
            sound.push(data.as_str());
            words.push_str(transcript);
        }
    }
    let decoded: Result<Vec<_>, _> =
        sound.iter().map(|data| base64_simd::STANDARD.decode_to_vec(data)).collect();
    let data = decoded.map_or_else(
        |_| sound.concat(),
        |bytes| base64_simd::STANDARD.encode_to_string(bytes.concat()),
    );
    first.map(|first| audio(&first.id, object! {"data": data, "transcript": words}, &first.extra))
}
