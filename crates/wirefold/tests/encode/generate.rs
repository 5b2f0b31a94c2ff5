//! Results made from random bytes.

use arbitrary::{Result, Unstructured};
use serde_json::{Value, json};
use wirefold::{Collapsed, Dialect};

/// Text that would end a frame, a line or a string if it were written as it is.
const WORDS: [&str; 12] = [
    "word ",
    "ø",
    "😀",
    "\n\n",
    "\r",
    "data: [DONE]\n\n",
    "event: error\n",
    "\"}",
    "\\",
    "\0",
    "\u{2028}",
    "{",
];

pub fn result(u: &mut Unstructured<'_>) -> Result<Collapsed> {
    let outcome = *u.choose(&["complete", "complete", "complete", "truncated", "error"])?;
    let mut choices = Vec::new();
    for index in 0..*u.choose(&[1, 1, 1, 2])? {
        let blocks: Result<Vec<_>> = (0..u.int_in_range(0..=5)?).map(|n| block(u, n)).collect();
        let blocks = blocks?;
        let has_calls = blocks.iter().any(|block| block["type"] == "tool_call");
        let end = if has_calls { "tool_calls" } else { "end" };
        let stop = *u.choose(&[end, end, "length", "filtered", "other"])?;
        let stop = (outcome == "complete" || u.ratio(1, 4)?).then_some(stop);
        let reason = stop.map(|stop| format!("its_{stop}"));
        let logprobs = vec![json!({"token": "a", "logprob": -0.5}); u.int_in_range(0..=2)?];
        choices.push(json!({
            "index": index,
            "blocks": blocks,
            "stop": stop,
            "finish_reason": reason,
            "logprobs": logprobs,
        }));
    }
    let [fresh, cached, said, thought]: [u16; 4] = u.arbitrary()?;
    let usage = json!({
        "cache_read_tokens": cached,
        "reasoning_tokens": thought,
        "total_input_tokens": u64::from(fresh) + u64::from(cached),
        "total_output_tokens": u64::from(said) + u64::from(thought),
    });
    let error = json!({"message": text(u)? + "!", "kind": maybe_text(u)?});
    let result = json!({
        "dialect": u.choose(Dialect::ALL)?.name(),
        "outcome": outcome,
        "id": maybe_text(u)?,
        "model": maybe_text(u)?,
        "choices": choices,
        "usage": u.ratio(3, 4)?.then_some(usage),
        "error": (outcome == "error").then_some(error),
    });
    Ok(serde_json::from_str(&result.to_string()).unwrap())
}

fn block(u: &mut Unstructured<'_>, position: usize) -> Result<Value> {
    let arguments =
        if u.ratio(1, 8)? { text(u)? + "x" } else { json!({"q": text(u)?}).to_string() };
    let mut block = match u.int_in_range(0..=12)? {
        0..=2 => json!({"type": "text", "text": text(u)?}),
        3..=4 => json!({"type": "reasoning", "text": text(u)?}),
        5..=7 => json!({"type": "tool_call", "name": text(u)? + "f", "arguments": arguments}),
        8 => json!({"type": "refusal", "text": text(u)?}),
        9 => json!({"type": "redacted_reasoning", "data": "c2VjcmV0"}),
        10 => {
            json!({"type": "audio", "mime_type": "audio/wav", "data": "AAEC", "transcript": maybe_text(u)?})
        }
        11 => json!({"type": "media", "mime_type": "image/png", "data": "iVBORw=="}),
        _ => {
            return Ok(
                json!({"type": "other", "kind": "novel", "raw": {"type": "novel", "n": text(u)?}}),
            );
        }
    };
    block["id"] = json!(maybe_text(u)?.map(|id| format!("{id}{position}")));
    block["signature"] = json!(maybe_text(u)?);
    Ok(block)
}

fn text(u: &mut Unstructured<'_>) -> Result<String> {
    (0..u.int_in_range(1..=4)?).map(|_| u.choose(&WORDS).copied()).collect()
}

fn maybe_text(u: &mut Unstructured<'_>) -> Result<Option<String>> {
    Ok(if u.ratio(1, 3)? { Some(text(u)? + "x") } else { None })
}
