//! OpenAI Chat Completions.

use super::openai;
use super::reader::{Claim, Reader, push_signature, push_text};
use crate::lookup::{Lookup, Value};
use crate::translate::conversation::{Body, Part, Role, Turn, Wish};

pub(super) fn read<'a>(r: &mut Reader<'a, '_>, root: Value<'a>) {
    let messages = root.claim("messages").items();
    r.read.turns = Vec::with_capacity(messages.clone().count());
    messages.for_each(|it| message(r, it));
    for list in [root.get("tools"), root.get("functions")] {
        r.list(list).for_each(|tool| openai::tool(r, tool, None));
    }
    if let Some(search) = root.claim_object("web_search_options") {
        r.server_tool(search, true, None);
    }
    r.read.choice = openai::choice(r, root.get("tool_choice").or(root.get("function_call")));
    settings(r, root);
}

fn message<'a>(r: &mut Reader<'a, '_>, message: Value<'a>) {
    match openai::role(message) {
        Some(Role::Assistant) => assistant(r, message),
        Some(role) => openai::prompt(r, message, role),
        None if matches!(&*message.get("role").tag(), "tool" | "function") => {
            let parts = openai::content(r, message.get("content"));
            openai::result(r, message, message.claim_word("tool_call_id"), parts);
        }
        None => return r.reports.add(message, "dropped: its role is not known"),
    }
    r.rest(message);
}

fn assistant<'a>(r: &mut Reader<'a, '_>, message: Value<'a>) {
    let mut parts = openai::content(r, message.get("content"));
    let said = parts.len();
    reasoning(r, message, &mut parts);
    parts.rotate_left(said);
    if let Some(refusal) = message.claim_text("refusal") {
        push_text(message.get("refusal"), refusal, &mut parts);
    }
    push_google_signature(message, &mut parts);
    let calls = message.get("tool_calls");
    parts.reserve_exact(calls.items().count());
    for at in r.list(calls).chain(message.claim_object("function_call")) {
        let holder = at.claim_object("function").unwrap_or(openai::inner(at));
        let Some(call) = openai::call(at, holder, at.claim_word("id")) else {
            r.reports.add(at, "dropped: the call has no name");
            continue;
        };
        parts.push(call);
        push_google_signature(at, &mut parts);
        at.claim("index");
        r.rest(holder);
        r.close(at, &mut []);
    }
    r.read.turns.push(Turn::new(message, Role::Assistant, parts));
}

fn reasoning<'a>(r: &mut Reader<'a, '_>, message: Value<'a>, parts: &mut Vec<Part<'a>>) {
    let shown = message.get("reasoning_content").or(message.get("reasoning"));
    if let Some(text) = shown.claimed_text() {
        parts.push(Part::new(shown, Body::Reasoning(text.into())));
    }
    for detail in r.list(message.get("reasoning_details")) {
        let signature = detail.get("signature").or(detail.get("data"));
        if signature.has_text() {
            push_signature(detail, signature, parts);
        } else {
            r.reports.add(detail, "dropped: it has no signature");
        }
    }
}

fn push_google_signature<'a>(holder: Value<'a>, parts: &mut Vec<Part<'a>>) {
    let extra = holder.get("extra_content");
    if let Some(signature) = extra.get("google").given("thought_signature") {
        push_signature(extra.take(), signature, parts);
    }
}

fn settings<'a>(r: &mut Reader<'a, '_>, root: Value<'a>) {
    openai::settings(r, root);
    let limit = root.get("max_completion_tokens").or(root.get("max_tokens"));
    r.read.settings.max_tokens = r.count(limit);
    r.read.settings.top_k = r.count(root.get("top_k"));
    r.read.settings.seed = r.count(root.get("seed"));
    r.read.settings.frequency_penalty = r.number(root.get("frequency_penalty"));
    r.read.settings.presence_penalty = r.number(root.get("presence_penalty"));
    r.stop_sequences(root.get("stop"));
    r.read.settings.format = openai::format(r, root.get("response_format"));
    let at = root.get("reasoning_effort");
    let wish = |reasoning| Wish { at, also_at: None, reasoning, is_shown: false };
    r.read.settings.wish = r.effort(at).map(wish);
    if let Some(options) = root.claim_object("stream_options") {
        options.claim_flag("include_usage");
        r.rest(options);
    }
    if root.get("n").source() == "1" {
        root.claim("n");
    }
}
