//! The usage of OpenAI's two APIs. A bridge from one to the other may leave the names as they were.

use json_shape::Value;

use super::Ops;
use crate::apply::{Accounting, Counter, UsageNames};

pub const CHAT: UsageNames = UsageNames {
    accounting: Accounting::Inclusive,
    is_fallback: false,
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
        (Counter::InputAudio, &["prompt_tokens_details", "audio_tokens"]),
        (Counter::OutputAudio, &["completion_tokens_details", "audio_tokens"]),
    ],
};

pub const RESPONSES: UsageNames = UsageNames {
    accounting: Accounting::Inclusive,
    is_fallback: false,
    counters: &[
        (Counter::Input, &["input_tokens"]),
        (Counter::Output, &["output_tokens"]),
        (Counter::Total, &["total_tokens"]),
        (Counter::CacheRead, &["input_tokens_details", "cached_tokens"]),
        (Counter::CacheWrite, &["input_tokens_details", "cache_write_tokens"]),
        (Counter::Reasoning, &["output_tokens_details", "reasoning_tokens"]),
    ],
};

/// Reads the counts under the dialect's `own` names, or else under the other API's.
#[inline]
pub fn read_openai_usage(usage: Value<'_>, own: &'static UsageNames, ops: &mut Ops) {
    if usage.is_object() {
        // Each list starts with its input and its output.
        let fits = |names: &&UsageNames| {
            names.counters[..2].iter().any(|it| usage.get(it.1[0]).is_present())
        };
        ops.usage(usage, [own, &CHAT, &RESPONSES].into_iter().find(fits).unwrap_or(own));
    }
}
