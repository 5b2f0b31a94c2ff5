//! The items of a response's output.

use json_shape::{Ref, Value};
use stream_collapse::Kind;

use super::op::{Class, Identity, ItemOp, Place, Stage};
use crate::apply::{Op, Owner, Word};
use crate::dialects::Ops;

pub fn read_added_item(number: i64, item: Value<'_>, ops: &mut Ops) {
    let (id, phase) = (item.get("id").text(), item.get("phase").text());
    ops.push(ItemOp::Announce(Identity { number, id, class: class(item) }, phase));
    match &*item.get("type").tag() {
        // Encrypted content is provisional until the item is done.
        "message" | "reasoning" => {
            let summaries = (0..).map(|index: i64| !index).zip(item.get("summary").items());
            for (part, value) in summaries.chain((0..).zip(item.get("content").items())) {
                if let Some((kind, text)) = part_text(value)
                    && let Some(text) = text.text()
                {
                    ops.push(ItemOp::Text {
                        to: Place::Part(number, part),
                        kind,
                        stage: Stage::Added,
                        text,
                    });
                }
            }
        }
        kind => read_tool_item(Place::Part(number, 0), kind, item, ops),
    }
}

pub fn read_finished_item(number: i64, item: Value<'_>, recap: bool, ops: &mut Ops) {
    let (id, class, first) = (item.get("id").text(), class(item), ops.list.len());
    let finished = |steps| ItemOp::Finished { item: Identity { number, id, class }, recap, steps };
    ops.push(finished(0));
    match &*item.get("type").tag() {
        kind @ ("message" | "reasoning") => {
            let phase = item.get("phase").text();
            for part in ops.objects(item.get("summary")).chain(ops.objects(item.get("content"))) {
                read_finished_part(part, kind == "reasoning", phase, ops);
            }
            let (to, kind, data) =
                (Place::Next, Kind::RedactedReasoning, item.get("encrypted_content").text());
            ops.extend(data.map(|_| ItemOp::Block { to, kind, id: None, name: None, body: data }));
        }
        kind => {
            if let Some(id) = item.get("call_id").text().filter(|_| kind.ends_with("_output")) {
                ops.push(ItemOp::Answered(id));
            }
            read_tool_item(Place::Next, kind, item, ops);
        }
    }
    ops.push(ItemOp::End);
    ops.list[first] = finished(ops.list.len() - first - 1).into();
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
    let Some((kind, text)) = part_text(part) else { return read_other(Place::Next, part, ops) };
    let kind = if is_reasoning { Kind::Reasoning } else { kind };
    let [annotations, logprobs] = [part.get("annotations"), part.get("logprobs")]
        .map(|list| list.json().filter(|_| list.has_children()));
    match text.text() {
        Some(text) => ops.push(ItemOp::Text { to: Place::Next, kind, stage: Stage::Done, text }),
        None if annotations.is_some() => {
            ops.push(ItemOp::Block { to: Place::Next, kind, id: None, name: None, body: None })
        }
        None => return,
    }
    ops.extend(annotations.map(ItemOp::Citations));
    ops.extend(logprobs.map(ItemOp::Logprobs));
    ops.extend(phase.map(|value| Op::Extra { of: Owner::CurrentBlock, key: "phase", value }));
}

fn read_tool_item(to: Place, kind: &str, item: Value<'_>, ops: &mut Ops) {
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
        ops.push(ItemOp::Block {
            to,
            kind: Kind::ToolCall,
            id: id.text(),
            name: name.map(Word::Sent),
            body: arguments,
        });
        ops.extras(Owner::CurrentBlock, item, ["namespace"]);
        ops.extend(id.text().zip(item.json()).map(|(id, item)| ItemOp::Answerable { id, item }));
    } else if item.is_present() {
        read_other(to, item, ops);
    }
}

fn read_other(to: Place, raw: Value<'_>, ops: &mut Ops) {
    let name = Some(raw.get("type").text().map_or(Word::Fixed("unknown"), Word::Sent));
    ops.push(ItemOp::Block {
        to,
        kind: Kind::Other,
        id: raw.get("id").text(),
        name,
        body: raw.json(),
    });
}
