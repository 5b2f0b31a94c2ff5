use json_shape::Value;
use stream_collapse::{Kind, Stop};

use super::op::{ItemOp, Place, Stage};
use super::read_item::{filled, part_text, read_added_item, read_finished_item};
use crate::apply::{Accounting, AudioPiece, Counter, Op, Owner, UsageNames};
use crate::dialects::Payload;
use crate::dialects::vocabulary::{Ops, number};

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::Inclusive,
    counters: &[
        (Counter::Input, &["input_tokens"]),
        (Counter::Output, &["output_tokens"]),
        (Counter::Total, &["total_tokens"]),
        (Counter::CacheRead, &["input_tokens_details", "cached_tokens"]),
        (Counter::CacheWrite, &["input_tokens_details", "cache_write_tokens"]),
        (Counter::Reasoning, &["output_tokens_details", "reasoning_tokens"]),
    ],
};

pub fn recognises(payload: Payload<'_>) -> bool {
    payload.event_type("type").starts_with("response.") || is_body(payload.json)
}

fn is_body(json: Value<'_>) -> bool {
    json.get("object").is("response")
        || json.get("output").is_array() && json.get("status").is_string()
}

pub fn read(payload: Payload<'_>, ops: &mut Ops) {
    let json = payload.json;
    ops.only_choice();
    let event = payload.event_type("type");
    let Some(event) = event.strip_prefix("response.") else {
        if is_body(json) {
            let status = json.get("status").tag();
            read_response(json, &status, !matches!(&*status, "queued" | "in_progress"), ops);
        }
        return;
    };

    let number = number(json.get("output_index"));
    match event.rsplit_once('.') {
        Some(("output_item", "added")) => read_added_item(number, json.get("item"), ops),
        Some(("output_item", "done")) => read_finished_item(number, json.get("item"), false, ops),
        Some(("output_text.annotation", "added")) => {
            let to = place(number, json);
            ops.extend(json.get("annotation").json().map(|citation| ItemOp::Cite(to, citation)));
        }
        Some((subject, stage)) => read_progress(number, subject, stage, json, ops),
        None if event == "error" => ops.fail(json),
        None => {
            let is_final =
                matches!(event, "completed" | "incomplete" | "failed" | "cancelled" | "done");
            read_response(json.get("response"), event, is_final, ops);
        }
    }
}

fn read_progress(number: i64, subject: &str, stage: &str, json: Value<'_>, ops: &mut Ops) {
    let (kind, whole) = match subject {
        "output_text" => (Kind::Text, "text"),
        "reasoning_summary_text" | "reasoning_text" | "reasoning" => (Kind::Reasoning, "text"),
        "refusal" => (Kind::Refusal, "refusal"),
        "function_call_arguments" => (Kind::ToolCall, "arguments"),
        "custom_tool_call_input" => (Kind::ToolCall, "input"),
        "content_part" | "reasoning_part" | "reasoning_summary_part" => {
            let Some((kind, text)) = part_text(json.get("part")) else { return };
            let (to, text) = (place(number, json), text.text());
            let stage = if stage == "done" { Stage::Done } else { Stage::Added };
            ops.extend(text.map(|text| ItemOp::Text { to, kind, stage, text }));
            let annotations = json.get("part").get("annotations");
            if stage == Stage::Done && text.is_some() && annotations.has_children() {
                ops.extend(annotations.json().map(ItemOp::Citations));
            }
            return;
        }
        "audio" | "audio.transcript" if stage == "delta" => {
            let piece = ops.token(json.get("delta"));
            let (data, transcript) = if subject == "audio" { (piece, None) } else { (None, piece) };
            return ops.push(Op::Audio(AudioPiece { data, transcript, ..AudioPiece::default() }));
        }
        "code_interpreter_call_code" => return merge(number, "code", stage, json, ops),
        "mcp_call_arguments" => return merge(number, "arguments", stage, json, ops),
        _ => return,
    };
    let to = if kind == Kind::ToolCall { Place::Part(number, 0) } else { place(number, json) };
    if stage == "delta" {
        let text = ops.piece(kind, json.get("delta"));
        ops.extend(text.map(|text| ItemOp::Text { to, kind, stage: Stage::Delta, text }));
        for entry in json.get("logprobs").items().filter(|entry| entry.is_present()) {
            ops.push(ItemOp::HasLogprobs(number));
            ops.logprob(entry);
        }
    } else if let Some(text) = filled(json.get(whole)).filter(|_| stage == "done") {
        ops.push(ItemOp::Text { to, kind, stage: Stage::Done, text });
    }
}

/// Keeps the progress of a tool that the server runs, for when the stream is cut before it is done.
fn merge(number: i64, field: &'static str, stage: &str, json: Value<'_>, ops: &mut Ops) {
    if let Some(value) = ops.token(json.get("delta")).filter(|_| stage == "delta") {
        ops.push(ItemOp::Progress { number, field, value });
    }
}

/// Summaries and content are numbered apart.
fn place(item: i64, json: Value<'_>) -> Place {
    let summary = json.get("summary_index");
    let part =
        if summary.is_present() { !number(summary) } else { number(json.get("content_index")) };
    Place::Part(item, part)
}

fn read_response(response: Value<'_>, event: &str, is_final: bool, ops: &mut Ops) {
    ops.identify(response.get("id"), response.get("model"));
    ops.extras(
        Owner::Response,
        response,
        ["created_at", "service_tier", "incomplete_details", "citations"],
    );
    if is_final {
        for (number, item) in (0..).zip(ops.objects(response.get("output"))) {
            read_finished_item(number, item, true, ops);
        }
    }
    ops.error(response.get("error"));
    if is_final {
        let status = response.get("status");
        if !ops.failed && (event == "failed" || status.is("failed")) {
            ops.fail_because(status);
        }
        let cause = response.get("incomplete_details").get("reason").tag();
        ops.finish(status, |status| stop(status, &cause), false);
        ops.push(Op::End);
    }
    ops.usage(response.get("usage"), &USAGE);
}

fn stop(status: &str, cause: &str) -> Stop {
    match (status, cause) {
        ("completed", _) => Stop::End,
        ("incomplete", "max_output_tokens" | "max_tokens" | "length") => Stop::Length,
        ("incomplete", "content_filter") => Stop::Filtered,
        _ => Stop::Other,
    }
}
