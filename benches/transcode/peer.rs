//! A translator as a careful author would write one: memchr lines, borrowed structs in, and
//! `serde_json::to_writer` out. It knows only text, one call, the finish reason and usage.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::json;
use smallvec::SmallVec;

/// serde borrows a `Cow` only when it is a field by itself, not inside an `Option`.
#[derive(Deserialize)]
struct Str<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Usage {
    #[serde(alias = "prompt_tokens")]
    input_tokens: u64,
    #[serde(alias = "completion_tokens")]
    output_tokens: u64,
}

pub fn chat_to_anthropic(chunks: &[Vec<u8>], out: &mut Vec<u8>) {
    #[derive(Deserialize)]
    struct Chunk<'a> {
        #[serde(borrow)]
        id: Str<'a>,
        model: Str<'a>,
        choices: SmallVec<[Choice<'a>; 1]>,
        usage: Option<Usage>,
    }
    #[derive(Deserialize)]
    struct Choice<'a> {
        #[serde(borrow)]
        delta: Delta<'a>,
        finish_reason: Option<Str<'a>>,
    }
    #[derive(Deserialize)]
    struct Delta<'a> {
        #[serde(borrow)]
        content: Option<Str<'a>>,
        tool_calls: Option<SmallVec<[Call<'a>; 1]>>,
    }
    #[derive(Deserialize)]
    struct Call<'a> {
        #[serde(borrow)]
        id: Option<Str<'a>>,
        function: Function<'a>,
    }
    #[derive(Deserialize)]
    struct Function<'a> {
        #[serde(borrow)]
        name: Option<Str<'a>>,
        arguments: Str<'a>,
    }
    #[derive(Serialize)]
    struct Event<'a, P> {
        r#type: &'a str,
        index: u32,
        delta: P,
    }
    #[derive(Serialize)]
    struct Piece<'a> {
        r#type: &'a str,
        text: &'a str,
    }
    #[derive(Serialize)]
    struct Input<'a> {
        r#type: &'a str,
        partial_json: &'a str,
    }

    let (mut has_started, mut reason, mut usage) = (false, "end_turn", Usage::default());
    payloads(chunks, |payload| {
        let Ok(chunk) = serde_json::from_str::<Chunk<'_>>(payload) else { return };
        if !std::mem::replace(&mut has_started, true) {
            let message = json!({"id": chunk.id.0, "model": chunk.model.0, "role": "assistant", "content": []});
            write(out, "", &json!({"type": "message_start", "message": message}));
            let block = match chunk.choices[0].delta.tool_calls.as_deref() {
                Some([Call { id: Some(id), function: Function { name: Some(name), .. } }]) => {
                    reason = "tool_use";
                    json!({"type": "tool_use", "id": id.0, "name": name.0, "input": {}})
                }
                _ => json!({"type": "text", "text": ""}),
            };
            write(
                out,
                "",
                &json!({"type": "content_block_start", "index": 0, "content_block": block}),
            );
        }
        usage = chunk.usage.unwrap_or(usage);
        for Choice { delta, finish_reason } in &chunk.choices {
            if let Some(Str(text)) = &delta.content {
                let event = Event {
                    r#type: "content_block_delta",
                    index: 0,
                    delta: Piece { r#type: "text_delta", text },
                };
                write(out, "event: content_block_delta\n", &event);
            }
            for Call { function, .. } in delta.tool_calls.iter().flatten() {
                let delta =
                    Input { r#type: "input_json_delta", partial_json: &function.arguments.0 };
                let event = Event { r#type: "content_block_delta", index: 0, delta };
                write(out, "event: content_block_delta\n", &event);
            }
            if finish_reason.as_ref().is_some_and(|it| it.0 == "length") {
                reason = "max_tokens";
            }
        }
    });
    let usage = json!({"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens});
    write(out, "", &json!({"type": "content_block_stop", "index": 0}));
    write(
        out,
        "",
        &json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
    );
    write(out, "", &json!({"type": "message_stop"}));
}

pub fn anthropic_to_chat(chunks: &[Vec<u8>], out: &mut Vec<u8>) {
    #[derive(Deserialize)]
    struct Event<'a> {
        #[serde(borrow)]
        message: Option<Message<'a>>,
        delta: Option<Piece<'a>>,
        usage: Option<Usage>,
    }
    #[derive(Deserialize)]
    struct Message<'a> {
        #[serde(borrow)]
        id: Str<'a>,
        model: Str<'a>,
        usage: Usage,
    }
    #[derive(Deserialize)]
    struct Piece<'a> {
        #[serde(borrow)]
        text: Option<Str<'a>>,
        stop_reason: Option<Str<'a>>,
    }
    #[derive(Serialize)]
    struct Chunk<'a> {
        id: &'a str,
        object: &'a str,
        created: u64,
        model: &'a str,
        choices: [Choice<'a>; 1],
    }
    #[derive(Serialize)]
    struct Choice<'a> {
        index: u32,
        delta: Delta<'a>,
        finish_reason: Option<&'a str>,
    }
    #[derive(Serialize)]
    struct Delta<'a> {
        content: &'a str,
    }

    let (mut id, mut model, mut usage) = (String::new(), String::new(), Usage::default());
    payloads(chunks, |payload| {
        let Ok(event) = serde_json::from_str::<Event<'_>>(payload) else { return };
        if let Some(message) = event.message {
            (id, model, usage) = (message.id.0.into(), message.model.0.into(), message.usage);
        }
        usage.output_tokens = event.usage.unwrap_or(usage).output_tokens;
        let Some(Piece { text, stop_reason }) = &event.delta else { return };
        let finish_reason =
            stop_reason.as_ref().map(|it| if it.0 == "max_tokens" { "length" } else { "stop" });
        let delta = Delta { content: text.as_ref().map_or("", |text| &text.0) };
        let choices = [Choice { index: 0, delta, finish_reason }];
        write(
            out,
            "",
            &Chunk { id: &id, object: "chat.completion.chunk", created: 0, model: &model, choices },
        );
    });
    let usage =
        json!({"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens});
    write(out, "", &json!({"id": id, "choices": [], "usage": usage}));
    out.extend_from_slice(b"data: [DONE]\n\n");
}

#[inline]
fn write(out: &mut Vec<u8>, name_line: &str, payload: &impl Serialize) {
    out.extend_from_slice(name_line.as_bytes());
    out.extend_from_slice(b"data: ");
    serde_json::to_writer(&mut *out, payload).unwrap();
    out.extend_from_slice(b"\n\n");
}

fn payloads(chunks: &[Vec<u8>], mut on_payload: impl FnMut(&str)) {
    let mut tail = Vec::new();
    for mut chunk in chunks.iter().map(Vec::as_slice) {
        while let Some(end) = memchr::memchr(b'\n', chunk) {
            let mut line = &chunk[..end];
            if !tail.is_empty() {
                tail.extend_from_slice(line);
                line = &tail;
            }
            if let Some(Ok(payload)) = line.strip_prefix(b"data: ").map(simdutf8::basic::from_utf8)
            {
                on_payload(payload);
            }
            tail.clear();
            chunk = &chunk[end + 1..];
        }
        tail.extend_from_slice(chunk);
    }
}
