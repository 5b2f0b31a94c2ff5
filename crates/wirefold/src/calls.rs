//! Counts the calls that a client could not run.

use stream_collapse::{Block, Choice, Content, Response, Stop};

/// Arguments are checked only where they are kept.
pub(crate) fn count_broken_calls(
    response: &Response,
    has_arguments: bool,
    max_depth: usize,
) -> u64 {
    let is_broken = |block: &&Block| {
        let Content::ToolCall { arguments, .. } = &block.content else { return false };
        let is_free_form =
            || block.extra.get("type").is_some_and(|it| it.as_sent().contains("custom"));
        has_arguments && !json_shape::is_json(arguments.as_bytes(), max_depth) && !is_free_form()
    };
    let count = |choice: &Choice| {
        let lacks_calls =
            choice.stop == Some(Stop::ToolCalls) && choice.tool_calls().next().is_none();
        choice.blocks.iter().filter(is_broken).count() as u64 + u64::from(lacks_calls)
    };
    response.choices.iter().map(count).sum()
}
