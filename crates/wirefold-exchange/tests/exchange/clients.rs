//! Plays each of the four clients.

use serde_json::{Value, json};
use wirefold::{Collapsed, Collapser, Dialect};
use wirefold_exchange::{Exchange, Replied, Route};

pub const CLIENTS: [Dialect; 4] =
    [Dialect::Anthropic, Dialect::OpenAiChat, Dialect::OpenAiResponses, Dialect::Gemini];

/// A request's path and body. It offers `tools`, and has `turn` and what the user answers to it, if any.
pub fn request(
    client: Dialect,
    stream: bool,
    tools: &[&str],
    turn: Option<&Collapsed>,
) -> (String, Value) {
    let schema = json!({"type": "object", "properties": {}});
    let declare =
        |form: &dyn Fn(&str) -> Value| tools.iter().map(|name| form(name)).collect::<Vec<_>>();
    let user = |text: &str| match client {
        Dialect::Gemini => json!({"role": "user", "parts": [{"text": text}]}),
        _ => json!({"role": "user", "content": text}),
    };
    let mut history = vec![user("Hi")];
    if let Some(turn) = turn {
        match serde_json::from_slice(turn.to_message().bytes()).unwrap() {
            Value::Array(items) => history.extend(items),
            message => history.push(message),
        }
        let results = turn.tool_calls().map(|call| match client {
            Dialect::Anthropic => json!({"type": "tool_result", "tool_use_id": call.id, "content": "ok"}),
            Dialect::OpenAiChat => json!({"role": "tool", "tool_call_id": call.id, "content": "ok"}),
            Dialect::Gemini => json!({"functionResponse": {"id": call.id, "name": call.name, "response": {"output": "ok"}}}),
            _ => json!({"type": "function_call_output", "call_id": call.id, "output": "ok"}),
        });
        match (client, results.collect::<Vec<_>>()) {
            (_, results) if results.is_empty() => history.push(user("Go on")),
            (Dialect::Anthropic, results) => {
                history.push(json!({"role": "user", "content": results}))
            }
            (Dialect::Gemini, results) => history.push(json!({"role": "user", "parts": results})),
            (_, results) => history.extend(results),
        }
    }
    let (path, mut body) = match client {
        Dialect::Anthropic => {
            let tools = declare(&|name| json!({"name": name, "input_schema": schema}));
            let thinking = json!({"type": "adaptive"});
            (
                "/v1/messages",
                json!({"max_tokens": 9000, "thinking": thinking, "messages": history, "tools": tools}),
            )
        }
        Dialect::OpenAiChat => {
            let tools = declare(
                &|name| json!({"type": "function", "function": {"name": name, "parameters": schema}}),
            );
            (
                "/v1/chat/completions",
                json!({"reasoning_effort": "low", "messages": history, "tools": tools}),
            )
        }
        Dialect::Gemini => {
            let tools = [json!({"functionDeclarations": declare(&|name| json!({"name": name}))})];
            let method = if stream { "streamGenerateContent" } else { "generateContent" };
            let config = json!({"thinkingConfig": {"thinkingLevel": "low"}});
            let body = json!({"contents": history, "tools": tools, "generationConfig": config});
            return (format!("/v1beta/models/asked:{method}"), body);
        }
        _ => {
            let tools =
                declare(&|name| json!({"type": "function", "name": name, "parameters": schema}));
            (
                "/v1/responses",
                json!({"reasoning": {"effort": "low"}, "input": history, "tools": tools}),
            )
        }
    };
    (body["model"], body["stream"]) = ("asked".into(), stream.into());
    (path.to_owned(), body)
}

pub fn exchange(route: &Route, client: Dialect, (path, body): (String, Value)) -> Exchange {
    route.exchange(client, &path, body.to_string().as_bytes()).unwrap()
}

/// What the client gets of a server's stream, and what it makes of that.
pub fn receive(
    exchange: Exchange,
    client: Dialect,
    stream: &[u8],
) -> (Vec<u8>, Replied, Collapsed) {
    let (mut reply, mut out) =
        (exchange.reply(200, [("content-type", "text/event-stream")]), Vec::new());
    stream.chunks(97).for_each(|chunk| reply.push(chunk, &mut out));
    let done = reply.finish(&mut out);
    let mut collapser = Collapser::builder().dialect(client).harmony(false).build();
    collapser.push(&out);
    (out, done, collapser.finish())
}
