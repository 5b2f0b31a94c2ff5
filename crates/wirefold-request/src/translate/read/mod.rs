//! One reader for each client. Of the target it knows only what to leave unclaimed for a report.

mod admit;
mod anthropic;
mod call_id;
mod chat;
mod gemini;
mod google_schema;
mod openai;
mod reader;
mod responses;

pub(super) use self::admit::{confirm_dialect, history, refuse_server_state};
use self::reader::Reader;
use super::conversation::Conversation;
use super::profile::Profile;
use crate::Client;
use crate::report::Reports;
use crate::request::Misshapen;

/// Fills in a new conversation from its request.
pub(super) fn conversation<'a>(
    client: Client,
    read: &mut Conversation<'a>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) -> Result<(), Misshapen<'a>> {
    let root = read.root;
    let mut reader = Reader { read, profile, reports, fault: None };
    match client {
        Client::Anthropic => anthropic::read(&mut reader, root),
        Client::OpenAiChat => chat::read(&mut reader, root),
        Client::OpenAiResponses => responses::read(&mut reader, root),
        Client::Gemini => gemini::read(&mut reader, root),
    }
    root.get("model").take();
    reader.rest(root);
    reader.fault.map_or(Ok(()), Err)
}
