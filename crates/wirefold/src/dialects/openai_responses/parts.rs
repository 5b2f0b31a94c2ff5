//! Applies the operations on items to the blocks that are their parts.

use json_shape::{Document, Ref, Values};
use stream_collapse::message::{At, ENTRY, Opening};
use stream_collapse::{Attachment, Field, Kind, Scope};

use super::items::Items;
use super::op::{Identity, ItemOp, Place, Stage};
use crate::apply::{Applied, Assembler, Fault, Retention, as_text, reread};

impl Items {
    /// Gives the number of steps to skip.
    pub fn apply(
        &mut self,
        op: &ItemOp,
        values: &Values<'_>,
        out: &mut Assembler,
    ) -> Applied<usize> {
        let text = |value: Ref| as_text(values.get(value));
        match (*op, out.notes.current) {
            (ItemOp::Announce(Identity { number, id, class }, phase), _) => {
                let phase = phase.map(|phase| values.get(phase).json());
                self.announce(Identity { number, id: id.map(text).as_deref(), class }, phase, out)?;
            }
            (ItemOp::Text { to, kind, stage, text: value }, _) => {
                let at = self.find(to, kind, stage, out)?;
                match stage {
                    Stage::Added => out.propose(at, &text(value))?,
                    Stage::Delta => out.stream(at, values.get(value))?,
                    Stage::Done if out.message.block(at).kind == Kind::Other => {}
                    // A finished item's part ends with the item, after what is attached to it.
                    Stage::Done if to == Place::Next => out.set(at, text(value).as_bytes())?,
                    Stage::Done => {
                        out.set(at, text(value).as_bytes()).and_then(|()| out.end(at))?
                    }
                }
            }
            (ItemOp::Block { to, kind, id, name, body }, _) => {
                let (id, name) = (id.map(text), name.map(|name| name.get(values)));
                let opening =
                    Opening { id: id.as_deref(), name: name.as_deref(), ..Opening::of(kind) };
                let at = self.block(to, opening, out)?;
                out.fill(at, opening.name, body.map(|body| values.get(body)), to == Place::Next)?;
            }
            (ItemOp::Cite(to, citation), _) => {
                let at = self.find(to, Kind::Text, Stage::Delta, out)?;
                out.message.attach(at.into(), Attachment::Citation(values.get(citation).json()))?;
            }
            (ItemOp::Progress { number, field, value }, _) => {
                match self.part(number, Kind::Other, 0) {
                    Some(at) => out.merge(at, Some(field), values.get(value))?,
                    None if self.has_parts(number) => {}
                    None => {
                        return Err(Fault::Dropped("a delta for a block that was never opened"));
                    }
                }
            }
            (ItemOp::HasLogprobs(number), _) => self.note_logprobs(number, out)?,
            (ItemOp::Finished { item: Identity { number, id, class }, recap, steps }, _) => {
                out.notes.current = None;
                if !self.begin_finished(
                    Identity { number, id: id.map(text).as_deref(), class },
                    recap,
                    out,
                )? {
                    return Ok(steps);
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
                let list = reread(values.get(list)).filter(|_| !self.streamed_logprobs());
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
            (ItemOp::End, _) => self.end_finished(out)?,
            (ItemOp::Citations(_) | ItemOp::Query(_) | ItemOp::Answerable { .. }, None) => {}
        }
        Ok(0)
    }
}

/// Turns a call whose output has followed it into other content.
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
