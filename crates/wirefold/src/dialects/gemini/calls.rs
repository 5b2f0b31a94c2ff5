//! Holds the calls whose arguments come by JSON path, until each is over and can be sent as JSON.

use std::collections::BTreeMap;

use json_shape::{Ref, Values};
use stream_collapse::message::At;
use stream_collapse::{Json, Kind};

use super::arguments::{Arguments, parse_path};
use crate::apply::{Applied, Assembler, Fault, NO_CALL, Retention};

const MISPLACED: Fault =
    Fault::Dropped("an argument whose path skips an index or cannot be followed");

#[derive(Clone, Copy, Debug)]
pub(crate) enum CallOp {
    /// A value for the open call's arguments, placed by JSON path. With none, it is null.
    Argument { path: Ref, value: Option<Ref> },
    /// Ends the open call, if there is one.
    End,
}

/// At most one for each choice.
#[derive(Debug, Default)]
pub(crate) struct Calls(BTreeMap<u64, Call>);

#[derive(Debug)]
struct Call {
    at: At,
    arguments: Arguments,
    /// What has been counted against the size limit for it.
    charged: usize,
}

impl Calls {
    pub fn apply(&mut self, op: &CallOp, values: &Values<'_>, out: &mut Assembler) -> Applied {
        let latest = out.message.latest(out.notes.choice, Kind::ToolCall);
        let CallOp::Argument { path, value } = *op else {
            self.flush(out)?;
            return latest.map_or(Ok(()), |at| out.end(at));
        };
        let is_open =
            |&at: &At| !out.message.block(at).has_ended && out.message.block(at).body.is_empty();
        let at = latest.filter(is_open).ok_or(NO_CALL)?;
        let steps = parse_path(&values.get(path).to_str()).ok_or(MISPLACED)?;
        let call = self.0.entry(at.choice).or_insert_with(|| Call {
            at,
            arguments: Arguments::new(),
            charged: 0,
        });
        // Without content, the paths alone still show what would be dropped.
        let value = value.filter(|_| out.notes.retention != Retention::Nothing);
        let json = value.map_or("null", |value| values.get(value).json());
        let cost = call.arguments.place(&steps, json).ok_or(MISPLACED)?;
        call.charged += cost;
        Ok(out.message.charge(0, cost)?)
    }

    /// Sends the arguments of the selected choice's call.
    #[inline]
    pub fn flush(&mut self, out: &mut Assembler) -> Applied {
        let Some(call) = self.0.remove(&out.notes.choice) else { return Ok(()) };
        out.message.charge(call.charged, 0)?;
        if out.notes.retention == Retention::Nothing {
            return Ok(());
        }
        out.set(call.at, Json::new(&call.arguments.to_json()).as_str().as_bytes())
    }
}
