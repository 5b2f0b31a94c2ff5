//! Holds what went out against the collapsed source, which has seen all of the stream. The client
//! reads no report, so a wrong answer must end in an error.

use stream_collapse::message::Entry;
use stream_collapse::{Choice, Content, Integrity, Kind, Response};

use super::cursor::text_of;
use super::{CALL_REVISED, Live, TEXT_REVISED};

impl Live {
    pub fn check_against(&mut self, source: &Response) {
        let Integrity { harmony_note, markup_unparsed, broken_calls, .. } = &source.integrity;
        // Some of such a text went out as parsed, before it turned out that it would not be.
        let is_markup_left = *markup_unparsed || harmony_note.is_some();
        self.out.adapter.has_broken_calls = *broken_calls > 0;
        if self.is_halted() {
            return;
        }
        for choice in &source.choices {
            let entries = self.out.message.blocks(choice.index);
            let [has_text, has_reasoning] =
                [Kind::Text, Kind::Reasoning].map(|kind| has_same_prose(entries, choice, kind));
            let has_calls = self.filtered.calls || has_same_calls(entries, choice);
            let path = format_args!("choices[{}].blocks", choice.index);
            if !has_text && is_markup_left {
                self.out
                    .adapter
                    .reports
                    .changed(path, "markup that was left went out in part parsed");
            } else if !has_text && !self.filtered.text {
                self.retract(TEXT_REVISED);
            } else if !has_reasoning && !self.filtered.text {
                self.out
                    .adapter
                    .reports
                    .changed(path, "the reasoning that went out is not the source's");
            }
            if !has_calls {
                self.retract(CALL_REVISED);
            }
        }
    }
}

/// What follows the visible bytes of `start` in `text`, if it has them all.
pub(super) fn strip_visible<'a>(mut text: &'a [u8], start: &[u8]) -> Option<&'a [u8]> {
    if let Some(rest) = text.strip_prefix(start) {
        return Some(rest);
    }
    for byte in start.iter().filter(|byte| !byte.is_ascii_whitespace()) {
        text = text.trim_ascii_start().strip_prefix(&[*byte])?;
    }
    Some(text)
}

fn has_same_prose(entries: &[Entry], choice: &Choice, kind: Kind) -> bool {
    let mut ours = entries.iter().filter(|it| it.kind == kind).map(text_of);
    let theirs = choice.blocks.iter().filter(|it| it.kind() == kind).map(|it| match &it.content {
        Content::Text { text, .. } | Content::Reasoning { text } => text.as_bytes(),
        _ => b"",
    });
    let visible = |byte: &&u8| !byte.is_ascii_whitespace();
    ours.clone().filter(|it| !it.is_empty()).eq(theirs.clone().filter(|it| !it.is_empty()))
        || ours.by_ref().flatten().filter(visible).eq(theirs.flatten().filter(visible))
}

fn has_same_calls(entries: &[Entry], choice: &Choice) -> bool {
    let mut ours = entries.iter().filter(|it| it.kind == Kind::ToolCall && !it.name.is_empty());
    let is_none = |text: &[u8]| matches!(text.trim_ascii(), b"" | b"{}" | b"null");
    let is_same = |sent: &[u8], source: &[u8]| {
        is_none(sent) && is_none(source)
            || strip_visible(source, sent).is_some_and(|rest| rest.trim_ascii().is_empty())
    };
    choice.tool_calls().all(|call| {
        ours.next().is_some_and(|it| {
            it.name == call.name && is_same(text_of(it), call.arguments.as_bytes())
        })
    }) && ours.next().is_none()
}
