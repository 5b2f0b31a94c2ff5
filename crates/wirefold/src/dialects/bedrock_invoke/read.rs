use json_shape::Value;
use stream_collapse::Kind;

use crate::apply::{Accounting, Counter, Key, Op, Owner, UsageNames};
use crate::dialects::anthropic::read::stop;
use crate::dialects::bedrock_converse::read::{self as converse, Prose};
use crate::dialects::vocabulary::Ops;
use crate::dialects::{Dialect, Payload};

const METRICS: &str = "amazon-bedrock-invocationMetrics";

/// Titan's and Llama's counters, which lie among their other members.
const USAGE: UsageNames = UsageNames {
    accounting: Accounting::CacheApart,
    counters: &[
        (Counter::Input, &["inputTextTokenCount"]),
        (Counter::Input, &["prompt_token_count"]),
        (Counter::Output, &["totalOutputTextTokenCount"]),
        (Counter::Output, &["tokenCount"]),
        (Counter::Output, &["generation_token_count"]),
    ],
};

pub fn recognises(Payload { json, is_bare, .. }: Payload<'_>) -> bool {
    json.get("bytes").is_string() && !is_bare || is_titan(json) || is_llama(json)
}

fn is_titan(json: Value<'_>) -> bool {
    ["outputText", "completionReason", "inputTextTokenCount"]
        .into_iter()
        .any(|key| json.get(key).is_present())
}

fn is_llama(json: Value<'_>) -> bool {
    json.get("generation").is_string() || json.get("generation_token_count").is_present()
}

/// Each payload shows its own family, so nothing is remembered between them.
pub fn read(payload: Payload<'_>, ops: &mut Ops) {
    let json = payload.json;
    ops.only_choice();
    match Dialect::of(payload) {
        // Nova gives every token a block number of its own.
        Some(Dialect::BedrockConverse) => converse::read_events(payload, Prose::Unnumbered, ops),
        Some(Dialect::BedrockInvoke) if is_titan(json) => {
            if json.get("results").items().nth(1).is_some() {
                ops.push(Op::Drop("a Titan body with more than one result"));
            }
            let results = ops.objects(json.get("results")).take(1);
            results
                .chain([json])
                .for_each(|json| read_completion(json, "outputText", "completionReason", ops));
        }
        Some(Dialect::BedrockInvoke) if is_llama(json) => {
            read_completion(json, "generation", "stop_reason", ops)
        }
        Some(family) if family != Dialect::BedrockInvoke => family.read(payload, ops),
        _ if ops.failed || json.get("type").is_present() => {}
        _ if json.members().all(|member| matches!(&*member.name(), METRICS | "metadata")) => {}
        _ => ops.push(Op::Drop("a payload from a model family that is not known")),
    }
    ops.extras(
        Owner::Response,
        json,
        [METRICS, "amazon-bedrock-guardrailAction", "amazon-bedrock-trace"],
    );
}

fn read_completion(json: Value<'_>, text: &str, reason: &str, ops: &mut Ops) {
    ops.append(Key::Last, Kind::Text, json.get(text));
    ops.finish(json.get(reason), stop, true);
    USAGE.counters.iter().for_each(|(_, path)| ops.usage_member(json.get(path[0])));
    ops.counters(json, &USAGE);
}
