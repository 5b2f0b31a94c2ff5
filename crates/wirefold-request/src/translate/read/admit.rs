//! The two reasons not to read a request at all.

use crate::lookup::{Lookup, Value};
use crate::request::Request;
use crate::{Client, Error, Finding, FindingKind};

/// The member that holds a client's conversation.
pub(in crate::translate) fn history(client: Client, root: Value<'_>) -> Value<'_> {
    match client {
        Client::Anthropic | Client::OpenAiChat => root.get("messages"),
        Client::OpenAiResponses => root.get("input"),
        Client::Gemini => root.get("contents"),
    }
}

/// Fails if the request is plainly not in the dialect of `client`.
pub(in crate::translate) fn confirm_dialect(
    client: Client,
    request: &Request<'_>,
) -> Result<(), Error> {
    let root = request.root;
    let converse = root.given("inferenceConfig").or(root.given("toolConfig"));
    if let Some(sign) = converse.filter(|_| root.given("messages").is_some()) {
        return Err(request.error(sign.misshapen("is Bedrock's, which can only be a target")));
    } else if !root.is_object() {
        return Err(request.error(root.misshapen("is not an object")));
    }
    let other = match client {
        _ if !history(client, root).is_present() => {
            let mut others = Client::ALL.iter().map(|&other| (other, history(other, root)));
            let other = others.find(|(_, history)| history.is_present());
            match other {
                Some((Client::Anthropic, _)) => sign_of_chat(root).or(other),
                _ => other,
            }
        }
        Client::Anthropic => sign_of_chat(root),
        Client::OpenAiChat => sign_of_anthropic(root),
        Client::OpenAiResponses | Client::Gemini => None,
    };
    let Some((other, sign)) = other else { return Ok(()) };
    let problem = format!("belongs to {other}, and not to {client}");
    Err(request.error(sign.misshapen(&problem)).meant_for(other))
}

fn sign_of_chat(root: Value<'_>) -> Option<(Client, Value<'_>)> {
    let in_message = |message| {
        let role = Value::get(message, "role");
        let role = matches!(&*role.tag(), "tool" | "developer" | "function").then_some(role);
        let is_sign = |kind: &str| matches!(kind, "image_url" | "input_audio" | "file");
        role.or(message.given("tool_calls")).or_else(|| block_where(message, is_sign))
    };
    let sign = root.given("max_completion_tokens").or(root.given("response_format"));
    let sign = sign.or(root.given("functions"));
    let sign = sign.or_else(|| root.get("tools").items().find_map(|tool| tool.given("function")));
    Some((Client::OpenAiChat, sign.or_else(|| root.get("messages").items().find_map(in_message))?))
}

fn sign_of_anthropic(root: Value<'_>) -> Option<(Client, Value<'_>)> {
    let is_sign = |kind: &str| matches!(kind, "tool_use" | "tool_result" | "image" | "document");
    let sign = root.given("system").or(root.given("stop_sequences"));
    let sign = sign.or_else(|| root.get("tools").items().find_map(|it| it.given("input_schema")));
    let in_messages = || root.get("messages").items().find_map(|it| block_where(it, is_sign));
    Some((Client::Anthropic, sign.or_else(in_messages)?))
}

fn block_where(message: Value<'_>, is_sign: impl Fn(&str) -> bool) -> Option<Value<'_>> {
    message.get("content").items().find(|block| is_sign(&block.get("type").tag()))
}

/// Fails if part of the conversation is held by the client's own provider, or only readable there.
pub(in crate::translate) fn refuse_server_state(
    client: Client,
    request: &Request<'_>,
) -> Result<(), Error> {
    let root = request.root;
    let settings: &[_] = match client {
        Client::Anthropic | Client::OpenAiChat => return Ok(()),
        Client::OpenAiResponses => {
            &[root.get("previous_response_id"), root.get("conversation"), root.get("prompt")]
        }
        Client::Gemini => &[root.get("cachedContent"), root.get("cached_content")],
    };
    let is_held = |item: &Value<'_>| match &*item.get("type").tag() {
        "item_reference" | "compaction" => true,
        "" => item.given("id").is_some() && item.given("role").is_none(),
        _ => false,
    };
    let settings = settings.iter().copied().filter(|value| value.is_filled());
    let finding = |held| {
        let message = "this refers to history that another server holds; \
                       send the whole conversation in the request";
        Finding::blocking(FindingKind::ServerState, message.into()).at(request.path(held))
    };
    let held = settings.chain(root.get("input").items().filter(is_held));
    let findings: Vec<_> = held.map(finding).collect();
    if findings.is_empty() { Ok(()) } else { Err(Error::refused(findings)) }
}
