//! Holds the calls whose arguments come by JSON path, until each is over and can be sent as JSON.

use std::collections::BTreeMap;

use json_shape::{Ref, Values};
use stream_collapse::message::{At, Body};
use stream_collapse::{Field, Json, Kind};

use super::arguments::{Arguments, parse_path};
use crate::apply::{Applied, Assembler, Fault, NO_CALL, Retention};

const MISPLACED: Fault =
    Fault::Dropped("an argument whose path skips an index or cannot be followed");

#[derive(Clone, Copy, Debug)]
pub(crate) enum CallOp {
    /// A value for the open call's arguments, placed by JSON path. With none, it is null.
    Argument { path: Ref, value: Option<Ref> },
    /// All the arguments of the call before, which came with none.
    Arguments { id: Option<Ref>, value: Ref },
    /// More of the open call is to come.
    Continue,
    /// Ends the open call, if there is one.
    End,
    /// Another call starts, so the open one never got its end.
    Abandon,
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
    #[inline(never)]
    pub fn apply(&mut self, op: &CallOp, values: &Values<'_>, out: &mut Assembler) -> Applied {
        let latest = out.message.latest(out.notes.choice, Kind::ToolCall);
        let latest = latest.filter(|&at| !out.message.block(at).has_ended);
        let bare = latest.filter(|&at| is_bare(&out.message.block(at).body));
        let (path, value) = match *op {
            CallOp::Arguments { id, value } => {
                let is_built = self.0.get(&out.notes.choice).is_some_and(|call| call.charged > 0);
                let at = bare.filter(|_| !is_built).ok_or(NO_CALL)?;
                if let Some(id) = id.filter(|_| out.message.block(at).id.is_none()) {
                    out.message.replace(at, Field::Id, values.get(id).to_str().as_bytes())?;
                }
                return out.fill(at, None, Some(values.get(value)), true);
            }
            // Its arguments may yet come in a part of their own.
            CallOp::End if bare.is_some() && !self.0.contains_key(&out.notes.choice) => {
                return Ok(());
            }
            CallOp::Argument { path, value } => (path, value),
            CallOp::Continue => {
                _ = latest.map(|at| self.open(at));
                return Ok(());
            }
            CallOp::End | CallOp::Abandon => {
                self.flush(matches!(op, CallOp::End), out)?;
                return latest.map_or(Ok(()), |at| out.end(at));
            }
        };
        let at = bare.ok_or(NO_CALL)?;
        let steps = parse_path(&values.get(path).to_str()).ok_or(MISPLACED)?;
        let call = self.open(at);
        // Without content, the paths alone still show what would be dropped.
        let value = value.filter(|_| out.notes.retention != Retention::Nothing);
        let json = value.map_or("null", |value| values.get(value).json());
        let cost = call.arguments.place(&steps, json).ok_or(MISPLACED)?;
        call.charged += cost;
        Ok(out.message.charge(0, cost)?)
    }

    /// Sends the arguments of the selected choice's call. Unless it `has_ended` they lack their
    /// last brace, so that nobody takes them for all there is.
    #[inline]
    pub fn flush(&mut self, has_ended: bool, out: &mut Assembler) -> Applied {
        let Some(call) = self.0.remove(&out.notes.choice) else { return Ok(()) };
        out.message.charge(call.charged, 0)?;
        let sent = &out.message.block(call.at).body;
        let json = match sent.bytes() {
            _ if out.notes.retention == Retention::Nothing || has_ended && call.charged == 0 => {
                return Ok(());
            }
            _ if is_bare(sent) => Json::new(&call.arguments.to_json()).as_str().to_owned(),
            Some(sent) => String::from_utf8_lossy(sent).into_owned(),
            None => return Ok(()),
        };
        out.set(
            call.at,
            if has_ended { &json } else { json.strip_suffix('}').unwrap_or(&json) }.as_bytes(),
        )
    }

    fn open(&mut self, at: At) -> &mut Call {
        self.0.entry(at.choice).or_insert_with(|| Call {
            at,
            arguments: Arguments::new(),
            charged: 0,
        })
    }
}

fn is_bare(arguments: &Body) -> bool {
    arguments.is_empty() || arguments.is(b"{}")
}
