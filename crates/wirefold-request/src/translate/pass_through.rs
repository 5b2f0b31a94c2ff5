//! A request for a server of its own dialect. It stays as it is, byte for byte, apart from the model
//! and the envelopes that other servers left in it.

use std::ops::Range;

use json_shape::quoted;

use super::profile::{Habit, Profile};
use super::write::SKIP_SIGNATURE;
use crate::edit::splice;
use crate::envelope::{self, is_envelope};
use crate::lookup::{Lookup, Value};
use crate::report::Reports;
use crate::request::{self, Request};
use crate::{Error, Options, Target};

/// The members that make an object the carrier of an envelope, and nothing more.
const CARRYING: [&str; 4] = ["signature", "data", "encrypted_content", "thought_signature"];
/// The members that lead from a message to such an object.
const LEADING: [&str; 6] =
    ["content", "reasoning_details", "thinking_blocks", "tool_calls", "extra_content", "google"];
const FOREIGN: &str = "dropped: another server issued it";

pub(super) fn edit<'a>(
    request: &Request<'a>,
    options: &Options,
    profile: &Profile,
    reports: &mut Reports<'a>,
) -> Result<String, Error> {
    let (text, root) = (request::utf8(request.bytes)?, request.root);
    let mut editor = Editor { text, edits: Vec::new(), reports };
    if let Some(model) = &options.model {
        editor.set_model(root, model, profile.target);
    }
    if memchr::memmem::find(request.bytes, envelope::START.as_bytes()).is_some() {
        if profile.target == Target::Gemini {
            let parts = root.get("contents").one_or_many().map(|content| content.get("parts"));
            parts.for_each(|parts| editor.unsign(parts));
        } else {
            let turns = root.get("messages").or(root.get("input"));
            editor.remove_where(turns, Editor::strip);
            if profile.is_claude && profile.habit != Habit::Always && loses_open_loop(turns) {
                editor.stop_thinking(root);
            }
        }
    }
    Ok(splice(text, editor.edits))
}

struct Editor<'a, 'r> {
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
    reports: &'r mut Reports<'a>,
}

impl<'a> Editor<'a, '_> {
    fn set_model(&mut self, root: Value<'a>, model: &str, target: Target) {
        // A server might read either of two members with one name.
        let olds = root.members().filter(|member| member.name() == "model");
        self.edits.extend(olds.map(|old| (old.span(), quoted(model))));
        if self.edits.is_empty() && target != Target::Gemini {
            let (start, comma) =
                (root.span().start + 1, if root.has_children() { "," } else { "" });
            self.edits.push((start..start, format!(r#""model":{}{comma}"#, quoted(model))));
        }
    }

    /// Removes the carriers inside `value`, and tells whether it should go itself.
    fn strip(&mut self, value: Value<'a>) -> bool {
        if CARRYING.iter().any(|key| is_envelope(value.get(key))) {
            self.reports.add(value, FOREIGN);
            return true;
        }
        let (edits_before, mut lost_content) = (self.edits.len(), false);
        let is_emptied = self.remove_where(value, |this, child| {
            let name = value.is_object().then(|| child.name());
            let goes = name.as_deref().is_none_or(|it| LEADING.contains(&it)) && this.strip(child);
            lost_content |= goes && name.as_deref() == Some("content");
            goes
        });
        if is_emptied || lost_content {
            self.edits.truncate(edits_before);
        }
        is_emptied || lost_content
    }

    /// Gemini's signatures sit on parts that have to stay.
    fn unsign(&mut self, parts: Value<'a>) {
        let is_ours = |member: Value<'_>| {
            matches!(&*member.name(), "thoughtSignature" | "thought_signature")
                && is_envelope(member)
        };
        for part in parts.one_or_many() {
            let is_call = part.get("functionCall").or(part.get("function_call")).is_present();
            self.remove_where(part, |this, member| {
                if is_ours(member) {
                    this.reports.add(member, FOREIGN);
                    this.edits.extend(is_call.then(|| (member.span(), quoted(SKIP_SIGNATURE))));
                }
                is_ours(member) && !is_call
            });
        }
    }

    fn stop_thinking(&mut self, root: Value<'a>) {
        let thinking = root.get("thinking");
        if !thinking.is_object() || thinking.get("type").is("disabled") {
            return;
        }
        self.reports.add(thinking, "turned off: the turn with the open calls is not Claude's");
        self.edits.push((thinking.span(), r#"{"type":"disabled"}"#.into()));
        // Claude refuses to clear thinking that is off.
        self.remove_where(root.get("context_management").get("edits"), |this, edit| {
            let goes = edit.get("type").tag().starts_with("clear_thinking");
            if goes {
                this.reports.add(edit, "dropped: thinking is off");
            }
            goes
        });
    }

    /// Removes some of a container's children with their commas, and tells whether that was all.
    fn remove_where(
        &mut self,
        container: Value<'a>,
        mut goes: impl FnMut(&mut Self, Value<'a>) -> bool,
    ) -> bool {
        let text = self.text;
        let start = |child: Value<'_>| match container.is_object() {
            true => child.raw_name().bytes().as_ptr().addr() - text.as_ptr().addr(),
            false => child.span().start,
        };
        let mut children = container.items().chain(container.members()).peekable();
        let (mut any_stays, mut previous_end) = (false, 0);
        while let Some(child) = children.next() {
            let end = child.span().end;
            if !goes(self, child) {
                any_stays = true;
            } else if any_stays {
                self.edits.push((previous_end..end, String::new()));
            } else {
                let next = children.peek().map_or(end, |&next| start(next));
                self.edits.push((start(child)..next, String::new()));
            }
            previous_end = end;
        }
        container.has_children() && !any_stays
    }
}

/// Whether Claude is to go on from tool results, in a loop whose thinking came from another server.
fn loses_open_loop(messages: Value<'_>) -> bool {
    messages.items().fold(false, |is_lost, message| {
        let mut blocks = message.get("content").items();
        match &*message.get("role").tag() {
            "user" => is_lost && blocks.any(|block| block.get("type").is("tool_result")),
            _ => is_lost || blocks.any(|it| is_envelope(it.get("signature").or(it.get("data")))),
        }
    })
}
