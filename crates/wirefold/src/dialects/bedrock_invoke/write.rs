//! Whatever the model family was, it is written as Anthropic's.

use crate::dialects::anthropic::write as anthropic;
use crate::dialects::bedrock_converse::write as converse;
use crate::encode::{Adapted, Frames, Layout, Object};

pub const LAYOUT: Layout = Layout {
    writer: || Box::new(anthropic::Events { end }),
    native,
    error: converse::LAYOUT.error,
    ..anthropic::LAYOUT
};

fn end(adapted: &Adapted, out: &mut Frames) {
    let mut bedrocks = adapted.extra.clone();
    bedrocks.retain(|key, _| key.starts_with("amazon-bedrock-"));
    anthropic::stop(adapted, Object::of(&bedrocks), out);
    if let Some(error) = &adapted.error {
        out.exception(error.kind.as_deref(), &error.value.0);
    }
}

fn native(adapted: &Adapted) -> Object {
    adapted.error.as_ref().map_or_else(|| anthropic::native(adapted), converse::error_body)
}
