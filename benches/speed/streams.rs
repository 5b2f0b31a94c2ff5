//! Long streams that vary in all the ways that real ones do.

use eventstream::{Header, Value};
use fastrand::Rng;
use serde_json::json;
use wirefold::Dialect;

pub const EVENTS: usize = 1000;

/// A stream, one frame at a time.
pub type Frames = Vec<Vec<u8>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Carries {
    Text,
    Arguments,
}

const WORDS: &str = "the of and to a in is that for it with as stream parser message provider \
                     which token every chunk when result should between without understanding";
const ODDITIES: [&str; 10] =
    [".", ",", ":", " 42", ".\n\n", "\n", " \"", " café", " 日本語", " 🙂"];
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

/// About one token in five is an oddity: 6% have an escape and 6% are not ASCII.
pub fn tokens(count: usize) -> Vec<String> {
    let (mut rng, words) = (Rng::with_seed(1), WORDS.split(' ').collect::<Vec<_>>());
    let token = |_| match rng.u8(..5) {
        0 => rng.choice(ODDITIES).unwrap().to_owned(),
        _ => format!(" {}", rng.choice(&words).unwrap()),
    };
    (0..count).map(token).collect()
}

/// The pieces of one JSON object with a long string in it.
fn argument_pieces() -> Vec<String> {
    let mut pieces: Vec<_> = tokens(EVENTS).iter().map(|token| json!(token).to_string()).collect();
    pieces.iter_mut().for_each(|piece| *piece = piece[1..piece.len() - 1].to_owned());
    pieces[..3].clone_from_slice(&["{\"", "content", "\":\""].map(String::from));
    pieces[EVENTS - 1] = "\"}".into();
    pieces
}

pub fn long(dialect: Dialect, carries: Carries) -> Frames {
    let pieces = match (carries, dialect) {
        (Carries::Arguments, _) => argument_pieces(),
        // Gemini sends a few words at a time.
        (_, Dialect::Gemini | Dialect::GeminiInteractions) => {
            tokens(4 * EVENTS).chunks(4).map(<[_]>::concat).collect()
        }
        _ => tokens(EVENTS),
    };
    let (before, repeated, after) = script(dialect, carries == Carries::Arguments);
    let (mut rng, whole) = (Rng::with_seed(2), pieces.concat());
    let events = before.iter().map(|event| (event, ""));
    let events = events.chain(pieces.iter().map(|piece| (&repeated, piece.as_str())));
    let events = events.chain(after.iter().map(|event| (event, whole.as_str())));
    let fill = |(n, (event, piece)): (usize, (&String, &str))| {
        let (name, payload) = event.split_once('|').unwrap();
        let payload = payload
            .replace("$N", &n.to_string())
            .replace("$TOTAL", &(n + 25).to_string())
            .replace("$SECOND", &(1_766_000_000 + n / 60).to_string())
            .replace(
                "$TIME",
                &format!("2026-01-02T03:04:{:02}.{}Z", n / 60, rng.u32(100_000..999_999_999)),
            )
            .replace(
                "$NOISE",
                &(0..rng.usize(..16)).map(|_| rng.alphanumeric()).collect::<String>(),
            )
            .replace("$PAD", &LETTERS[..rng.usize(1..=LETTERS.len())])
            .replace("$SPACES", &" ".repeat(rng.usize(..16)))
            .replace("$PIECE", &json!(piece).to_string());
        frame(dialect, name, &payload, &mut rng)
    };
    events.enumerate().map(fill).collect()
}

/// OpenAI chat with this many choices, in no particular order.
pub fn interleaved(choices: usize) -> Frames {
    let mut rng = Rng::with_seed(3);
    let renumber = |frame: &str| {
        frame.replace(r#""index":0"#, &format!(r#""index":{}"#, rng.usize(..choices))).into()
    };
    let frames = long(Dialect::OpenAiChat, Carries::Text);
    frames.iter().map(|frame| str::from_utf8(frame).unwrap()).map(renumber).collect()
}

fn frame(dialect: Dialect, name: &str, payload: &str, rng: &mut Rng) -> Vec<u8> {
    let message = |name, payload: &str| {
        let headers = [
            (":event-type", name),
            (":content-type", "application/json"),
            (":message-type", "event"),
        ];
        let mut bytes = Vec::new();
        let headers = headers.map(|(name, value)| Header::new(name, Value::String(value)));
        eventstream::write_message(&mut bytes, headers, payload.as_bytes()).unwrap();
        bytes
    };
    match dialect {
        Dialect::Ollama => format!("{payload}\n").into(),
        Dialect::Gemini => format!("data: {payload}\r\n\r\n").into(),
        Dialect::OpenAiChat => format!("data: {payload}\n\n").into(),
        Dialect::BedrockConverse => message(name, payload),
        Dialect::BedrockInvoke => {
            let (bytes, pad) =
                (base64_simd::STANDARD.encode_to_string(payload), rng.usize(1..=LETTERS.len()));
            message("chunk", &format!(r#"{{"bytes":"{bytes}","p":"{}"}}"#, &LETTERS[..pad]))
        }
        _ => format!("event: {name}\ndata: {payload}\n\n").into(),
    }
}

/// The events before, the one that repeats, and those after, each as `name|payload`.
fn script(dialect: Dialect, is_call: bool) -> (Vec<String>, String, Vec<String>) {
    let pick = |text: &'static str, call: &'static str| if is_call { call } else { text };
    let typed = |name: &str, rest: &str| format!(r#"{name}|{{"type":"{name}"{rest}}}"#);
    match dialect {
        Dialect::OpenAiChat => {
            let chunk = |rest: &str| {
                format!(
                    r#"|{{"id":"chatcmpl-Bq7x2LmN4pRs8TuVw0YzAbCdEfGhI","object":"chat.completion.chunk","created":$SECOND,"model":"gpt-4o-2024-08-06","service_tier":"default","system_fingerprint":"fp_0123456789",{rest},"obfuscation":"$NOISE"}}"#
                )
            };
            let delta = |delta: &str, reason: &str| {
                chunk(&format!(
                    r#""choices":[{{"index":0,"delta":{delta},"logprobs":null,"finish_reason":{reason}}}],"usage":null"#
                ))
            };
            let first = pick(
                r#"{"role":"assistant","content":"","refusal":null}"#,
                r#"{"role":"assistant","tool_calls":[{"index":0,"id":"call_1","type":"function","function":{"name":"write","arguments":""}}]}"#,
            );
            let next = pick(
                r#"{"content":$PIECE}"#,
                r#"{"tool_calls":[{"index":0,"function":{"arguments":$PIECE}}]}"#,
            );
            let usage = chunk(
                r#""choices":[],"usage":{"prompt_tokens":25,"completion_tokens":$N,"total_tokens":$TOTAL}"#,
            );
            (
                vec![delta(first, "null")],
                delta(next, "null"),
                vec![delta("{}", r#""stop""#), usage, "|[DONE]".into()],
            )
        }
        Dialect::OpenAiResponses => {
            let event = |name: &str, rest: &str| {
                typed(&format!("response.{name}"), &format!(r#","sequence_number":$N,{rest}"#))
            };
            let item = pick(
                r#"{"id":"msg_1","type":"message","role":"assistant","content":[{"type":"output_text","annotations":[],"text":$PIECE}]}"#,
                r#"{"id":"fc_1","type":"function_call","call_id":"call_1","name":"write","arguments":$PIECE}"#,
            );
            let place = r#""item_id":"msg_0123456789abcdef0123456789abcdef0123456789abcdef01","output_index":0"#;
            let (subject, whole) =
                (pick("output_text", "function_call_arguments"), pick("text", "arguments"));
            let (part, logprobs) =
                (pick(r#","content_index":0"#, ""), pick(r#","logprobs":[]"#, ""));
            let response =
                r#""response":{"id":"resp_1","object":"response","model":"gpt-5","status""#;
            let usage = r#""usage":{"input_tokens":25,"output_tokens":$N,"total_tokens":$TOTAL}"#;
            (
                vec![
                    event("created", &format!(r#"{response}:"in_progress"}}"#)),
                    event("output_item.added", &format!(r#""output_index":0,"item":{item}"#)),
                ],
                event(
                    &format!("{subject}.delta"),
                    &format!(r#"{place}{part},"delta":$PIECE{logprobs},"obfuscation":"$NOISE""#),
                ),
                vec![
                    event(
                        &format!("{subject}.done"),
                        &format!(r#"{place}{part},"{whole}":$PIECE"#),
                    ),
                    event("output_item.done", &format!(r#""output_index":0,"item":{item}"#)),
                    event(
                        "completed",
                        &format!(r#"{response}:"completed","output":[{item}],{usage}}}"#),
                    ),
                ],
            )
        }
        Dialect::Anthropic | Dialect::BedrockInvoke => {
            let spaces = if dialect == Dialect::Anthropic { "$SPACES" } else { "" };
            let event = |name: &str, rest: &str| typed(name, &format!("{rest}{spaces}"));
            let block = pick(
                r#"{"type":"text","text":""}"#,
                r#"{"type":"tool_use","id":"toolu_1","name":"write","input":{}}"#,
            );
            let delta = pick(
                r#"{"type":"text_delta","text":$PIECE}"#,
                r#"{"type":"input_json_delta","partial_json":$PIECE}"#,
            );
            (
                vec![
                    event(
                        "message_start",
                        r#","message":{"id":"msg_1","model":"claude-sonnet-4-5","content":[],"usage":{"input_tokens":25,"output_tokens":1}}"#,
                    ),
                    event("content_block_start", &format!(r#","index":0,"content_block":{block}"#)),
                    event("ping", ""),
                ],
                event("content_block_delta", &format!(r#","index":0,"delta":{delta}"#)),
                vec![
                    event("content_block_stop", r#","index":0"#),
                    event(
                        "message_delta",
                        r#","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":$N}"#,
                    ),
                    event("message_stop", ""),
                ],
            )
        }
        Dialect::Gemini => {
            let chunk = |text: &str, finish: &str| {
                format!(
                    r#"|{{"candidates": [{{"content": {{"parts": [{{"text": {text}}}],"role": "model"}},{finish}"index": 0}}],"usageMetadata": {{"promptTokenCount": 25,"candidatesTokenCount": $N,"totalTokenCount": $TOTAL,"promptTokensDetails": [{{"modality": "TEXT","tokenCount": 25}}]}},"modelVersion": "gemini-2.5-flash","responseId": "AbCdEfGhIjKlMnOpQrStUvW"}}"#
                )
            };
            (vec![], chunk("$PIECE", ""), vec![chunk(r#""""#, r#""finishReason": "STOP","#)])
        }
        Dialect::GeminiInteractions => {
            let event =
                |name: &str, rest: &str| format!(r#"{name}|{{{rest},"event_type":"{name}"}}"#);
            let step = pick(
                r#"{"type":"model_output"}"#,
                r#"{"type":"function_call","id":"call_1","name":"write","arguments":{}}"#,
            );
            let delta = pick(
                r#"{"text":$PIECE,"type":"text"}"#,
                r#"{"arguments":$PIECE,"type":"arguments_delta"}"#,
            );
            let done = r#""interaction":{"id":"v1_1","status":"completed","usage":{"total_input_tokens":25,"total_output_tokens":$N}}"#;
            (
                vec![
                    event("interaction.created", r#""interaction":{"id":"v1_1"}"#),
                    event("step.start", &format!(r#""index":0,"step":{step}"#)),
                ],
                event("step.delta", &format!(r#""index":0,"delta":{delta}"#)),
                vec![event("step.stop", r#""index":0"#), event("interaction.completed", done)],
            )
        }
        Dialect::Ollama => {
            let line = |text: &str, done: &str| {
                format!(
                    r#"|{{"model":"qwen3:8b","created_at":"$TIME","message":{{"role":"assistant","content":{text}}},"done":{done}}}"#
                )
            };
            (
                vec![],
                line("$PIECE", "false"),
                vec![line(
                    r#""""#,
                    r#"true,"done_reason":"stop","prompt_eval_count":25,"eval_count":$N"#,
                )],
            )
        }
        Dialect::Cohere => {
            let subject = pick("content", "tool-call");
            let event = |stage: &str, message: &str| {
                typed(
                    &format!("{subject}-{stage}"),
                    &format!(r#","index":0,"delta":{{"message":{message}}}"#),
                )
            };
            let start = pick(
                r#"{"content":{"type":"text","text":""}}"#,
                r#"{"tool_calls":{"id":"call_1","function":{"name":"write","arguments":""}}}"#,
            );
            let end = r#","delta":{"finish_reason":"COMPLETE","usage":{"tokens":{"input_tokens":25,"output_tokens":$N}}}"#;
            (
                vec![typed("message-start", r#","id":"c1""#), event("start", start)],
                event(
                    "delta",
                    pick(
                        r#"{"content":{"text":$PIECE}}"#,
                        r#"{"tool_calls":{"function":{"arguments":$PIECE}}}"#,
                    ),
                ),
                vec![typed(&format!("{subject}-end"), r#","index":0"#), typed("message-end", end)],
            )
        }
        _ => {
            let event = |name: &str, rest: &str| format!(r#"{name}|{{{rest},"p":"$PAD"}}"#);
            let start = event(
                "contentBlockStart",
                r#""contentBlockIndex":0,"start":{"toolUse":{"name":"write","toolUseId":"t1"}}"#,
            );
            let delta = pick(r#"{"text":$PIECE}"#, r#"{"toolUse":{"input":$PIECE}}"#);
            (
                [event("messageStart", r#""role":"assistant""#)]
                    .into_iter()
                    .chain(is_call.then_some(start))
                    .collect(),
                event("contentBlockDelta", &format!(r#""contentBlockIndex":0,"delta":{delta}"#)),
                vec![
                    event("contentBlockStop", r#""contentBlockIndex":0"#),
                    event("messageStop", r#""stopReason":"end_turn""#),
                    event(
                        "metadata",
                        r#""usage":{"inputTokens":25,"outputTokens":$N,"totalTokens":$TOTAL}"#,
                    ),
                ],
            )
        }
    }
}
