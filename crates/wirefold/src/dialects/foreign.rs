//! Reads the usage of a response that is in no known dialect, such as an embedding.

use json_shape::Value;

use super::openai_usage::read_openai_usage;
use super::{Ops, gemini, ollama, openai_chat};

pub(crate) fn read_foreign_usage(json: Value<'_>, ops: &mut Ops) {
    read_openai_usage(json.get("usage"), &openai_chat::read::USAGE, ops);
    ops.usage(json.get("usageMetadata"), &gemini::read::USAGE);
    if json.get("prompt_eval_count").is_present() {
        ollama::read::read_usage(json, ops);
    }
}
