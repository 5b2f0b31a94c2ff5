//! Takes back a block that its provider says is incomplete.

use json_shape::Writer;
use stream_collapse::message::At;
use stream_collapse::{Content, Field, Kind};

use super::{Applied, Assembler, Key};

/// Anthropic's names for the types that have a kind of their own, and for their content.
const TYPES: [(Kind, &str, &str); 4] = [
    (Kind::Text, "text", "text"),
    (Kind::Reasoning, "thinking", "thinking"),
    (Kind::RedactedReasoning, "redacted_thinking", "data"),
    (Kind::ToolCall, "tool_use", "input"),
];

impl Assembler<'_, '_> {
    /// Turns the selected number's blocks into `Other` blocks, which hold what was sent of them.
    #[inline(never)]
    pub(super) fn withdraw(&mut self) -> Applied {
        let mut last = self.known((Key::Numbered, Kind::Other));
        last.map_or(Ok(()), |at| self.mark_withdrawn(at))?;
        for (kind, name, field) in TYPES {
            let Some(at) = self.known((Key::Numbered, kind)) else { continue };
            let (id, raw) = (self.message.block(at).id.clone(), self.as_sent(at, name, field));
            self.demote(at, name)?;
            id.map_or(Ok(()), |id| self.message.replace(at, Field::Id, id.as_bytes()))?;
            self.hold(at, &raw)?;
            self.mark_withdrawn(at)?;
            last = Some(at);
        }
        self.notes.numbered.forget(self.notes.number);
        if let Some(at) = last {
            self.notes.numbered.insert((self.notes.number, Kind::Other), at);
        }
        Ok(())
    }

    fn mark_withdrawn(&mut self, at: At) -> Applied {
        Ok(self.message.set_extra(at.into(), b"incomplete", b"true")?)
    }

    fn as_sent(&self, at: At, name: &str, field: &str) -> String {
        let (entry, mut raw) = (self.message.block(at), String::new());
        let (block, body) = (entry.to_block(b""), entry.body.bytes().map(String::from_utf8_lossy));
        let members = [
            ("type", Some(name)),
            ("id", block.id.as_deref()),
            ("name", block.as_tool_call().map(|call| call.name)),
            (field, body.as_deref()),
            ("signature", block.signature.as_deref()),
        ];
        Writer::new(&mut raw).object(|out| {
            for (key, value) in members.into_iter().filter_map(|(key, it)| Some((key, it?))) {
                if key == "input" && json_shape::is_json(value.as_bytes(), self.notes.max_depth) {
                    out.key(key).raw(value)
                } else {
                    out.key(key).string(value)
                };
            }
            if let Content::Text { citations, .. } = &block.content
                && !citations.is_empty()
            {
                out.key("citations")
                    .array(|out| citations.iter().for_each(|it| _ = out.raw(it.as_str())));
            }
        });
        raw
    }
}
