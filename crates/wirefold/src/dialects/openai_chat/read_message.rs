//! A choice's `delta` or `message`.

use json_shape::Value;
use stream_collapse::Kind;

use super::CallPiece;
use crate::apply::{AudioPiece, Join, Key, Number, Op, Owner};
use crate::dialects::Step;
use crate::dialects::rest::take_if_spent;
use crate::dialects::vocabulary::{Ops, number};

/// With `is_unstreamed`, it is the message of a body that was not streamed.
pub fn read_message(message: Value<'_>, is_unstreamed: bool, ops: &mut Ops) {
    if !ops.object(message).is_object() {
        return;
    }
    read_reasoning(message, is_unstreamed, ops);
    for tool in ops.objects(message.get("executed_tools")) {
        ops.other(Key::New, tool);
    }
    let content = message.get("content");
    match content.is_object().then(|| content.json()).flatten() {
        Some(json) if content.has_children() || is_unstreamed => {
            ops.push(Op::Append((Key::Last, Kind::Text), json))
        }
        Some(_) => {}
        None => read_content(content, Kind::Text, ops),
    }
    ops.citations(Key::Latest, message.get("annotations"));
    ops.append(Key::Last, Kind::Refusal, message.get("refusal"));
    read_audio(message.get("audio"), ops);
    let prose = if content.is_filled() { Kind::Text } else { Kind::Reasoning };
    read_thought_signature(
        message,
        if content.is_filled() { Key::Last } else { Key::Latest },
        prose,
        ops,
    );

    for call in ops.objects(message.get("tool_calls")) {
        let index = Some(call.get("index")).filter(|index| index.is_present()).map(number);
        // Some servers send both, one of them blank.
        let forms = [call.get("function"), call.get("custom")];
        let function = forms.into_iter().find(|form| form.members().any(Value::is_filled));
        let function = ops.object(function.unwrap_or(forms[0].or(forms[1]))).or(call);
        forms
            .into_iter()
            .filter(|form| !form.members().any(Value::is_filled))
            .for_each(take_if_spent);
        read_call(index, call, function, is_unstreamed, ops);
    }
    let function = ops.object(message.get("function_call"));
    if function.members().any(Value::is_filled) {
        read_call(None, function, function, false, ops);
    }
    take_if_spent(function);
    ops.rest_but(Owner::Choice, message, &[], Join::ListsAndStrings);
}

/// Servers mirror the same reasoning under several keys, so only the first counts.
fn read_reasoning(message: Value<'_>, is_unstreamed: bool, ops: &mut Ops) {
    let details = message.get("reasoning_details").or(message.get("thinking_blocks"));
    let is_signed =
        |&detail: &Value<'_>| detail_text(detail).has_text() && detail.get("signature").has_text();
    // A signature holds only for its own text, so several are not run together.
    let are_apart = details.items().filter(is_signed).count() > 1;
    let plain = ["reasoning_content", "reasoning", "reasoning_text"].map(|name| message.get(name));
    let first = plain.into_iter().find(|text| text.has_text() && !are_apart);
    // A body shows whether a mirror is one. What differs is left over, and so kept.
    let take_mirror = |text: Value<'_>, ops: &mut Ops| {
        let whole = first.filter(|_| is_unstreamed && text.has_text());
        ops.has_read_content |= whole.is_some();
        if whole.is_none_or(|whole| whole.tag().contains(text.tag().trim())) {
            text.take();
        }
    };
    for text in plain.into_iter().filter(|text| text.is_filled()) {
        if first.is_some_and(|first| first.index() == text.index())
            || first.is_none() && !text.is_string()
        {
            ops.append(Key::Last, Kind::Reasoning, text);
        } else if text.is_string() {
            take_mirror(text, ops);
        }
    }
    for detail in ops.objects(details) {
        let (text, data) = (detail_text(detail), detail.get("data"));
        if first.is_none() {
            ops.append(Key::Last, Kind::Reasoning, text);
        } else {
            take_mirror(text, ops);
        }
        ops.sign(Key::Latest, Kind::Reasoning, detail.get("signature"));
        ops.redacted(Key::New, data.text().and_then(|_| detail.get("id").text()), data);
        let of = if data.has_text() {
            Owner::CurrentBlock
        } else {
            Owner::Block((Key::Latest, Kind::Reasoning))
        };
        // LiteLLM's `thinking` repeats all the text beside the signature.
        take_mirror(detail.get("thinking"), ops);
        ops.rest(of, detail);
    }
    ops.sign(Key::Latest, Kind::Reasoning, message.get("reasoning_opaque"));
}

fn detail_text(detail: Value<'_>) -> Value<'_> {
    Some(detail.get("text")).filter(|text| text.has_text()).unwrap_or(detail.get("summary"))
}

fn read_content(content: Value<'_>, kind: Kind, ops: &mut Ops) {
    if !content.is_array() {
        return ops.append(Key::Last, kind, content);
    }
    for part in content.take().items().filter(|part| part.is_present()) {
        if !part.is_object() {
            ops.append(Key::Last, kind, part);
            continue;
        }
        let kind = match &*part.get("type").tag() {
            "text" | "output_text" | "summary_text" | "reasoning_text" => {
                ops.append(Key::Last, kind, part.get("text"));
                ops.citations(Key::Last, part.get("annotations"));
                kind
            }
            "refusal" => {
                ops.append(Key::Last, Kind::Refusal, part.get("refusal"));
                Kind::Refusal
            }
            "thinking" | "reasoning" if kind == Kind::Text => {
                for name in ["thinking", "reasoning", "summary", "text"] {
                    read_content(part.get(name), Kind::Reasoning, ops);
                }
                Kind::Reasoning
            }
            _ => {
                ops.other(Key::New, part);
                continue;
            }
        };
        ops.sign(Key::Latest, kind, part.get("signature"));
        ops.rest(Owner::Block((Key::Latest, kind)), part);
    }
}

/// Google's own endpoint and gateways put it under their own names.
fn read_thought_signature(holder: Value<'_>, key: Key, kind: Kind, ops: &mut Ops) {
    let extra = holder.get("extra_content");
    if extra.is_present() {
        let signatures = extra.members().chain([extra]).map(|it| it.get("thought_signature"));
        signatures.filter(|it| it.has_text()).take(1).for_each(|it| ops.sign(key, kind, it));
        if extra.members().chain([extra]).any(|it| it.get("thought_signature").is_taken()) {
            take_if_spent(extra);
        }
    }
}

fn read_audio(audio: Value<'_>, ops: &mut Ops) {
    if ops.object(audio).is_object() && audio.has_children() {
        let (data, transcript) = (ops.token(audio.get("data")), ops.token(audio.get("transcript")));
        let id = audio.get("id").text();
        ops.push(Op::Audio(AudioPiece { id, mime_type: None, data, transcript }));
        ops.rest(Owner::CurrentBlock, audio);
    }
}

fn read_call(
    index: Option<Number>,
    call: Value<'_>,
    function: Value<'_>,
    is_unstreamed: bool,
    ops: &mut Ops,
) {
    let (id, name) = (call.get("id"), function.get("name"));
    let arguments = function.get("arguments").or(function.get("input"));
    if is_unstreamed {
        // The calls of a body are distinct, whatever their ids say.
        ops.call(Key::New, id, name, arguments);
    } else {
        let (has_arguments, arguments) =
            (arguments.is_present(), ops.piece(Kind::ToolCall, arguments));
        let (id, name) = (if id.is_number() { id.json() } else { id.text() }, name.text());
        ops.push(Step::Chat(CallPiece { index, id, name, arguments, has_arguments }));
    }
    if !matches!(&*call.get("type").tag(), "" | "function") {
        ops.extra(Owner::CurrentBlock, call.get("type"), Join::Never);
    }
    read_thought_signature(call, Key::Current, Kind::ToolCall, ops);
    ops.rest(Owner::CurrentBlock, function);
    ops.rest(Owner::CurrentBlock, call);
}
