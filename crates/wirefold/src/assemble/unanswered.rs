//! Responses calls that look like the client's until their output follows, which shows that the
//! server ran them.

use std::collections::BTreeMap;

use json_shape::{Document, Raw};

use super::Fault;
use super::ledger::{ENTRY, Retention};
use super::message::At;
use super::writer::Writer;

/// Each call's block and item, by its id.
#[derive(Debug, Default)]
pub(super) struct Unanswered(BTreeMap<String, (At, String)>);

impl Unanswered {
    pub fn add(
        &mut self,
        id: String,
        call: At,
        item: Raw<'_>,
        out: &mut Writer,
    ) -> Result<(), Fault> {
        let item =
            if out.message.ledger.retention == Retention::Nothing { "{}" } else { item.json() };
        let old = self.0.get(&id).map_or(0, |(_, old)| ENTRY + id.len() + old.len());
        out.message.ledger.exchange(old, ENTRY + id.len() + item.len())?;
        self.0.insert(id, (call, item.to_owned()));
        Ok(())
    }

    /// Turns the call with this id, if there is one, into other content.
    pub fn answer(&mut self, id: &str, out: &mut Writer) -> Result<(), Fault> {
        let Some((at, json)) = self.0.remove(id) else { return Ok(()) };
        let Ok(item) = Document::parse(json.as_bytes(), usize::MAX) else { return Ok(()) };
        out.message.ledger.refund(json.len());
        out.demote(at, &item.root().get("type").tag())?;
        if item.root().get("id").has_text() {
            out.set_id(at, &item.root().get("id").tag())?;
        }
        out.hold(at, &json)?;
        out.end(at)
    }
}
