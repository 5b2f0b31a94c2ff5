//! The items of a response's output.

use json_shape::{Ref, Value};
use stream_collapse::Kind;

use crate::dialects::ops::Ops;
use crate::op::{Class, Key, Op, Owner, Word};

pub fn read_added_item(number: i64, item: Value<'_>, ops: &mut Ops) {
    let (id, phase) = (item.get("id").text(), item.get("phase").text());
    ops.push(Op::AddItem { number, id, class: class(item), phase });
    match &*item.get("type").tag() {
        // Encrypted content is provisional until the item is done.
        "message" | "reasoning" => {
            let summaries = (0..).map(|index: i64| !index).zip(item.get("summary").items());
            for (part, value) in summaries.chain((0..).zip(item.get("content").items())) {
                if let Some((kind, text)) = part_text(value)
                    && let Some(text) = text.text()
                {
                    ops.push(Op::Propose {
                        to: ops.target(Key::Numbered { number, part }, kind),
                        text,
                    });
                }
            }
        }
        kind => read_tool_item(Key::numbered(number), kind, item, ops),
    }
}

pub fn read_finished_item(number: i64, item: Value<'_>, recap: bool, ops: &mut Ops) {
    ops.push(Op::Item { number, id: item.get("id").text(), class: class(item), recap });
    match &*item.get("type").tag() {
        kind @ ("message" | "reasoning") => {
            let phase = item.get("phase").text();
            for part in ops.objects(item.get("summary")).chain(ops.objects(item.get("content"))) {
                read_finished_part(part, kind == "reasoning", phase, ops);
            }
            ops.redacted(Key::Item, None, item.get("encrypted_content"));
        }
        kind => {
            if let Some(id) = item.get("call_id").text().filter(|_| kind.ends_with("_output")) {
                ops.push(Op::Answered(id));
            }
            read_tool_item(Key::Item, kind, item, ops);
        }
    }
    ops.push(Op::ItemEnd);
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

fn read_finished_part(part: Value<'_>, is_reasoning: bool, phase: Option<Ref>, ops: &mut Ops) {
    let Some((kind, text)) = part_text(part) else { return ops.other(Key::Item, part) };
    let kind = if is_reasoning { Kind::Reasoning } else { kind };
    let [annotations, logprobs] = [part.get("annotations"), part.get("logprobs")]
        .map(|list| list.json().filter(|_| list.has_children()));
    match text.text() {
        Some(text) => ops.push(Op::Conclude { to: ops.target(Key::Item, kind), text }),
        None if annotations.is_some() => ops.block(Key::Item, kind, None, None, None),
        None => return,
    }
    ops.list.extend(annotations.map(Op::Citations));
    ops.list.extend(logprobs.map(Op::ItemLogprobs));
    ops.list.extend(phase.map(|value| Op::Extra { of: Owner::CurrentBlock, key: "phase", value }));
}

fn read_tool_item(key: Key, kind: &str, item: Value<'_>, ops: &mut Ops) {
    let id = item.get("call_id");
    let is_call = kind == "function_call" || kind.ends_with("_call") && id.has_text();
    if kind == "web_search_call" {
        ops.block(key, Kind::WebSearch, None, None, item.json());
        let action = item.get("action");
        let first_query = action.get("queries").items().next();
        let query = action.get("query").text().or_else(|| first_query?.text());
        ops.list.extend(query.map(Op::Query));
    } else if is_call && item.get("execution").tag() != "server" {
        // A function's name may come late. Other calls have none but their type.
        let name = item
            .get("name")
            .text()
            .or_else(|| item.get("type").text().filter(|_| kind != "function_call"));
        let fields = ["arguments", "input", "action", "actions", "operation"];
        let arguments = fields.into_iter().find_map(|field| filled(item.get(field)));
        ops.block(key, Kind::ToolCall, id.text(), name.map(Word::Sent), arguments);
        ops.extras(Owner::CurrentBlock, item, ["namespace"]);
        ops.list.extend(id.text().zip(item.json()).map(|(id, item)| Op::Answerable { id, item }));
    } else if item.is_present() {
        ops.other(key, item);
    }
}
