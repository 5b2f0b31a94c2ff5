//! Whatever the model family was, it is written as Anthropic's.

use crate::dialects::anthropic::write as anthropic;
use crate::dialects::bedrock_converse::write as converse;
use crate::encode::{Draft, Frames, Object, Writer};

pub const WRITER: Writer = Writer {
    stream,
    native,
    extras: &[
        "container",
        "context_management",
        "amazon-bedrock-invocationMetrics",
        "amazon-bedrock-guardrailAction",
        "amazon-bedrock-trace",
    ],
    error: converse::WRITER.error,
    ..anthropic::WRITER
};

fn stream(draft: &Draft, out: &mut Frames) {
    let mut bedrocks = draft.extra.clone();
    bedrocks.retain(|key, _| key.starts_with("amazon-bedrock-"));
    anthropic::events(draft, Object::of(&bedrocks), out);
    if let Some(error) = &draft.error {
        out.exception(error.kind.as_deref(), &error.value.0);
    }
}

fn native(draft: &Draft) -> Object {
    draft.error.as_ref().map_or_else(|| anthropic::native(draft), converse::error_body)
}
