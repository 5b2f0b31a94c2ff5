use json_shape::Value;
use stream_collapse::Kind;

use crate::apply::{Accounting, Counter, Join, Key, Op, Owner, UsageNames};
use crate::dialects::Payload;
use crate::dialects::vocabulary::{Ops, entries};

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::Inclusive,
    is_fallback: false,
    counters: &[(Counter::Input, &["prompt_eval_count"]), (Counter::Output, &["eval_count"])],
};

pub fn recognises(Payload { json, .. }: Payload<'_>) -> bool {
    let has_content =
        json.get("message").get("content").is_string() || json.get("response").is_string();
    json.get("done").is_bool() || has_content && json.get("model").is_string()
}

pub fn read(payload: Payload<'_>, ops: &mut Ops) {
    let json = payload.json;
    if ops.failed && !recognises(payload) {
        return;
    }
    ops.only_choice();
    ops.identify(json.get("id"), json.get("model"));

    // Chat nests what generate has at the top.
    let message = ops.object(json.get("message"));
    ops.append(Key::Last, Kind::Reasoning, message.get("thinking").or(json.get("thinking")));
    ops.append(Key::Last, Kind::Text, message.get("content").or(json.get("response")));
    for call in ops.objects(message.get("tool_calls").or(json.get("tool_calls"))) {
        let function = call.get("function");
        ops.call(Key::New, call.get("id"), function.get("name"), function.get("arguments"));
        ops.rest(Owner::CurrentBlock, function);
        ops.rest(Owner::CurrentBlock, call);
        ops.push(Op::EndBlock);
    }
    ops.rest_but(Owner::Choice, message, &[], Join::ListsAndStrings);
    entries(json.get("logprobs")).for_each(|entry| ops.logprob(entry));

    ops.finish(json.get("done_reason"), false);
    if json.get("done").take().is_true() {
        read_usage(json, ops);
        ops.rest(Owner::Response, json);
        ops.push(Op::Last);
    } else {
        // Each line has its own time, and the last one counts.
        ops.rest_but(Owner::Response, json, &["created_at"], Join::Never);
    }
}

/// There is no usage object: its members lie among the others.
pub fn read_usage(json: Value<'_>, ops: &mut Ops) {
    let is_usage = |name: &str| name.ends_with("_count") || name.ends_with("_duration");
    json.members()
        .filter(|member| is_usage(&member.name()))
        .for_each(|member| ops.usage_member(member));
    ops.counters(json, &USAGE);
}
