//! Makes answers, and the events in which each provider sends them.

use base64_simd::STANDARD;
use fastrand::Rng;
use serde_json::{Value, json};
use wirefold::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Reasoning,
    Text,
    Call,
}

pub struct Part {
    sort: Sort,
    pieces: Vec<String>,
}

pub fn answer(rng: &mut Rng) -> Vec<Part> {
    const TOKENS: [&str; 8] = ["Do", " not", " pay", " 1", "0", "0", " \"é\"\n", "🌍"];
    let mut prose = |sort| {
        let pieces = (0..rng.usize(1..12)).map(|_| TOKENS[rng.usize(..TOKENS.len())].to_owned());
        Part { sort, pieces: pieces.collect() }
    };
    let mut parts = Vec::from([Sort::Reasoning, Sort::Text, Sort::Text].map(&mut prose));
    parts.retain(|_| rng.bool());
    for call in 0..rng.usize(usize::from(parts.is_empty())..4) {
        let pieces =
            ["{\"pa", "th\":\"", "/srv", "/tmp", &format!("/{call}\""), "}"].map(String::from);
        parts.push(Part {
            sort: Sort::Call,
            pieces: if rng.u8(..5) > 0 { pieces.into() } else { vec![] },
        });
    }
    parts
}

/// A block's series of numbers, and its number in that.
pub type Number = (u8, usize);

/// What an event is for.
#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Start,
    Open(Number, Sort),
    Piece(Number, Sort, String),
    Stop(Number),
    /// The finish reason, and whether it says that there are calls.
    Finish(bool),
    End,
    Other,
}

pub struct Event {
    pub role: Role,
    label: String,
    /// Null for `[DONE]`.
    pub payload: Value,
}

impl Event {
    pub fn frame(&self, dialect: Dialect) -> Vec<u8> {
        let Self { label, payload, .. } = self;
        let (label, payload) = match dialect {
            Dialect::Ollama => return format!("{payload}\n").into(),
            Dialect::BedrockConverse => (&label[..], payload.to_string()),
            Dialect::BedrockInvoke => (
                "chunk",
                json!({"bytes": STANDARD.encode_to_string(payload.to_string())}).to_string(),
            ),
            _ if payload.is_null() => return b"data: [DONE]\n\n".into(),
            _ if label.is_empty() => return format!("data: {payload}\n\n").into(),
            _ => return format!("event: {label}\ndata: {payload}\n\n").into(),
        };
        let header = eventstream::Header::new(":event-type", eventstream::Value::String(label));
        let mut bytes = Vec::new();
        eventstream::write_message(&mut bytes, [header], payload.as_bytes()).unwrap();
        bytes
    }
}

/// The events in which a dialect sends an answer.
pub fn events(dialect: Dialect, parts: &[Part], has_final_output: bool) -> Vec<Event> {
    match dialect {
        Dialect::OpenAiChat => chat(parts),
        Dialect::OpenAiResponses => responses(parts, has_final_output),
        Dialect::Gemini => gemini(parts),
        Dialect::GeminiInteractions => interactions(parts),
        Dialect::Ollama => ollama(parts),
        Dialect::Cohere => cohere(parts),
        Dialect::BedrockConverse => converse(parts),
        _ => anthropic(parts),
    }
}

fn has_calls(parts: &[Part]) -> bool {
    parts.iter().any(|part| part.sort == Sort::Call)
}

fn pick(sort: Sort, [reasoning, text, call]: [&str; 3]) -> &str {
    [reasoning, text, call][sort as usize]
}

fn plain(role: Role, payload: Value) -> Event {
    Event { role, label: String::new(), payload }
}

/// An event that is named both in its frame and in its member `key`.
fn typed(role: Role, key: &str, name: &str, mut payload: Value) -> Event {
    payload[key] = name.into();
    Event { role, label: name.to_owned(), payload }
}

fn arguments(part: &Part) -> Value {
    serde_json::from_str(&part.pieces.concat()).unwrap_or(json!({}))
}

fn chat(parts: &[Part]) -> Vec<Event> {
    let chunk = |role, delta: Value, reason: Option<&str>| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": reason});
        plain(role, json!({"id": "chatcmpl-1", "model": "m", "created": 1, "choices": [choice]}))
    };
    let mut events = vec![chunk(Role::Start, json!({"role": "assistant", "content": ""}), None)];
    let mut index = 0;
    for (at, &Part { sort, ref pieces }) in parts.iter().enumerate() {
        if sort == Sort::Call {
            let function = json!({"name": format!("tool{at}"), "arguments": ""});
            let call = json!({"index": index, "id": format!("call_{at}"), "type": "function", "function": function});
            events.push(chunk(Role::Open((0, at), sort), json!({"tool_calls": [call]}), None));
        }
        for piece in pieces {
            let delta = match sort {
                Sort::Call => {
                    json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
                }
                _ => json!({pick(sort, ["reasoning_content", "content", ""]): piece}),
            };
            events.push(chunk(Role::Piece((0, at), sort, piece.clone()), delta, None));
        }
        index += usize::from(sort == Sort::Call);
    }
    let reason = if has_calls(parts) { "tool_calls" } else { "stop" };
    events.push(chunk(Role::Finish(has_calls(parts)), json!({}), Some(reason)));
    events.push(plain(Role::End, Value::Null));
    events
}

fn responses(parts: &[Part], has_final_output: bool) -> Vec<Event> {
    let (mut events, mut output) = (Vec::new(), Vec::new());
    let mut send = |name: &str, mut payload: Value| {
        payload["sequence_number"] = events.len().into();
        events.push(typed(Role::Other, "type", &format!("response.{name}"), payload));
    };
    let response = |status, output: &[Value]| json!({"response": {"id": "resp_1", "model": "m", "status": status, "output": output}});
    send("created", response("in_progress", &[]));
    send("in_progress", response("in_progress", &[]));
    for (at, &Part { sort, ref pieces }) in parts.iter().enumerate() {
        let (id, all) = (format!("item_{at}"), pieces.concat());
        let part =
            |text| json!({"type": pick(sort, ["summary_text", "output_text", ""]), "text": text});
        let item =
            |text: Option<&str>| match (sort, Vec::from_iter(text.map(|it| part(it.to_owned())))) {
                (Sort::Reasoning, parts) => {
                    json!({"id": id, "type": "reasoning", "summary": parts})
                }
                (Sort::Text, parts) => {
                    json!({"id": id, "type": "message", "role": "assistant", "content": parts})
                }
                (Sort::Call, _) => json!({
                    "id": id, "type": "function_call", "call_id": format!("call_{at}"),
                    "name": format!("tool{at}"), "arguments": text.unwrap_or_default(),
                }),
            };
        let inside = |key: &str, value: Value| {
            let mut payload = json!({"item_id": id, "output_index": at, key: value});
            if sort != Sort::Call {
                payload[pick(sort, ["summary_index", "content_index", ""])] = 0.into();
            }
            payload
        };
        let of_text =
            pick(sort, ["reasoning_summary_text", "output_text", "function_call_arguments"]);
        let of_part = pick(sort, ["reasoning_summary_part", "content_part", ""]);
        send("output_item.added", json!({"output_index": at, "item": item(None)}));
        if sort != Sort::Call {
            send(&format!("{of_part}.added"), inside("part", part(String::new())));
        }
        for piece in pieces {
            send(&format!("{of_text}.delta"), inside("delta", json!(piece)));
        }
        send(
            &format!("{of_text}.done"),
            inside(pick(sort, ["text", "text", "arguments"]), json!(all)),
        );
        if sort != Sort::Call {
            send(&format!("{of_part}.done"), inside("part", part(all.clone())));
        }
        send("output_item.done", json!({"output_index": at, "item": item(Some(&all))}));
        output.extend(has_final_output.then(|| item(Some(&all))));
    }
    send("completed", response("completed", &output));
    events
}

fn anthropic(parts: &[Part]) -> Vec<Event> {
    let event = |role, name, payload| typed(role, "type", name, payload);
    let message = json!({"id": "msg_1", "model": "m", "content": [], "usage": {"input_tokens": 3}});
    let mut events = vec![event(Role::Start, "message_start", json!({"message": message}))];
    for (at, &Part { sort, ref pieces }) in parts.iter().enumerate() {
        let field = pick(sort, ["thinking", "text", "partial_json"]);
        let block = match sort {
            Sort::Call => {
                json!({"type": "tool_use", "id": format!("call_{at}"), "name": format!("tool{at}"), "input": {}})
            }
            _ => json!({"type": field, field: ""}),
        };
        let start = json!({"index": at, "content_block": block});
        events.push(event(Role::Open((0, at), sort), "content_block_start", start));
        for piece in pieces {
            let own_type = pick(sort, ["thinking_delta", "text_delta", "input_json_delta"]);
            let delta = json!({"index": at, "delta": {"type": own_type, field: piece}});
            events.push(event(
                Role::Piece((0, at), sort, piece.clone()),
                "content_block_delta",
                delta,
            ));
        }
        events.push(event(Role::Stop((0, at)), "content_block_stop", json!({"index": at})));
    }
    let reason = if has_calls(parts) { "tool_use" } else { "end_turn" };
    let delta = json!({"delta": {"stop_reason": reason}, "usage": {"output_tokens": 9}});
    events.push(event(Role::Finish(has_calls(parts)), "message_delta", delta));
    events.push(event(Role::End, "message_stop", json!({})));
    events
}

fn converse(parts: &[Part]) -> Vec<Event> {
    let event = |role, label: &str, payload| Event { role, label: label.to_owned(), payload };
    let mut events = vec![event(Role::Start, "messageStart", json!({"role": "assistant"}))];
    for (at, &Part { sort, ref pieces }) in parts.iter().enumerate() {
        if sort == Sort::Call {
            let call = json!({"toolUseId": format!("call_{at}"), "name": format!("tool{at}")});
            let start = json!({"contentBlockIndex": at, "start": {"toolUse": call}});
            events.push(event(Role::Open((0, at), sort), "contentBlockStart", start));
        }
        for piece in pieces {
            let delta = match sort {
                Sort::Reasoning => json!({"reasoningContent": {"text": piece}}),
                Sort::Text => json!({"text": piece}),
                Sort::Call => json!({"toolUse": {"input": piece}}),
            };
            let delta = json!({"contentBlockIndex": at, "delta": delta});
            events.push(event(
                Role::Piece((0, at), sort, piece.clone()),
                "contentBlockDelta",
                delta,
            ));
        }
        events.push(event(
            Role::Stop((0, at)),
            "contentBlockStop",
            json!({"contentBlockIndex": at}),
        ));
    }
    let reason = if has_calls(parts) { "tool_use" } else { "end_turn" };
    events.push(event(
        Role::Finish(has_calls(parts)),
        "messageStop",
        json!({"stopReason": reason}),
    ));
    events.push(event(
        Role::Other,
        "metadata",
        json!({"usage": {"inputTokens": 3, "outputTokens": 9}}),
    ));
    events
}

fn cohere(parts: &[Part]) -> Vec<Event> {
    let (mut events, mut next) =
        (vec![typed(Role::Start, "type", "message-start", json!({"id": "1"}))], [0; 2]);
    for (at, &Part { sort, ref pieces }) in parts.iter().enumerate() {
        let series = u8::from(sort == Sort::Call);
        let number = (series, next[usize::from(series)]);
        next[usize::from(series)] += 1;
        let mut send = |role, stage, inside: Value| {
            let name = format!("{}-{stage}", pick(sort, ["content", "content", "tool-call"]));
            let message = json!({pick(sort, ["content", "content", "tool_calls"]): inside});
            events.push(typed(
                role,
                "type",
                &name,
                json!({"index": number.1, "delta": {"message": message}}),
            ));
        };
        let field = pick(sort, ["thinking", "text", ""]);
        let start = match sort {
            Sort::Call => {
                json!({"id": format!("call_{at}"), "function": {"name": format!("tool{at}"), "arguments": ""}})
            }
            _ => json!({"type": field, field: ""}),
        };
        send(Role::Open(number, sort), "start", start);
        for piece in pieces {
            let delta = if sort == Sort::Call {
                json!({"function": {"arguments": piece}})
            } else {
                json!({field: piece})
            };
            send(Role::Piece(number, sort, piece.clone()), "delta", delta);
        }
        send(Role::Stop(number), "end", Value::Null);
    }
    let reason = if has_calls(parts) { "TOOL_CALL" } else { "COMPLETE" };
    let ending = json!({"delta": {"finish_reason": reason}});
    events.push(typed(Role::Finish(has_calls(parts)), "type", "message-end", ending));
    events
}

fn interactions(parts: &[Part]) -> Vec<Event> {
    let event = |role, name, payload| typed(role, "event_type", name, payload);
    let interaction = |status| json!({"interaction": {"id": "v1", "model": "m", "status": status}});
    let mut events = vec![event(Role::Start, "interaction.created", interaction("in_progress"))];
    for (at, &Part { sort, ref pieces }) in parts.iter().enumerate() {
        let step = match sort {
            Sort::Call => {
                json!({"type": "function_call", "id": format!("call_{at}"), "name": format!("tool{at}"), "arguments": {}})
            }
            _ => json!({"type": pick(sort, ["thought", "model_output", ""])}),
        };
        events.push(event(
            Role::Open((0, at), sort),
            "step.start",
            json!({"index": at, "step": step}),
        ));
        for piece in pieces {
            let delta = match sort {
                Sort::Reasoning => {
                    json!({"type": "thought_summary", "content": {"type": "text", "text": piece}})
                }
                Sort::Text => json!({"type": "text", "text": piece}),
                Sort::Call => json!({"type": "arguments_delta", "arguments": piece}),
            };
            let role = Role::Piece((0, at), sort, piece.clone());
            events.push(event(role, "step.delta", json!({"index": at, "delta": delta})));
        }
        events.push(event(Role::Stop((0, at)), "step.stop", json!({"index": at})));
    }
    let status = if has_calls(parts) { "requires_action" } else { "completed" };
    events.push(event(
        Role::Finish(has_calls(parts)),
        "interaction.completed",
        interaction(status),
    ));
    events
}

/// For the dialects that send each call in one piece, and have one word for any natural end.
fn unnumbered(
    parts: &[Part],
    payload: impl Fn(usize, &Part, &str) -> Value,
    last: Value,
) -> Vec<Event> {
    let mut events = Vec::new();
    for (at, part) in parts.iter().enumerate() {
        let pieces = if part.sort == Sort::Call { &[String::new()][..] } else { &part.pieces };
        for piece in pieces {
            events.push(plain(
                Role::Piece((0, at), part.sort, piece.clone()),
                payload(at, part, piece),
            ));
        }
    }
    events.push(plain(Role::Finish(false), last));
    events
}

fn gemini(parts: &[Part]) -> Vec<Event> {
    let response = |part: Value, reason: Option<&str>| {
        let candidate =
            json!({"content": {"role": "model", "parts": [part]}, "finishReason": reason});
        json!({"candidates": [candidate], "modelVersion": "m", "responseId": "r1"})
    };
    let payload = |at, part: &Part, piece: &str| match part.sort {
        Sort::Call => response(
            json!({"functionCall": {"name": format!("tool{at}"), "args": arguments(part)}}),
            None,
        ),
        sort => response(json!({"text": piece, "thought": sort == Sort::Reasoning}), None),
    };
    unnumbered(parts, payload, response(json!({"text": ""}), Some("STOP")))
}

fn ollama(parts: &[Part]) -> Vec<Event> {
    let payload = |at, part: &Part, piece: &str| {
        let message = match part.sort {
            Sort::Call => {
                json!({"tool_calls": [{"function": {"name": format!("tool{at}"), "arguments": arguments(part)}}]})
            }
            sort => json!({pick(sort, ["thinking", "content", ""]): piece}),
        };
        json!({"model": "m", "message": message, "done": false})
    };
    unnumbered(parts, payload, json!({"model": "m", "done": true, "done_reason": "stop"}))
}
