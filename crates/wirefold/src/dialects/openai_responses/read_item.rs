//! The items of a response's output.

use json_shape::{Ref, Value};
use stream_collapse::Kind;

use super::op::{Address, Class, ItemOp, Occasion, Place, Stage};
use crate::apply::{Join, Number, Owner};
use crate::dialects::Ops;
use crate::dialects::rest::{has_rest, is_noise};

pub fn read_item(index: Option<Number>, item: Value<'_>, why: Occasion, ops: &mut Ops) {
    if !ops.object(item).is_object() {
        return;
    }
    let (kind, class) = (item.get("type").tag(), class(item));
    let (id, call_id) = (item.get("id").text(), item.get("call_id").text());
    // A call's output has the call's id, and is another item.
    let (call_id, answered) =
        if kind.ends_with("_output") { (None, call_id) } else { (call_id, None) };
    let json = (why == Occasion::Done && id.or(call_id).is_none()).then(|| item.json()).flatten();
    let select = |steps| ItemOp::Select {
        item: Address { index, id, call_id, json, class },
        why,
        steps: steps as u32,
    };
    let mut is_all_kept = false;
    ops.group(select, |ops| {
        let is_added = why == Occasion::Added;
        let (place, stage) = (
            |part| if is_added { Place::Part(Number::Fixed(part)) } else { Place::Next },
            if is_added { Stage::Added } else { Stage::Done },
        );
        if class == Class::Tool {
            ops.extend(answered.filter(|_| !is_added).map(ItemOp::Answered));
            is_all_kept = read_tool_item(place(0), &kind, item, ops);
        } else {
            let summaries = (0..).map(|index: i32| !index).zip(ops.objects(item.get("summary")));
            for (number, part) in summaries.chain((0..).zip(ops.objects(item.get("content")))) {
                read_part(place(number), part, stage, class == Class::Reasoning, ops);
            }
            // Encrypted content is provisional until the item is done.
            let body = item.get("encrypted_content").text().filter(|_| !is_added);
            let (to, kind) = (Place::Next, Kind::RedactedReasoning);
            ops.extend(body.map(|_| ItemOp::Block { to, kind, id: None, name: None, body }));
        }
        ops.extend((!is_added).then_some(ItemOp::End));
    });
    // These are outside the group, since even a recap may have more of them.
    for member in item.take().untaken(|name| is_all_kept || is_noise(name) || name == "status") {
        ops.extend(member.json().map(|value| ItemOp::Extra(member.forward_name(), value)));
    }
}

fn class(item: Value<'_>) -> Class {
    match &*item.get("type").tag() {
        "message" => Class::Message,
        "reasoning" => Class::Reasoning,
        _ => Class::Tool,
    }
}

/// The kind and text of a part, if it is one that holds text.
pub fn part_text(part: Value<'_>) -> Option<(Kind, Value<'_>)> {
    match &*part.get("type").tag() {
        "output_text" | "text" => Some((Kind::Text, part.get("text"))),
        "summary_text" | "reasoning_text" => Some((Kind::Reasoning, part.get("text"))),
        "refusal" => Some((Kind::Refusal, part.get("refusal"))),
        _ => None,
    }
}

/// Forwards text, or arguments that came as an object.
pub fn filled(value: Value<'_>) -> Option<Ref> {
    if value.is_string() { value.text() } else { value.json() }
}

pub fn read_part(
    to: Place<Number>,
    part: Value<'_>,
    stage: Stage,
    is_reasoning: bool,
    ops: &mut Ops,
) {
    let Some((kind, text)) = part_text(part) else {
        return if to.is_next() {
            read_other(to, part, ops)
        };
    };
    let kind = if is_reasoning { Kind::Reasoning } else { kind };
    let [annotations, logprobs] = [part.get("annotations"), part.get("logprobs")]
        .map(|list| list.is_array().then(|| list.json()).flatten().filter(|_| list.has_children()));
    let annotations = annotations.filter(|_| stage == Stage::Done);
    match ops.token(text) {
        Some(text) => ops.push(ItemOp::Text { to, kind, stage, text }),
        None if annotations.is_some() || has_rest(part) => {
            ops.push(ItemOp::Block { to, kind, id: None, name: None, body: None })
        }
        None => {
            part.take();
            return;
        }
    }
    ops.extend(annotations.map(ItemOp::Citations));
    if to.is_next() {
        ops.extend(logprobs.map(ItemOp::Logprobs));
        if kind == Kind::Reasoning {
            ops.extra(Owner::CurrentBlock, part.get("type"), Join::Never);
        }
    }
    ops.rest(Owner::CurrentBlock, part);
}

/// Tells whether all of the item is kept in its block.
fn read_tool_item(to: Place<Number>, kind: &str, item: Value<'_>, ops: &mut Ops) -> bool {
    let id = item.get("call_id");
    let is_call = kind == "function_call" || kind.ends_with("_call") && id.has_text();
    if kind == "web_search_call" {
        ops.push(ItemOp::Block {
            to,
            kind: Kind::WebSearch,
            id: None,
            name: None,
            body: item.json(),
        });
        let action = item.get("action");
        let first_query = action.get("queries").items().next();
        let query = action.get("query").text().or_else(|| first_query?.text());
        ops.extend(query.map(ItemOp::Query));
    } else if is_call && item.get("execution").tag() != "server" {
        // A function's name may come late. Other calls have none but their type.
        let name = item
            .get("name")
            .text()
            .or_else(|| item.get("type").text().filter(|_| kind != "function_call"));
        let fields = ["arguments", "input", "action", "actions", "operation"];
        let arguments = fields.into_iter().find_map(|field| filled(item.get(field)));
        let read_call = |ops: &mut Ops| {
            let (id, body) = (id.text(), arguments);
            ops.push(ItemOp::Block { to, kind: Kind::ToolCall, id, name, body });
            if kind != "function_call" {
                ops.extra(Owner::CurrentBlock, item.get("type"), Join::Never);
            }
            if to.is_next() && item.get("status").is("incomplete") {
                ops.extra(Owner::CurrentBlock, item.get("status"), Join::Never);
            }
        };
        match id.text().zip(item.json()) {
            Some((id, item)) => ops.group(
                |steps| ItemOp::Hosted { to, id, item, steps: steps as u32 },
                |ops| {
                    read_call(ops);
                    ops.push(ItemOp::Answerable { id, item });
                },
            ),
            None => read_call(ops),
        }
        return false;
    } else {
        read_other(to, item, ops);
    }
    true
}

fn read_other(to: Place<Number>, raw: Value<'_>, ops: &mut Ops) {
    let name = raw.get("type").text();
    ops.push(ItemOp::Block {
        to,
        kind: Kind::Other,
        id: raw.get("id").text(),
        name,
        body: raw.json(),
    });
}
