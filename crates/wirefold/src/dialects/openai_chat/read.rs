use json_shape::Value;
use stream_collapse::{Kind, Stop};

use super::CallPiece;
use crate::apply::{Accounting, AudioPiece, Counter, Key, Op, Owner, UsageNames};
use crate::dialects::vocabulary::{Ops, number};
use crate::dialects::{Payload, Step};

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::Inclusive,
    counters: &[
        (Counter::Input, &["prompt_tokens"]),
        (Counter::Output, &["completion_tokens"]),
        (Counter::Total, &["total_tokens"]),
        (Counter::CacheRead, &["prompt_tokens_details", "cached_tokens"]),
        (Counter::CacheRead, &["prompt_cache_hit_tokens"]),
        (Counter::CacheRead, &["cache_read_input_tokens"]),
        (Counter::CacheRead, &["cached_tokens"]),
        (Counter::CacheWrite, &["prompt_tokens_details", "cache_write_tokens"]),
        (Counter::CacheWrite, &["prompt_tokens_details", "cache_creation_input_tokens"]),
        (Counter::CacheWrite, &["cache_creation_input_tokens"]),
        (Counter::Reasoning, &["completion_tokens_details", "reasoning_tokens"]),
        (Counter::Reasoning, &["reasoning_tokens"]),
    ],
};

pub fn recognises(Payload { json, .. }: Payload<'_>) -> bool {
    json.get("choices").is_array() || json.get("usage").get("prompt_tokens").is_present()
}

pub fn read(Payload { json, is_bare, .. }: Payload<'_>, ops: &mut Ops) {
    ops.identify(json.get("id"), json.get("model"));
    ops.extras(
        Owner::Response,
        json,
        ["created", "system_fingerprint", "service_tier", "provider"],
    );
    ops.extras(
        Owner::Response,
        json,
        ["citations", "search_results", "images", "related_questions"],
    );

    let mut is_whole_body = false;
    ops.choices(json.get("choices"), |choice, ops| {
        let delta = choice.get("delta");
        if delta.is_present() {
            read_message(delta, false, ops);
        } else {
            let message = choice.get("message");
            is_whole_body |= is_bare && message.is_present();
            read_message(message, is_bare, ops);
            let text = choice.get("text");
            if !message.is_present() {
                ops.append(Key::Last, Kind::Text, text);
            }
            if is_bare && !message.or(text).is_present() && choice.get("finish_reason").has_text() {
                ops.push(Op::Drop("a finished choice with no message"));
            }
        }
        read_logprobs(choice.get("logprobs"), ops);
        ops.extras(Owner::Choice, choice, ["native_finish_reason"]);
        ops.error(choice.get("error"));
        ops.finish(choice.get("finish_reason"), stop, true);
    });

    let groq = json.get("x_groq");
    ops.error(groq.get("error"));
    ops.usage(groq.get("usage"), &USAGE);
    ops.usage(json.get("usage"), &USAGE);
    if is_whole_body {
        ops.extend([Op::End, Op::EndMarker]);
    }
}

fn read_message(message: Value<'_>, is_whole: bool, ops: &mut Ops) {
    if message.is_present() && !message.is_object() {
        return ops.push(Op::Drop("a delta that is not an object"));
    }
    read_reasoning(message, ops);
    for tool in ops.objects(message.get("executed_tools")) {
        ops.other(Key::New, tool);
    }
    read_content(message.get("content"), Kind::Text, ops);
    for annotation in message.get("annotations").items() {
        ops.cite(Key::Latest, annotation);
    }
    ops.append(Key::Last, Kind::Refusal, message.get("refusal"));
    read_audio(message.get("audio"), ops);
    ops.extras(Owner::Choice, message, ["images"]);

    for call in ops.objects(message.get("tool_calls")) {
        let (index, function) =
            (call.get("index"), call.get("function").or(call.get("custom")).or(call));
        if is_whole {
            // The calls of a body are distinct, whatever their ids say.
            ops.call(Key::New, call.get("id"), function.get("name"), arguments(function));
        } else {
            read_call(index.is_present().then(|| number(index)), call.get("id"), function, ops);
        }
        let signature = call.get("extra_content").get("google").get("thought_signature");
        ops.sign(Key::Current, Kind::ToolCall, signature);
    }
    let function = message.get("function_call");
    if function.is_present() {
        read_call(None, function.get("id"), function, ops);
    }
}

/// Servers mirror the same reasoning under several keys, so only the first counts.
fn read_reasoning(message: Value<'_>, ops: &mut Ops) {
    let details = message.get("reasoning_details").or(message.get("thinking_blocks"));
    let is_signed =
        |&detail: &Value<'_>| detail_text(detail).has_text() && detail.get("signature").has_text();
    // A signature holds only for its own text, so several are not run together.
    let are_apart = details.items().filter(is_signed).count() > 1;
    let plain = [message.get("reasoning_content"), message.get("reasoning")];
    let plain = plain.into_iter().find(|text| text.has_text() && !are_apart);
    if let Some(text) = plain {
        ops.append(Key::Last, Kind::Reasoning, text);
    }
    for detail in ops.objects(details) {
        if plain.is_none() {
            // LiteLLM's `thinking` repeats all the text beside the signature, so it is not read.
            ops.append(Key::Last, Kind::Reasoning, detail_text(detail));
        }
        ops.sign(Key::Latest, Kind::Reasoning, detail.get("signature"));
        let data = detail.get("data");
        if data.has_text() {
            ops.redacted(Key::New, detail.get("id").text(), data);
            ops.extras(Owner::CurrentBlock, detail, ["format"]);
        }
    }
}

fn detail_text(detail: Value<'_>) -> Value<'_> {
    Some(detail.get("text")).filter(|text| text.has_text()).unwrap_or(detail.get("summary"))
}

fn read_content(content: Value<'_>, kind: Kind, ops: &mut Ops) {
    if !content.is_array() {
        return ops.append(Key::Last, kind, content);
    }
    for part in content.items().filter(|part| part.is_present()) {
        if !part.is_object() {
            ops.append(Key::Last, kind, part);
            continue;
        }
        match &*part.get("type").tag() {
            "text" | "output_text" => {
                ops.append(Key::Last, kind, part.get("text"));
                part.get("annotations")
                    .items()
                    .for_each(|annotation| ops.cite(Key::Last, annotation));
            }
            "refusal" => ops.append(Key::Last, Kind::Refusal, part.get("refusal")),
            "thinking" if kind == Kind::Text => {
                read_content(part.get("thinking"), Kind::Reasoning, ops);
                ops.sign(Key::Latest, Kind::Reasoning, part.get("signature"));
            }
            _ => ops.other(Key::New, part),
        }
    }
}

fn read_audio(audio: Value<'_>, ops: &mut Ops) {
    if audio.has_children() {
        let (data, transcript) = (ops.token(audio.get("data")), ops.token(audio.get("transcript")));
        let id = audio.get("id").text();
        ops.push(Op::Audio(AudioPiece { id, mime_type: None, data, transcript }));
        ops.extras(Owner::CurrentBlock, audio, ["expires_at"]);
    }
}

fn read_call(index: Option<i64>, id: Value<'_>, function: Value<'_>, ops: &mut Ops) {
    let arguments = ops.piece(Kind::ToolCall, arguments(function));
    let (id, name) =
        (if id.is_number() { id.json() } else { id.text() }, function.get("name").text());
    ops.push(Step::Chat(CallPiece { index, id, name, arguments }));
}

fn arguments(function: Value<'_>) -> Value<'_> {
    function.get("arguments").or(function.get("input"))
}

fn read_logprobs(logprobs: Value<'_>, ops: &mut Ops) {
    if !logprobs.is_present() {
        return;
    }
    let lists = [logprobs.get("content"), logprobs.get("refusal"), logprobs];
    lists.into_iter().flat_map(Value::items).for_each(|entry| ops.logprob(entry));
    // The older completions form, or a bare number, has no list of entries: it is one.
    if logprobs.is_number() || logprobs.get("tokens").has_children() {
        ops.logprob(logprobs);
    }
}

fn stop(reason: &str) -> Stop {
    match reason {
        "stop" | "eos" | "end_turn" | "stop_sequence" | "STOP" => Stop::End,
        "length" | "max_tokens" | "model_length" => Stop::Length,
        "tool_calls" | "function_call" | "tool_use" => Stop::ToolCalls,
        "content_filter" | "sensitive" => Stop::Filtered,
        _ => Stop::Other,
    }
}
