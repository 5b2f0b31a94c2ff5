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

use json_shape::Value;

pub(super) use self::admit::{confirm_dialect, refuse_server_state};
use self::reader::Reader;
use super::conversation::Conversation;
use super::profile::Profile;
use crate::Client;
use crate::report::Reports;
use crate::request::Misshapen;

pub(super) fn conversation<'a>(
    client: Client,
    root: Value<'a>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) -> Result<Conversation<'a>, Misshapen<'a>> {
    let mut reader = Reader { read: Conversation::new(root), profile, reports, fault: None };
    match client {
        Client::Anthropic => anthropic::read(&mut reader, root),
        Client::OpenAiChat => chat::read(&mut reader, root),
        Client::OpenAiResponses => responses::read(&mut reader, root),
        Client::Gemini => gemini::read(&mut reader, root),
    }
    root.get("model").take();
    reader.rest(root);
    reader.fault.map_or(Ok(reader.read), Err)
}
