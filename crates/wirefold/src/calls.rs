//! Counts the calls that a client could not run.

use json_shape::{Document, is_json};
use stream_collapse::message::is_marked_unfinished;
use stream_collapse::{Block, Choice, Json, Response, Stop};

/// Arguments are checked only where they are kept.
pub(crate) fn count_broken_calls(
    response: &Response,
    has_arguments: bool,
    max_depth: usize,
) -> u64 {
    let count = |choice: &Choice| {
        let lacks_calls =
            choice.stop == Some(Stop::ToolCalls) && choice.tool_calls().next().is_none();
        let broken = choice.blocks.iter().filter(|it| is_broken_call(it, has_arguments, max_depth));
        broken.count() as u64 + u64::from(lacks_calls)
    };
    response.choices.iter().map(count).sum()
}

/// For a block of a finished result, where only a call that was cut still has blank arguments.
pub(crate) fn is_broken_call(block: &Block, has_arguments: bool, max_depth: usize) -> bool {
    let Some(call) = block.as_tool_call() else { return false };
    let (arguments, own_type) = (call.arguments.trim_ascii(), block.extra.get("type"));
    let own_type = own_type.map_or("", Json::as_sent);
    let are_usable = || match arguments.bytes().next() {
        None => false,
        _ if own_type.contains("custom") => true,
        _ if !is_json(arguments.as_bytes(), max_depth) => false,
        Some(b'{') => true,
        // Harmony's built-in tools have no id, and get a string for what is not an object.
        Some(b'"') if call.id.is_none() => !holds_an_object(arguments, max_depth),
        // Such as a list of computer actions.
        _ => own_type.ends_with("_call\""),
    };
    is_marked_unfinished(&block.extra) || has_arguments && !are_usable()
}

fn holds_an_object(string: &str, max_depth: usize) -> bool {
    Document::parse(string.as_bytes(), max_depth).is_ok_and(|string| {
        let text = string.root().tag();
        text.trim_ascii_start().starts_with('{') && is_json(text.as_bytes(), max_depth)
    })
}
