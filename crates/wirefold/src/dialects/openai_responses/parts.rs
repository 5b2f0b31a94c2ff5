//! Applies the operations on items to the blocks that are their parts.

use json_shape::{Document, Raw, Ref, Values};
use stream_collapse::message::{At, ENTRY, Opening};
use stream_collapse::{Attachment, Field, Kind, Scope};

use super::items::Items;
use super::op::{Address, ItemOp, Occasion, Place, Stage};
use crate::apply::{
    Applied, Assembler, Fault, Retention, as_bytes, as_text, block_name, natural, reread,
};

impl Items {
    /// Gives the number of steps to skip.
    pub fn apply(
        &mut self,
        op: &ItemOp,
        values: &Values<'_>,
        out: &mut Assembler,
    ) -> Applied<usize> {
        let text = |value: Ref| as_text(values.get(value));
        let bytes = |value: Ref| as_bytes(values.get(value));
        match (*op, out.notes.current) {
            (ItemOp::Sequence(number), _) => {
                if self.sequence.advance(number.and_then(|it| natural(values.get(it)))) {
                    self.roster.note_gap();
                }
            }
            (ItemOp::Once, _) => return Ok(usize::from(self.sequence.is_repeated())),
            (ItemOp::Select { item, why: Occasion::Delta | Occasion::Part, .. }, _)
                if self.is_selected(
                    item.index.map(|it| it.get(values)),
                    item.id.and_then(|id| values.get(id).verbatim()),
                    item.class,
                ) => {}
            (
                ItemOp::Select { item: Address { index, id, call_id, json, class }, why, steps },
                _,
            ) => {
                let [id, call_id, json] = [id, call_id, json].map(|it| it.map(text));
                let item = Address {
                    index: index.map(|it| it.get(values)),
                    id: id.as_deref(),
                    call_id: call_id.as_deref(),
                    json: json.as_deref(),
                    class,
                };
                if !self.select(item, why, out)? {
                    return Ok(steps as usize);
                }
            }
            (ItemOp::Reserve(id), _) => self.roster.reserve(&text(id)),
            (ItemOp::Extra(key, value), _) => {
                self.keep(&text(key), values.get(value).json(), out)?
            }
            (ItemOp::Expect, _) => {
                _ = self.find(Place::Part(0), Kind::ToolCall, Stage::Delta, out)?
            }
            // The finished item has all of it, unless more comes than that could hold.
            (ItemOp::Text { to, kind, stage, text: value }, _)
                if let Some(at) = self.settled(to.get(values), kind, out) =>
            {
                let is_news = stage == Stage::Delta && !self.sequence.is_repeated();
                if let Some(item) = self.item().filter(|_| is_news) {
                    item.late += text(value).len() as u64;
                    if item.late > out.message.block(at).body.len() {
                        return Err(Fault::Dropped("a delta for an item that has ended"));
                    }
                }
            }
            (ItemOp::Cite(to, _), _)
                if self
                    .settled(to.get(values), Kind::Text, out)
                    .is_some_and(|at| !out.message.block(at).citations.is_empty()) => {}
            (ItemOp::Text { to, kind, stage, text: value }, _) => {
                let at = self.find(to.get(values), kind, stage, out)?;
                match stage {
                    Stage::Added => out.propose(at, &text(value))?,
                    Stage::Delta => {
                        let finished = self.item().filter(|item| item.is_finished);
                        finished.into_iter().for_each(|item| item.filled_late = Some(kind));
                        self.stream(at, values.get(value), out)?
                    }
                    Stage::Done if out.message.block(at).kind == Kind::Other => {}
                    Stage::Done => {
                        let all = bytes(value);
                        self.settle(at, &all, out)?;
                        out.set(at, &all)?;
                        // A finished item's part ends with the item, after what is attached to it.
                        if !to.is_next() {
                            out.end(at)?;
                        }
                    }
                }
            }
            (ItemOp::Block { to, kind, id, name, body }, _) => {
                let (id, sent) = (id.map(text), name.map(|name| values.get(name).to_str()));
                let name = block_name(kind, sent.as_deref());
                let opening = Opening { id: id.as_deref(), name, ..Opening::of(kind) };
                let at = self.block(to.get(values), opening, out)?;
                if let Some(id) = opening.id {
                    out.message.replace(at, Field::Id, id.as_bytes())?;
                }
                let is_final_call = to.is_next() && kind == Kind::ToolCall && self.waits(at);
                if let Some(all) = body.filter(|&it| is_final_call && !values.get(it).is_empty()) {
                    self.settle(at, &bytes(all), out)?;
                }
                out.fill(at, name, body.map(|body| values.get(body)), to.is_next())?;
                out.keep_sent_name(at, sent.as_deref())?;
            }
            (ItemOp::Hosted { to, id, item, steps }, _) => {
                if values.get(id).content().starts_with(b"xs_call") {
                    self.add_hosted(to.get(values), values.get(item), out)?;
                    return Ok(steps as usize);
                }
            }
            (ItemOp::Cite(to, citation), _) => {
                let at = self.find(to.get(values), Kind::Text, Stage::Delta, out)?;
                out.message.attach(at.into(), Attachment::Citation(values.get(citation).json()))?;
            }
            (ItemOp::Progress { field, value }, _) => match self.part(Kind::Other, 0) {
                _ if self.item().is_some_and(|item| item.is_finished) => {}
                Some(at) => out.merge(at, Some(field), values.get(value))?,
                None if self.has_parts() => {}
                None => return Err(Fault::Dropped("a delta for a block that was never opened")),
            },
            (ItemOp::Logprob(entry), _) => {
                let is_news = !self.sequence.is_repeated();
                if let Some(item) = self.item().filter(|item| is_news && !item.is_finished) {
                    item.has_logprobs = true;
                    out.message
                        .attach(Scope::Choice(0), Attachment::Logprobs(values.get(entry).json()))?;
                }
            }
            (ItemOp::Citations(list), Some(at)) => {
                let list = reread(values.get(list));
                let items = list.iter().flat_map(|list| list.root().items());
                out.message.replace_citations(
                    at,
                    &items.map(|item| item.raw().json()).collect::<Vec<_>>(),
                )?;
            }
            (ItemOp::Logprobs(list), _) => {
                let list = reread(values.get(list))
                    .filter(|_| self.item().is_some_and(|item| !item.has_logprobs));
                for entry in list.iter().flat_map(|list| list.root().items()) {
                    out.message
                        .attach(Scope::Choice(0), Attachment::Logprobs(entry.raw().json()))?;
                }
            }
            (ItemOp::Query(query), Some(at)) => {
                let query = text(query).into_owned();
                out.amend(at, query.len(), |held| held.query = Some(query))?;
            }
            (ItemOp::Answerable { id, item }, Some(call)) => {
                let is_kept = out.notes.retention != Retention::Nothing;
                let (id, item) = (text(id), if is_kept { values.get(item).json() } else { "{}" });
                let old =
                    self.unanswered.get(&*id).map_or(0, |(_, old)| ENTRY + id.len() + old.len());
                out.message.charge(old, ENTRY + id.len() + item.len())?;
                self.unanswered.insert(id.into_owned(), (call, item.to_owned()));
            }
            (ItemOp::Answered(id), _) => {
                if let Some((call, item)) = self.unanswered.remove(&*text(id)) {
                    hand_to_server(call, &item, out)?;
                }
            }
            (ItemOp::End, _) => {
                self.end_finished(out)?;
                self.item().into_iter().for_each(|item| item.has_logprobs = true);
            }
            (ItemOp::Citations(_) | ItemOp::Query(_) | ItemOp::Answerable { .. }, None) => {}
        }
        Ok(0)
    }

    #[cold]
    fn add_hosted(&mut self, to: Place, item: Raw<'_>, out: &mut Assembler) -> Applied {
        let Some(document) = reread(item) else { return Ok(()) };
        let name = document.root().get("type").tag();
        let at = self.block(to, Opening { name: Some(&name), ..Opening::of(Kind::Other) }, out)?;
        out.hold(at, item.json())
    }
}

/// Turns a call whose output has followed it into an `Other` block.
fn hand_to_server(call: At, item: &str, out: &mut Assembler) -> Applied {
    let Ok(document) = Document::parse(item.as_bytes(), usize::MAX) else { return Ok(()) };
    let (kind, id) = (document.root().get("type").tag(), document.root().get("id").tag());
    out.message.charge(item.len(), 0)?;
    out.demote(call, &kind)?;
    if !id.is_empty() {
        out.message.replace(call, Field::Id, id.as_bytes())?;
    }
    out.hold(call, item)?;
    out.end(call)
}
