//! One writer for each dialect. A writer changes only the form of what the passes have left.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod pieces;
mod responses;

use json_shape::Writer;

pub(super) use self::gemini::SKIP_SIGNATURE;
use super::conversation::{Conversation, Tool};
use super::json::written;
use super::profile::Profile;
use crate::Target;
use crate::report::Reports;

pub(super) fn request<'a>(
    conversation: &Conversation<'a>,
    profile: &Profile,
    input_len: usize,
    reports: &mut Reports<'a>,
) -> String {
    // Enough for what most translations add, since growing would double it.
    let mut json = String::with_capacity(input_len + input_len / 8 + 192);
    Writer::new(&mut json).object(|out| match profile.target {
        Target::OpenAi | Target::Compatible => chat::write(conversation, profile.target, out),
        Target::Responses => responses::write(conversation, out),
        Target::Anthropic => anthropic::write(conversation, out, reports),
        Target::Gemini => gemini::write(conversation, out, reports),
        Target::Bedrock => bedrock::write(conversation, profile.is_claude, out, reports),
    });
    json
}

/// The tools as Chat Completions lists them.
pub(super) fn tool_list(tools: &[Tool<'_>]) -> String {
    written(|out| chat::tools(tools, out))
}
