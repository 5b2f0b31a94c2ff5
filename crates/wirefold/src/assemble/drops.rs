//! The account of what was dropped.

use stream_collapse::{Delta, Kind};

use super::message::{At, Message};
use super::writer::Writer;

const SAMPLE_CHARS: usize = 200;

/// Calls that opened with no name, each with its offset and sample. Only the end of the stream
/// shows whether they ever get one.
#[derive(Debug, Default)]
pub(super) struct Drops(Vec<(At, u64, String)>);

impl Drops {
    pub fn watch(&mut self, at: At, payload: &[u8], offset: u64, message: &mut Message) {
        if is_nameless_call(at, message) {
            self.0.push((at, offset, sample(payload)));
        }
    }

    pub fn finish(self, out: &mut Writer) {
        for (at, offset, sample) in self.0 {
            if is_nameless_call(at, out.message) {
                report("a tool call that never got a name", sample.as_bytes(), offset, out);
            }
        }
    }
}

pub(super) fn report(reason: &str, payload: &[u8], offset: u64, out: &mut Writer) {
    out.emit(Delta::Dropped { reason, offset, sample: &sample(payload) });
}

fn is_nameless_call(at: At, message: &mut Message) -> bool {
    let block = message.block(at);
    block.kind == Kind::ToolCall && block.name.is_empty()
}

fn sample(payload: &[u8]) -> String {
    let head = &payload[..payload.len().min(SAMPLE_CHARS * char::MAX.len_utf8())];
    String::from_utf8_lossy(head).chars().take(SAMPLE_CHARS).collect()
}
