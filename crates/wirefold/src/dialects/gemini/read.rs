use json_shape::Value;
use stream_collapse::{Kind, Stop};

use super::CallOp;
use crate::apply::{
    Accounting, AudioPiece, Counter, IdRule, Join, Key, Op, Owner, UsageNames, Word, stop_of,
};
use crate::dialects::vocabulary::Ops;
use crate::dialects::{Payload, Step};

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::ReasoningApart,
    is_fallback: false,
    counters: &[
        (Counter::Input, &["promptTokenCount"]),
        (Counter::Output, &["candidatesTokenCount"]),
        (Counter::Total, &["totalTokenCount"]),
        (Counter::ToolPrompts, &["toolUsePromptTokenCount"]),
        (Counter::CacheRead, &["cachedContentTokenCount"]),
        (Counter::Reasoning, &["thoughtsTokenCount"]),
    ],
};

/// The names of the finish reasons that protobuf numbers from 1.
const NUMBERED_REASONS: [&str; 5] = ["STOP", "MAX_TOKENS", "SAFETY", "RECITATION", "OTHER"];

pub fn recognises(Payload { json, .. }: Payload<'_>) -> bool {
    let response = unwrapped(json);
    let has = |name| response.get(name).is_present();
    has("candidates")
        || has("promptFeedback")
        || has("usageMetadata") && (has("modelVersion") || has("responseId"))
}

/// Code Assist wraps each payload.
fn unwrapped(json: Value<'_>) -> Value<'_> {
    Some(json.get("response")).filter(|inner| inner.is_object()).unwrap_or(json)
}

pub fn read(payload: Payload<'_>, ops: &mut Ops) {
    let response = unwrapped(payload.json);
    if ops.failed && !recognises(payload) {
        return;
    }
    ops.signs.id = response.get("responseId").text().map(|id| (id, IdRule::Strict));
    ops.identify(response.get("responseId"), response.get("modelVersion"));
    ops.error(response.get("error"));
    ops.choices(response.get("candidates"), read_candidate);
    ops.usage(response.get("usageMetadata"), &USAGE);
    if is_specified(response.get("promptFeedback").get("blockReason")) {
        ops.extend([Op::Choice(0), Op::Filtered, Op::End]);
    }
    ops.rest(Owner::Response, response);
    ops.rest(Owner::Response, payload.json);
}

fn read_candidate(candidate: Value<'_>, ops: &mut Ops) {
    let content = ops.object(candidate.get("content"));
    for part in ops.objects(content.get("parts")) {
        read_part(part, ops);
    }
    ops.rest(Owner::Choice, content);
    ops.extra(Owner::Choice, candidate.get("groundingMetadata"), Join::InnerLists);
    ops.extra(Owner::Choice, candidate.get("citationMetadata"), Join::InnerLists);
    let logprobs = candidate.get("logprobsResult");
    if logprobs.has_children() {
        ops.logprob(logprobs);
    }

    let reason = candidate.get("finishReason").take();
    ops.rest(Owner::Choice, candidate);
    if !is_specified(reason) {
        return;
    } else if !reason.is_number() {
        return ops.finish(reason, true);
    }
    let number = reason.raw().to_integer().and_then(|number| usize::try_from(number - 1).ok());
    let (reason, stop) = match (number.map(|number| NUMBERED_REASONS.get(number)), reason.json()) {
        (Some(Some(name)), _) => (Word::Fixed(name), stop_of(name)),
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
    let (call, inline) = (ops.object(part.get("functionCall")), ops.object(part.get("inlineData")));
    let prose = if part.get("thought").take().is_true() { Kind::Reasoning } else { Kind::Text };
    ops.append(Key::Last, prose, text);

    let mut of = Owner::CurrentBlock;
    if call.is_object() {
        read_call(call, signature, ops);
        of = Owner::Block((Key::Latest, Kind::ToolCall));
        ops.rest_but(of, call, &["willContinue"], Join::Never);
    } else if inline.is_object() {
        read_inline_data(inline, ops);
        ops.sign(Key::Current, Kind::Media, signature);
        ops.rest(of, inline);
    } else if let Some(content) = part.members().find(|&member| is_other(member, text)) {
        ops.block(Key::New, Kind::Other, None, Some(content.forward_name()), content.json());
        ops.sign(Key::Current, Kind::Other, signature);
    } else {
        ops.sign(Key::Last, prose, signature);
        of = Owner::Block((Key::Latest, prose));
    }
    ops.rest(of, part);
}

/// Beside text, a member that is not known to be content only describes it.
fn is_other(member: Value<'_>, text: Value<'_>) -> bool {
    let name = member.name();
    let is_content =
        ["executableCode", "codeExecutionResult", "fileData", "functionResponse"].contains(&&*name);
    let describes = name.ends_with("Metadata")
        || ["text", "thoughtSignature", "mediaResolution"].contains(&&*name);
    member.is_present()
        && !member.is_taken()
        && !describes
        && (is_content || !text.has_text() && (member.is_object() || !text.is_string()))
}

/// A named part opens a call, and the parts that follow may build its arguments.
fn read_call(call: Value<'_>, signature: Value<'_>, ops: &mut Ops) {
    let (name, arguments) = (call.get("name"), call.get("args"));
    let will_continue = call.get("willContinue").is_true();
    if name.has_text() {
        let arguments = arguments.json().filter(|_| arguments.is_filled() || !will_continue);
        ops.push(Step::Gemini(CallOp::Abandon));
        ops.block(Key::New, Kind::ToolCall, call.get("id").text(), name.text(), arguments);
    } else if let Some(value) = arguments.json().filter(|_| arguments.is_filled()) {
        ops.push(Step::Gemini(CallOp::Arguments { id: call.get("id").text(), value }));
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
    ops.push(Step::Gemini(if will_continue { CallOp::Continue } else { CallOp::End }));
}

fn read_inline_data(inline: Value<'_>, ops: &mut Ops) {
    let mime_type = inline.get("mimeType");
    if mime_type.tag().starts_with("audio/") {
        let (mime_type, data) = (mime_type.text(), ops.token(inline.get("data")));
        ops.push(Op::Audio(AudioPiece { mime_type, data, ..AudioPiece::default() }));
    } else {
        ops.block(Key::New, Kind::Media, None, mime_type.text(), inline.get("data").text());
    }
}
