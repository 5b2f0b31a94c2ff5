use json_shape::Value;
use stream_collapse::{Kind, Stop};

use super::CallOp;
use crate::apply::{Accounting, AudioPiece, Counter, Key, Op, Owner, UsageNames, Word};
use crate::dialects::vocabulary::Ops;
use crate::dialects::{Payload, Step};

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::ReasoningApart,
    counters: &[
        (Counter::Input, &["promptTokenCount"]),
        (Counter::Output, &["candidatesTokenCount"]),
        (Counter::CacheRead, &["cachedContentTokenCount"]),
        (Counter::Reasoning, &["thoughtsTokenCount"]),
    ],
};

/// The names of the finish reasons that protobuf numbers from 1.
const NUMBERED_REASONS: [&str; 5] = ["STOP", "MAX_TOKENS", "SAFETY", "RECITATION", "OTHER"];

pub fn recognises(Payload { json, .. }: Payload<'_>) -> bool {
    ["candidates", "usageMetadata", "promptFeedback"]
        .into_iter()
        .any(|key| json.get(key).is_present())
}

pub fn read(Payload { json, .. }: Payload<'_>, ops: &mut Ops) {
    ops.identify(json.get("responseId"), json.get("modelVersion"));
    ops.extras(Owner::Response, json, ["createTime", "promptFeedback"]);
    ops.choices(json.get("candidates"), read_candidate);
    ops.usage(json.get("usageMetadata"), &USAGE);
    let block_reason = json.get("promptFeedback").get("blockReason");
    if is_specified(block_reason) {
        ops.push(Op::End);
    }
}

fn read_candidate(candidate: Value<'_>, ops: &mut Ops) {
    for part in ops.objects(candidate.get("content").get("parts")) {
        read_part(part, ops);
    }
    let owner = Owner::Choice;
    ops.extras(owner, candidate, ["groundingMetadata", "urlContextMetadata"]);
    ops.extras(owner, candidate, ["citationMetadata", "finishMessage"]);
    let logprobs = candidate.get("logprobsResult");
    if logprobs.has_children() {
        ops.logprob(logprobs);
    }

    let reason = candidate.get("finishReason");
    if !is_specified(reason) {
        return;
    } else if !reason.is_number() {
        return ops.finish(reason, stop, true);
    }
    let number = reason.raw().to_integer().and_then(|number| usize::try_from(number - 1).ok());
    let (reason, stop) = match (number.map(|number| NUMBERED_REASONS.get(number)), reason.json()) {
        (Some(Some(name)), _) => (Word::Fixed(name), stop(name)),
        (Some(None), Some(number)) => (Word::Sent(number), Stop::Other),
        _ => return,
    };
    ops.push(Op::Finish { reason, stop, ends_stream: true });
}

/// Protobuf's default for an enum means that there is no value.
fn is_specified(reason: Value<'_>) -> bool {
    if reason.is_number() {
        reason.raw().to_integer() != Some(0)
    } else {
        reason.has_text() && !reason.tag().ends_with("_UNSPECIFIED")
    }
}

fn read_part(part: Value<'_>, ops: &mut Ops) {
    let (text, signature) = (part.get("text"), part.get("thoughtSignature"));
    let (call, inline) = (part.get("functionCall"), part.get("inlineData"));
    let prose = if part.get("thought").is_true() { Kind::Reasoning } else { Kind::Text };
    ops.append(Key::Last, prose, text);

    if call.is_present() {
        read_call(call, signature, ops);
    } else if inline.is_present() {
        read_inline_data(inline, ops);
        ops.sign(Key::Current, Kind::Media, signature);
    } else if let Some(content) =
        part.members().find(|&member| (member.is_object() || !text.has_text()) && is_other(member))
    {
        ops.block(
            Key::New,
            Kind::Other,
            None,
            Some(Word::Sent(content.forward_name())),
            content.json(),
        );
        ops.sign(Key::Current, Kind::Other, signature);
    } else {
        ops.sign(Key::Last, prose, signature);
    }
}

fn is_other(member: Value<'_>) -> bool {
    let beside_content =
        ["text", "thought", "thoughtSignature", "partMetadata", "videoMetadata", "mediaResolution"];
    member.is_present() && !beside_content.contains(&&*member.name())
}

/// A named part opens a call, and the parts that follow may build its arguments.
fn read_call(call: Value<'_>, signature: Value<'_>, ops: &mut Ops) {
    let (name, arguments) = (call.get("name"), call.get("args"));
    if name.has_text() || arguments.has_children() {
        ops.push(Step::Gemini(CallOp::End));
        ops.call(Key::New, call.get("id"), name, arguments);
    }
    ops.sign(Key::Latest, Kind::ToolCall, signature);
    for piece in ops.objects(call.get("partialArgs")) {
        let string = piece.get("stringValue");
        let value = ops
            .token(string)
            .or_else(|| string.or(piece.get("numberValue")).or(piece.get("boolValue")).json());
        let is_null = || piece.members().any(|member| member.name() == "nullValue");
        match piece.get("jsonPath").text() {
            Some(path) if value.is_some() || is_null() => {
                ops.push(Step::Gemini(CallOp::Argument { path, value }))
            }
            None if value.is_some() => ops.push(Op::Drop("an argument with no path")),
            _ => {}
        }
    }
    if !call.get("willContinue").is_true() {
        ops.push(Step::Gemini(CallOp::End));
    }
}

fn read_inline_data(inline: Value<'_>, ops: &mut Ops) {
    let mime_type = inline.get("mimeType");
    if mime_type.tag().starts_with("audio/") {
        let (mime_type, data) = (mime_type.text(), ops.token(inline.get("data")));
        ops.push(Op::Audio(AudioPiece { mime_type, data, ..AudioPiece::default() }));
    } else {
        ops.block(
            Key::New,
            Kind::Media,
            None,
            mime_type.text().map(Word::Sent),
            inline.get("data").text(),
        );
    }
}

fn stop(reason: &str) -> Stop {
    match reason {
        "STOP" => Stop::End,
        "MAX_TOKENS" => Stop::Length,
        "FUNCTION_CALL" => Stop::ToolCalls,
        "SAFETY"
        | "RECITATION"
        | "BLOCKLIST"
        | "PROHIBITED_CONTENT"
        | "SPII"
        | "MODEL_ARMOR"
        | "LANGUAGE"
        | "IMAGE_SAFETY"
        | "IMAGE_PROHIBITED_CONTENT"
        | "IMAGE_RECITATION" => Stop::Filtered,
        _ => Stop::Other,
    }
}
