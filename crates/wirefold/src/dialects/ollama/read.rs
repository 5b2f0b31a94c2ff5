use stream_collapse::{Kind, Stop};

use crate::apply::{Accounting, Counter, Key, Op, Owner, UsageNames};
use crate::dialects::Payload;
use crate::dialects::vocabulary::Ops;

pub const USAGE: UsageNames = UsageNames {
    accounting: Accounting::Inclusive,
    counters: &[(Counter::Input, &["prompt_eval_count"]), (Counter::Output, &["eval_count"])],
};

pub fn recognises(Payload { json, .. }: Payload<'_>) -> bool {
    let has_content =
        json.get("message").get("content").is_string() || json.get("response").is_string();
    json.get("done").is_bool() || has_content && json.get("model").is_string()
}

pub fn read(Payload { json, .. }: Payload<'_>, ops: &mut Ops) {
    ops.only_choice();
    ops.identify(json.get("id"), json.get("model"));

    // Chat nests what generate has at the top.
    let message = json.get("message");
    ops.append(Key::Last, Kind::Reasoning, message.get("thinking").or(json.get("thinking")));
    ops.append(Key::Last, Kind::Text, message.get("content").or(json.get("response")));
    for call in ops.objects(message.get("tool_calls")) {
        let function = call.get("function");
        ops.call(Key::New, call.get("id"), function.get("name"), function.get("arguments"));
        ops.push(Op::EndBlock);
    }
    ops.extras(Owner::Choice, message, ["images"]);
    json.get("logprobs").items().for_each(|entry| ops.logprob(entry));

    ops.finish(json.get("done_reason"), stop, false);
    if json.get("done").is_true() {
        ops.extras(Owner::Response, json, ["created_at", "context"]);
        // There is no usage object: its members lie among the others.
        let is_usage = |name: &str| name.ends_with("_count") || name.ends_with("_duration");
        json.members()
            .filter(|member| is_usage(&member.name()))
            .for_each(|member| ops.usage_member(member));
        ops.counters(json, &USAGE);
        ops.push(Op::End);
    }
}

fn stop(reason: &str) -> Stop {
    match reason {
        "stop" => Stop::End,
        "length" => Stop::Length,
        "tool_calls" => Stop::ToolCalls,
        _ => Stop::Other,
    }
}
