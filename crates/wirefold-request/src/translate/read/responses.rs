//! OpenAI Responses.

use super::openai;
use super::reader::{Claim, Reader, push_signature, push_text};
use crate::lookup::{Lookup, Value};
use crate::translate::conversation::{Arguments, Body, Call, Part, Reasoning, Role, Turn, Wish};

/// Every tool in a namespace repeats its name.
const MAX_NAMESPACE_LEN: usize = 256;

pub(super) fn read<'a>(r: &mut Reader<'a, '_>, root: Value<'a>) {
    r.read.system = openai::content(r, root.get("instructions"));
    r.read.system.retain(|part| {
        let is_text = part.as_text().is_some();
        if !is_text {
            r.reports.add(part.at, "dropped: a system message holds only text");
        }
        is_text
    });
    tools(r, root.get("tools"));
    let input = root.claim("input");
    r.read.turns = Vec::with_capacity(input.one_or_many().count());
    if let Some(text) = input.claimed_text() {
        let mut turn =
            Turn { is_plain: true, ..Turn::new(input, Role::User, Vec::with_capacity(1)) };
        push_text(input, text, &mut turn.parts);
        r.read.turns.push(turn);
    }
    input.items().for_each(|it| item(r, it));
    r.read.choice = openai::choice(r, root.get("tool_choice"));
    settings(r, root);
}

fn item<'a>(r: &mut Reader<'a, '_>, item: Value<'a>) {
    let kind = item.claim("type").tag();
    let id = item.claim_word("call_id");
    let is_clients = id.is_some() && !item.claim("execution").is("server");
    match &*kind {
        "message" | "" => match openai::role(item) {
            Some(Role::Assistant) => {
                let parts = openai::content(r, item.get("content"));
                assistant(r, item).extend(parts);
            }
            Some(role) => openai::prompt(r, item, role),
            None => return r.reports.add(item, "dropped: its role is not known"),
        },
        "reasoning" => reasoning(r, item),
        "function_call" | "custom_tool_call" => match openai::call(item, item, id) {
            Some(call) => assistant(r, item).push(call),
            None => return r.reports.add(item, "dropped: the call has no name"),
        },
        "additional_tools" => {
            item.claim("role");
            tools(r, item.get("tools"));
        }
        "tool_search_output" => {
            let known = r.read.tools.len();
            tools(r, item.get("tools"));
            if !is_clients {
                return r.reports.add(item, "dropped: the tools that it found are offered");
            }
            let found = r.read.tools[known..].iter().map(|tool| {
                let namespace = tool.namespace.map(|it| format!("{it}__")).unwrap_or_default();
                Part::text(item, format!("[tool available: {namespace}{}]", tool.name))
            });
            let parts = found.collect();
            openai::result(r, item, id, parts);
        }
        _ if kind.ends_with("_call_output") => {
            let parts = openai::content(r, item.get("output"));
            openai::result(r, item, id.or_else(|| item.claim_word("id")), parts);
        }
        // The client ran these too: its tool search, a shell, a patch, a computer.
        _ if is_clients && kind.ends_with("_call") => {
            let keys = ["arguments", "action", "actions", "operation"];
            let given = keys.into_iter().find_map(|key| item.given(key)).map(Value::take);
            let arguments = given.map_or(Arguments::Empty, |given| {
                given.claimed_text().map_or(Arguments::Value(given), Arguments::Json)
            });
            let name = item.claim_word("type").unwrap_or_default();
            let name = name.strip_suffix("_call").unwrap_or(&name).to_owned().into();
            let call = Call { id: id.unwrap_or_default(), name, namespace: None, arguments };
            assistant(r, item).push(Part::new(item, Body::Call(call)));
        }
        _ => return r.reports.add(item, "dropped: only its own server can use it"),
    }
    // These only name the item to the server that made it.
    item.claim("id");
    item.claim("status");
    r.rest(item);
}

/// The parts of the assistant's turn that `item` belongs to. One turn is a run of items.
fn assistant<'a, 't>(r: &'t mut Reader<'a, '_>, item: Value<'a>) -> &'t mut Vec<Part<'a>> {
    let turns = &mut r.read.turns;
    if turns.last().is_none_or(|turn| turn.role != Role::Assistant) {
        turns.push(Turn::new(item, Role::Assistant, Vec::with_capacity(2)));
    }
    let last = turns.len() - 1;
    &mut turns[last].parts
}

fn reasoning<'a>(r: &mut Reader<'a, '_>, item: Value<'a>) {
    let (summary, content) = (item.claim("summary"), item.claim("content"));
    let shown = if content.has_children() { content } else { summary };
    if content.has_children() && summary.has_children() {
        r.reports.add(summary, "dropped: the reasoning itself takes its place");
    }
    let parts = assistant(r, item);
    let start = parts.len();
    let texts = shown.items().filter_map(|part| part.claim_text("text"));
    parts.extend(texts.map(|text| Part::new(item, Body::Reasoning(text.into()))));
    if parts.len() == start {
        parts.push(Part::new(item, Body::Redacted));
    }
    push_signature(item, item.get("encrypted_content"), parts);
}

fn tools<'a>(r: &mut Reader<'a, '_>, list: Value<'a>) {
    for tool in r.list(list) {
        if !tool.claim("type").is("namespace") {
            openai::tool(r, tool, None);
            continue;
        }
        let name = tool.claim_text("name").filter(|name| !name.is_empty());
        if name.is_some_and(|name| name.len() > MAX_NAMESPACE_LEN) {
            return r.refuse(tool.get("name"), "is too long for a name");
        }
        r.list(tool.get("tools")).for_each(|inner| openai::tool(r, inner, name));
        r.rest(tool);
    }
}

fn settings<'a>(r: &mut Reader<'a, '_>, root: Value<'a>) {
    openai::settings(r, root);
    r.read.settings.max_tokens = r.count(root.get("max_output_tokens"));
    if let Some(text) = root.claim_object("text") {
        r.read.settings.format = openai::format(r, text.get("format"));
        r.rest(text);
    }
    if let Some(at) = root.claim_object("reasoning") {
        let is_shown = at.claim("summary").or(at.claim("generate_summary")).is_present();
        let reasoning = r.effort(at.get("effort")).or(is_shown.then_some(Reasoning::Adaptive));
        r.read.settings.wish =
            reasoning.map(|reasoning| Wish { at, also_at: None, reasoning, is_shown });
        r.rest(at);
    }
    // An envelope takes the place of encrypted reasoning.
    for wanted in r.list(root.get("include")).filter(|it| !it.is("reasoning.encrypted_content")) {
        r.reports.add(wanted, "dropped: it is not translated");
    }
}
