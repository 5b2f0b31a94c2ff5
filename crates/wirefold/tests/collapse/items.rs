//! Responses items whose events do not agree on ids, indexes or order.

use serde_json::{Value, json};
use wirefold::{Content, Dialect};

use crate::support::{collapse, collapse_every_way, named, sse};

fn message(id: impl Into<Value>, text: &str) -> Value {
    json!({"id": id.into(), "type": "message", "content": [{"type": "output_text", "text": text}]})
}

fn reasoning(id: &str, text: &str) -> Value {
    json!({"id": id, "type": "reasoning", "summary": [{"type": "summary_text", "text": text}]})
}

fn call(id: impl Into<Value>, name: &str) -> Value {
    json!({"id": id.into(), "type": "function_call", "call_id": name, "name": name})
}

fn item(stage: &str, index: u8, item: Value) -> Value {
    json!({"type": format!("response.output_item.{stage}"), "output_index": index, "item": item})
}

fn delta(index: u8, text: &str) -> Value {
    json!({"type": "response.output_text.delta", "output_index": index, "delta": text})
}

fn completed(output: &[Value]) -> Value {
    json!({"type": "response.completed", "response": {"output": output}})
}

#[track_caller]
fn assert_blocks(events: &[Value], expected: &[&str]) {
    let result = collapse_every_way(
        named(Dialect::OpenAiResponses),
        sse(events.iter().map(Value::to_string)),
    );
    let blocks = result.choices[0].blocks.iter().map(|block| match &block.content {
        Content::Text { text, .. } | Content::Reasoning { text } => text.clone(),
        Content::ToolCall { name, arguments } => format!("{name}{arguments}"),
        other => format!("{other:?}"),
    });
    assert_eq!(blocks.collect::<Vec<_>>(), expected);
    assert_eq!(result.integrity.dropped_chunks, 0);
}

#[test]
fn a_final_output_may_add_items_anywhere() {
    let output = completed(&[reasoning("r", "R"), message("m", "M")]);
    assert_blocks(
        &[item("added", 0, message("m", "")), delta(0, "M"), output.clone()],
        &["M", "R"],
    );
    assert_blocks(&[item("done", 0, message("m", "M")), output.clone(), output], &["M", "R"]);
}

#[test]
fn a_final_output_may_leave_items_out() {
    assert_blocks(
        &[item("done", 0, reasoning("r", "R")), completed(&[call("c", "f")])],
        &["R", "f{}"],
    );
    assert_blocks(&[delta(1, "M"), completed(&[message("m", "M")])], &["M"]);
}

#[test]
fn items_may_share_an_id_or_have_none() {
    assert_blocks(
        &[completed(&[message("x", "M"), call("x", "f"), call("x", "g")])],
        &["M", "f{}", "g{}"],
    );
    assert_blocks(
        &[item("done", 0, call((), "f")), item("done", 0, call((), "g"))],
        &["f{}", "g{}"],
    );
}

#[test]
fn an_item_may_be_announced_after_its_text() {
    assert_blocks(
        &[delta(0, "M"), item("added", 0, message("m", "")), item("done", 0, message("m", "M"))],
        &["M"],
    );
}

#[test]
fn a_done_value_replaces_what_was_streamed() {
    let text = json!({"type": "response.output_text.done", "content_index": 1, "text": "final"});
    assert_blocks(&[delta(0, "draft"), text], &["final"]);
    let arguments = json!({"type": "response.function_call_arguments.done", "arguments": {"a": 1}});
    assert_blocks(&[item("added", 0, call("c", "f")), arguments], &[r#"f{"a":1}"#]);
}

#[test]
fn a_name_is_revised_even_if_its_checksum_stays() {
    let named = |name| json!({"id": "c", "type": "function_call", "call_id": "c", "name": name});
    assert_blocks(
        &[item("added", 0, named("plumless")), item("done", 0, named("buckeroo"))],
        &["buckeroo{}"],
    );
}

#[test]
fn two_items_that_share_a_call_id_are_two_calls() {
    let event = |(stage, n): (&str, u8)| {
        let item = format!(
            r#"{{"type":"function_call","id":"fc_{n}","call_id":"c","name":"f","arguments":"[{n}]"}}"#
        );
        format!(r#"{{"type":"response.output_item.{stage}","item":{item}}}"#)
    };
    for order in [
        [("added", 1), ("done", 1), ("added", 2), ("done", 2)],
        [("added", 1), ("added", 2), ("done", 1), ("done", 2)],
    ] {
        let stream = crate::support::sse(order.map(event));
        let result = crate::support::collapse_every_way(wirefold::Collapser::builder(), stream);
        assert_eq!(
            result.tool_calls().map(|call| call.arguments).collect::<Vec<_>>(),
            ["[1]", "[2]"]
        );
    }
}

#[test]
fn deltas_fill_an_item_that_was_finished_empty() {
    let item = json!({"type": "function_call", "id": "fc", "call_id": "c", "name": "f"});
    let done = json!({"type": "response.output_item.done", "output_index": 0, "item": item});
    let delta = |piece| json!({"type": "response.function_call_arguments.delta", "item_id": "fc", "delta": piece});
    let events = [done].into_iter().chain([r#"{"level""#, ":", "2", "}"].map(delta));
    let stream = sse(events.map(|event| event.to_string()));
    for cache in [false, true] {
        let result =
            collapse(named(Dialect::OpenAiResponses).shape_cache(cache), [stream.as_bytes()]);
        let arguments: Vec<_> = result.tool_calls().map(|call| call.arguments).collect();
        assert_eq!((arguments, result.integrity.dropped_chunks), (vec![r#"{"level":2}"#], 0));
    }
}
