use json_shape::Value;
use stream_collapse::Kind;

use crate::apply::{Accounting, Counter, Join, Key, Op, Owner, UsageNames};
use crate::dialects::bedrock_converse::read::{self as converse, Prose};
use crate::dialects::vocabulary::Ops;
use crate::dialects::{Dialect, Payload};

const METRICS: &str = "amazon-bedrock-invocationMetrics";

/// Titan's and Llama's counters, which lie among their other members.
const USAGE: UsageNames = UsageNames {
    accounting: Accounting::CacheApart,
    is_fallback: false,
    counters: &[
        (Counter::Input, &["inputTextTokenCount"]),
        (Counter::Input, &["prompt_token_count"]),
        (Counter::Output, &["totalOutputTextTokenCount"]),
        (Counter::Output, &["tokenCount"]),
        (Counter::Output, &["generation_token_count"]),
    ],
};

const INVOCATION: UsageNames = UsageNames {
    accounting: Accounting::CacheApart,
    is_fallback: true,
    counters: &[
        (Counter::Input, &["inputTokenCount"]),
        (Counter::Output, &["outputTokenCount"]),
        (Counter::CacheRead, &["cacheReadInputTokenCount"]),
        (Counter::CacheWrite, &["cacheWriteInputTokenCount"]),
    ],
};

pub fn recognises(Payload { json, is_bare, .. }: Payload<'_>) -> bool {
    json.get("bytes").is_string() && !is_bare
        || is_titan(json)
        || is_llama(json)
        || is_mistral(json)
}

fn is_mistral(json: Value<'_>) -> bool {
    let first = json.get("outputs").items().next();
    first.is_some_and(|it| it.get("text").is_string() && !it.get("type").is_present())
}

fn is_titan(json: Value<'_>) -> bool {
    let has = |key| json.get(key).is_present();
    has("outputText") || has("completionReason") || has("inputTextTokenCount") && has("results")
}

fn is_llama(json: Value<'_>) -> bool {
    json.get("generation").is_string() || json.get("generation_token_count").is_present()
}

/// Each payload shows its own family, so nothing is remembered between them.
pub fn read(payload: Payload<'_>, ops: &mut Ops) {
    let json = payload.json;
    ops.only_choice();
    // Taken first, so that the family leaves them alone.
    let (metrics, guardrail) = (json.get(METRICS), json.get("amazon-bedrock-guardrailAction"));
    ops.counters(metrics, &INVOCATION);
    ops.extra(Owner::Response, metrics, Join::Never);
    ops.extra(Owner::Response, guardrail, Join::Never);
    match Dialect::of(payload) {
        // Nova gives every token a block number of its own.
        Some(Dialect::BedrockConverse) => converse::read_events(payload, Prose::Unnumbered, ops),
        Some(Dialect::BedrockInvoke) if is_titan(json) => {
            read_completion(json, "outputText", "completionReason", ops);
            ops.choices(json.get("results"), |result, ops| {
                read_completion(result, "outputText", "completionReason", ops);
                ops.rest(Owner::Choice, result);
            });
        }
        Some(Dialect::BedrockInvoke) if is_llama(json) => {
            read_completion(json, "generation", "stop_reason", ops)
        }
        Some(Dialect::BedrockInvoke) if is_mistral(json) => {
            ops.choices(json.get("outputs"), |output, ops| {
                read_completion(output, "text", "stop_reason", ops);
                ops.rest(Owner::Choice, output);
            })
        }
        Some(family) if family != Dialect::BedrockInvoke => family.read(payload, ops),
        _ if json.get("usage").get("prompt_tokens").is_present() => {
            Dialect::OpenAiChat.read(payload, ops)
        }
        _ if ops.failed || json.get("type").is_present() => {
            return ops.unknown(&json.get("type").tag());
        }
        _ if json
            .members()
            .all(|it| it.name().starts_with("amazon-bedrock-") || it.name() == "metadata") => {}
        _ => return ops.push(Op::Drop("a payload from a model family that is not known")),
    }
    ops.rest(Owner::Response, json);
    if guardrail.is("INTERVENED") {
        ops.extend([Op::Choice(0), Op::Filtered]);
    }
}

fn read_completion(json: Value<'_>, text: &str, reason: &str, ops: &mut Ops) {
    ops.append(Key::Last, Kind::Text, json.get(text));
    ops.finish(json.get(reason), true);
    USAGE.counters.iter().for_each(|(_, path)| ops.usage_member(json.get(path[0])));
    ops.counters(json, &USAGE);
}
