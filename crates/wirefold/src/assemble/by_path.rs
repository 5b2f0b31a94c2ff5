//! Holds the calls whose arguments come by JSON path, until each is over and can be sent as JSON.

use std::collections::BTreeMap;

use stream_collapse::{Json, Kind};

use super::arguments::{Arguments, parse_path};
use super::ledger::Retention;
use super::message::At;
use super::writer::Writer;
use super::{Fault, NO_CALL};

const MISPLACED: Fault =
    Fault::Dropped("an argument whose path skips an index or cannot be followed");

/// At most one for each choice.
#[derive(Debug, Default)]
pub(super) struct CallsByPath(BTreeMap<u64, Call>);

#[derive(Debug)]
struct Call {
    at: At,
    arguments: Arguments,
    /// What has been counted against the size limit for it.
    charged: usize,
}

impl CallsByPath {
    /// Places a value in the choice's open call.
    pub fn place(
        &mut self,
        choice: u64,
        path: &str,
        json: &str,
        out: &mut Writer,
    ) -> Result<(), Fault> {
        let latest = out.message.latest(choice, Kind::ToolCall);
        let at = latest
            .filter(|&at| !out.message.block(at).ended && out.message.len(at) == 0)
            .ok_or(NO_CALL)?;
        let steps = parse_path(path).ok_or(MISPLACED)?;
        let call = self.0.entry(choice).or_insert_with(|| Call {
            at,
            arguments: Arguments::new(),
            charged: 0,
        });
        // Without content, the paths alone still show what would be dropped.
        let json = if out.message.ledger.retention == Retention::Nothing { "null" } else { json };
        let cost = call.arguments.place(&steps, json).ok_or(MISPLACED)?;
        call.charged += cost;
        out.charge(cost)
    }

    pub fn flush(&mut self, choice: u64, out: &mut Writer) -> Result<(), Fault> {
        let Some(call) = self.0.remove(&choice) else { return Ok(()) };
        out.message.ledger.refund(call.charged);
        if out.message.ledger.retention == Retention::Nothing {
            return Ok(());
        }
        out.set(call.at, Json::new(&call.arguments.to_json()).as_str())
    }
}
