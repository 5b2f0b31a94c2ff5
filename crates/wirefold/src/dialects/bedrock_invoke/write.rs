//! Whatever the model family was, it is written as Anthropic's.

use stream_collapse::Block;

use crate::dialects::anthropic::write as anthropic;
use crate::dialects::bedrock_converse::write as converse;
use crate::encode::{Adapted, Frames, Layout, Object, Spot, Template, Writer};

pub const LAYOUT: Layout = Layout {
    writer: || Box::new(Chunks),
    native,
    error: converse::LAYOUT.error,
    ..anthropic::LAYOUT
};

#[derive(Debug)]
struct Chunks;

impl Writer for Chunks {
    fn start(&mut self, head: &Adapted, out: &mut Frames) {
        anthropic::Events.start(head, out);
    }

    fn open(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) -> Option<Template> {
        anthropic::Events.open(spot, block, out)
    }

    fn close(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) {
        anthropic::Events.close(spot, block, out);
    }

    fn withdraw(&mut self, number: usize, out: &mut Frames) -> bool {
        anthropic::Events.withdraw(number, out)
    }

    fn end(&mut self, adapted: &Adapted, out: &mut Frames) {
        let mut bedrocks = adapted.extra.clone();
        bedrocks.retain(|key, _| key.starts_with("amazon-bedrock-"));
        anthropic::stop(adapted, Object::of(&bedrocks), out);
        if let Some(error) = &adapted.error {
            out.exception(error.kind.as_deref(), &error.value.0);
        }
    }

    fn keep_alive(&mut self, out: &mut Frames) {
        anthropic::Events.keep_alive(out);
    }

    fn keeps_alive_with_event(&self) -> bool {
        true
    }
}

fn native(adapted: &Adapted) -> Object {
    adapted.error.as_ref().map_or_else(|| anthropic::native(adapted), converse::error_body)
}
