//! Reads the usage of a response that is in no known dialect, such as an embedding.

use json_shape::Value;

use super::{Ops, gemini, ollama, openai_chat, openai_responses};

pub(crate) fn read_foreign_usage(json: Value<'_>, ops: &mut Ops) {
    let usage = json.get("usage");
    let is_newer = usage.get("input_tokens").is_present();
    ops.usage(
        usage,
        if is_newer { &openai_responses::read::USAGE } else { &openai_chat::read::USAGE },
    );
    ops.usage(json.get("usageMetadata"), &gemini::read::USAGE);
    if json.get("prompt_eval_count").is_present() {
        ollama::read::read_usage(json, ops);
    }
}
