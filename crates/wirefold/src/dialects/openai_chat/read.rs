use json_shape::Value;
use stream_collapse::{Kind, Stop};

use super::Recap;
use super::read_message::read_message;
use crate::apply::{Accounting, Counter, IdRule, Join, Key, Op, Owner, UsageNames, stop_of};
pub use crate::dialects::openai_usage::CHAT as USAGE;
use crate::dialects::openai_usage::read_openai_usage;
use crate::dialects::rest::take_if_spent;
use crate::dialects::{Ops, Payload, Step};

/// Moonshot puts the usage in a choice.
const CHOICE_USAGE: UsageNames = UsageNames { is_fallback: true, ..USAGE };

/// llama.cpp's.
const TIMINGS: UsageNames = UsageNames {
    accounting: Accounting::InputInTwo,
    is_fallback: true,
    counters: &[
        (Counter::Input, &["prompt_n"]),
        (Counter::CacheRead, &["cache_n"]),
        (Counter::Output, &["predicted_n"]),
    ],
};

pub fn recognises(Payload { json, .. }: Payload<'_>) -> bool {
    json.get("choices").is_array()
}

pub fn read(payload: Payload<'_>, ops: &mut Ops) {
    let Payload { json, is_bare, .. } = payload;
    let (choices, groq) = (json.get("choices"), json.get("x_groq"));
    if !choices.or(json.get("usage")).or(groq).is_present() {
        let event = payload.event_type("type");
        if ops.failed || !matches!(&*event, "" | "message") {
            return ops.unknown(&event);
        }
    }
    ops.identify(json.get("id"), json.get("model"));
    ops.error(groq.get("error"));

    let (mut has_role, mut finishes, mut is_body) = (false, false, false);
    ops.choices(choices, |choice, ops| {
        let reason = choice.get("finish_reason");
        // Beside a finish reason, vLLM's `stop_reason` is the stop sequence that matched.
        let reason = if reason.has_text() { reason } else { choice.get("stop_reason") };
        let delta = choice.get("delta");
        let is_unstreamed = is_bare
            && choice.get("message").is_present()
            && (reason.has_text() || !delta.is_present());
        has_role |= delta.get("role").has_text();
        finishes |= reason.has_text();
        is_body |= is_unstreamed;
        read_choice(choice, reason, is_bare, is_unstreamed, ops);
    });
    ops.signs.is_event |= choices.is_array();
    ops.signs.id = json.get("id").text().map(|id| (id, IdRule::Lenient { has_role, finishes }));

    ops.usage(groq.get("usage"), &USAGE);
    read_openai_usage(json.get("usage"), &USAGE, ops);
    ops.counters(json.get("timings"), &TIMINGS);
    take_if_spent(groq);
    ops.rest(Owner::Response, json);
    if is_body {
        ops.extend([if finishes { Op::Last } else { Op::End }, Op::EndMarker]);
    }
}

fn read_choice(
    choice: Value<'_>,
    reason: Value<'_>,
    is_bare: bool,
    is_unstreamed: bool,
    ops: &mut Ops,
) {
    let (delta, message, text) = (choice.get("delta"), choice.get("message"), choice.get("text"));
    if is_unstreamed {
        take_if_spent(delta);
    } else {
        ops.signs.has_delta |= delta.is_present();
        read_message(delta, false, ops);
    }
    if message.is_present() {
        ops.group(
            |steps| Step::Recap(Recap { steps }),
            |ops| read_message(message, is_unstreamed, ops),
        );
    } else if !delta.is_present() {
        ops.append(Key::Last, Kind::Text, text);
        if is_bare
            && !text.is_present()
            && reason.has_text()
            && stop_of(&reason.tag()) != Stop::Filtered
        {
            ops.push(Op::Drop("a finished choice with no message"));
        }
    }
    // Together mirrors each token here.
    if text.has_text() && delta.get("content").has_text() {
        text.take();
    }
    read_logprobs(choice.get("logprobs"), ops);
    ops.usage(choice.get("usage"), &CHOICE_USAGE);
    ops.error(choice.get("error"));
    ops.finish(reason, true);
    let native = choice.get("native_finish_reason");
    ops.extra(Owner::Choice, native, Join::Never);
    ops.check_reason(native);
    ops.rest_but(Owner::Choice, choice, &[], Join::Lists);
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
    take_if_spent(logprobs);
    if !logprobs.is_taken() {
        ops.extra(Owner::Choice, logprobs, Join::InnerLists);
    }
}
