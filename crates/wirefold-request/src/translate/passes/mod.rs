//! Each pass changes the conversation until the target's profile allows it, and reports what it did.

mod content;
mod edges;
mod format;
mod names;
mod pairing;
mod reasoning;
mod settings;
mod signatures;
mod tools;

use self::names::Names;
use super::conversation::Conversation;
use super::profile::Profile;
use crate::lookup::Value;
use crate::report::Reports;
use crate::{Finding, FindingKind, Options};

/// Why there can be no translation, and the value at fault.
pub(super) type Refusal<'a> = (Value<'a>, Finding);

pub(super) fn run<'a>(
    conversation: &mut Conversation<'a>,
    envelope_bytes: &'a mut Vec<u8>,
    profile: &Profile,
    options: &Options,
    reports: &mut Reports<'a>,
) -> Result<(), Refusal<'a>> {
    let Conversation { root, system, turns, .. } = conversation;
    if system.is_empty() && turns.iter().all(|turn| turn.parts.is_empty()) {
        let message = "the request has no message with anything in it";
        return Err((*root, Finding::blocking(FindingKind::EmptyRequest, message.into())));
    }
    tools::limit_server_tools(conversation, profile, options.omit, reports)?;
    let mut names = Names::new(profile.tool_names, conversation.tools.len());
    tools::offer(conversation, &mut names, profile, reports);
    signatures::restore(&mut conversation.turns, envelope_bytes, profile, reports);
    content::fit(conversation, profile, reports);
    pairing::arrange(conversation, &names, profile, reports);
    tools::declare_called(conversation, profile, reports);
    settings::limit_tokens(conversation, profile, options.max_tokens, reports);
    reasoning::decide(conversation, profile, reports);
    settings::fit(&mut conversation.settings, profile, reports);
    edges::complete(conversation, profile, reports);
    format::fit(conversation, profile, reports);
    content::limit_marks(conversation, profile, reports);
    Ok(())
}
