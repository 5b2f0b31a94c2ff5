//! Whatever the model family was, it is written as Anthropic's.

use crate::dialects::anthropic::write as anthropic;
use crate::dialects::bedrock_converse::write as converse;
use crate::encode::{Fitted, Frames, Layout, Object};

pub const LAYOUT: Layout = Layout {
    stream,
    native,
    extras: &[
        "container",
        "context_management",
        "amazon-bedrock-invocationMetrics",
        "amazon-bedrock-guardrailAction",
        "amazon-bedrock-trace",
    ],
    error: converse::LAYOUT.error,
    ..anthropic::LAYOUT
};

fn stream(fitted: &Fitted, out: &mut Frames) {
    let mut bedrocks = fitted.extra.clone();
    bedrocks.retain(|key, _| key.starts_with("amazon-bedrock-"));
    anthropic::events(fitted, Object::of(&bedrocks), out);
    if let Some(error) = &fitted.error {
        out.exception(error.kind.as_deref(), &error.value.0);
    }
}

fn native(fitted: &Fitted) -> Object {
    fitted.error.as_ref().map_or_else(|| anthropic::native(fitted), converse::error_body)
}
