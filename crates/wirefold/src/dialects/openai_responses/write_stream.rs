//! Takes each item through added, deltas and done.

use std::collections::BTreeSet;

use stream_collapse::{Block, Content, Kind};

use super::write::{finished, response};
use super::write_item::{Item, Sort, is_summary, part};
use crate::encode::{
    Adapted, Frames, Hole, Object, Spot, Template, Text, Writer, citations, object, streamed,
    string,
};

#[derive(Debug, Default)]
pub struct Events {
    /// The latest item, which may yet get another part.
    item: Option<Item>,
    /// The items before it.
    output: Vec<Object>,
    /// Their ids, unless they are to stay as the server sent them.
    ids: Option<BTreeSet<String>>,
    /// The calls that an `Other` block has named.
    named_calls: BTreeSet<String>,
    /// How many log probabilities have been written.
    logprobs: usize,
}

/// The events for a block's text, and the member that holds all of it.
struct Names {
    delta: &'static str,
    done: &'static str,
    key: &'static str,
}

impl Writer for Events {
    fn start(&mut self, head: &Adapted, out: &mut Frames) {
        self.ids = (!head.is_own).then(BTreeSet::new);
        // With no ending to come, the usage has nowhere else to go.
        let usage =
            head.usage.as_ref().filter(|_| head.is_cut() || head.is_own && !head.has_finished());
        let response = response(head, Some("in_progress"), &[]).with("usage", &usage);
        send("response.created", object! {"response": response}, out);
        send("response.in_progress", object! {"response": response}, out);
    }

    fn open(&mut self, _: Spot<'_>, block: &Block, out: &mut Frames) -> Option<Template> {
        if !self.item.as_ref().is_some_and(|item| item.takes(block)) {
            self.begin_item(block, out);
        }
        let (place, names) = (self.place(block)?, names(block, self.item.as_ref()?.sort));
        if let Some(part) = part(block, &Text::or_null(""), &[], &[]) {
            send(&format!("{}.added", holder(block)), place.clone().with("part", &part), out);
        }
        let logprobs = (block.kind() == Kind::Text).then(Text::empty_list);
        let event =
            place.and(object! {"delta": Hole, "logprobs": logprobs, "sequence_number": Hole});
        Some(out.typed_template(names?.delta, event))
    }

    fn close(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) {
        let (Some(place), Some(item)) = (self.place(block), &mut self.item) else { return };
        let is_text = block.kind() == Kind::Text;
        let logprobs = spot.logprobs.get(self.logprobs..).filter(|_| is_text).unwrap_or_default();
        self.logprobs += logprobs.len();
        let names = names(block, item.sort);
        if let Some(names) = names.as_ref().filter(|_| !logprobs.is_empty()) {
            send(names.delta, place.clone().and(object! {"delta": "", "logprobs": logprobs}), out);
        }
        for (index, citation) in citations(block).iter().enumerate() {
            let event = object! {"annotation_index": index, "annotation": citation};
            send("response.output_text.annotation.added", place.clone().and(event), out);
        }
        let text = spot.whole_text(block);
        item.add(block, &text, logprobs);
        // Some content is only ever sent in a finished item.
        if spot.breaks_off && (names.is_some() || block.kind() == Kind::ToolCall) {
            item.is_cut = true;
            self.output.push(item.done());
            self.item = None;
            return;
        }
        if let Some(Names { done, key, .. }) = names {
            let name = block.as_tool_call().map(|call| call.name);
            let event =
                object! {"name": name, key: text, "logprobs": is_text.then(Text::empty_list)};
            send(done, place.clone().and(event), out);
        }
        if let Some(part) = part(block, &text, citations(block), logprobs) {
            send(&format!("{}.done", holder(block)), place.with("part", &part), out);
        }
        if !matches!(item.sort, Sort::Message | Sort::Reasoning) {
            self.end_item(out);
        }
    }

    fn end(&mut self, adapted: &Adapted, out: &mut Frames) {
        if out.count() == 0 && !adapted.is_own && adapted.error.is_some() {
            self.start(adapted, out);
        }
        self.end_item(out);
        let failed = adapted.error.as_ref().filter(|_| !adapted.is_own).map(|_| "failed");
        let status = adapted.finish_reason().or(failed);
        if let Some(error) =
            adapted.error.as_ref().filter(|_| adapted.finish_reason() != Some("failed"))
        {
            // The reference has the error's members at the top, and the service nests them.
            let event = object! {
                "code": Text::or_null(&error.kind),
                "message": error.message,
                "param": Text::null(),
                "error": error.value,
            };
            send("error", event, out);
        }
        let name = match status {
            None if !adapted.is_complete => return,
            Some("failed") => "response.failed",
            Some("completed" | "requires_action") | None => "response.completed",
            Some(_) => "response.incomplete",
        };
        send(name, object! {"response": finished(adapted, status, &self.output)}, out);
    }

    fn keep_alive(&mut self, out: &mut Frames) {
        send("keepalive", object! {}, out);
    }

    fn keeps_alive_with_event(&self) -> bool {
        true
    }

    fn can_fail_unstarted(&self) -> bool {
        false
    }
}

impl Events {
    fn begin_item(&mut self, block: &Block, out: &mut Frames) {
        self.end_item(out);
        let (mut item, index) = (Item::new(block), self.output.len());
        // A call looks like the client's unless its output follows, and here that came first.
        if let Content::Other { kind, raw } = &block.content
            && let Some(call) = string(raw, "call_id").filter(|_| self.ids.is_some())
        {
            item.is_servers = !self.named_calls.insert(call) && kind.ends_with("_call");
        }
        // A client would take a second item with the same id for the first.
        if let (Some(ids), Some(Text(id))) = (&mut self.ids, &mut item.id)
            && !ids.insert(id.clone())
            && id.ends_with('"')
        {
            id.insert_str(id.len() - 1, &format!("_{index}"));
        }
        send(
            "response.output_item.added",
            object! {"output_index": index, "item": item.added()},
            out,
        );
        self.item = Some(item);
    }

    fn end_item(&mut self, out: &mut Frames) {
        let Some(item) = self.item.take().map(|item| item.done()) else { return };
        let event = object! {"output_index": self.output.len(), "item": item};
        send("response.output_item.done", event, out);
        self.output.push(item);
    }

    /// What each event about the latest item's next block says of where it belongs.
    fn place(&self, block: &Block) -> Option<Object> {
        let item = self.item.as_ref()?;
        let place = object! {"item_id": item.id, "output_index": self.output.len()};
        Some(match item.sort {
            Sort::Reasoning if is_summary(block) => {
                place.with("summary_index", &item.summary.len())
            }
            Sort::Reasoning | Sort::Message => place.with("content_index", &item.content.len()),
            _ => place,
        })
    }
}

fn send(name: &str, event: Object, out: &mut Frames) {
    out.typed(name, event.with("sequence_number", &out.count()));
}

fn holder(block: &Block) -> &'static str {
    if is_summary(block) { "response.reasoning_summary_part" } else { "response.content_part" }
}

fn names(block: &Block, sort: Sort) -> Option<Names> {
    macro_rules! names {
        ($subject:literal, $key:literal) => {
            Names {
                delta: concat!("response.", $subject, ".delta"),
                done: concat!("response.", $subject, ".done"),
                key: $key,
            }
        };
    }
    Some(match (block.kind(), sort) {
        (Kind::Text, _) => names!("output_text", "text"),
        (Kind::Refusal, _) => names!("refusal", "refusal"),
        (Kind::Reasoning, _) if streamed(block).is_empty() => return None,
        (Kind::Reasoning, _) if is_summary(block) => names!("reasoning_summary_text", "text"),
        (Kind::Reasoning, _) => names!("reasoning_text", "text"),
        (_, Sort::Function) => names!("function_call_arguments", "arguments"),
        (_, Sort::Custom) => names!("custom_tool_call_input", "input"),
        _ => return None,
    })
}
