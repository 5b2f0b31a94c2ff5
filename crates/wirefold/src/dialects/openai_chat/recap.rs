//! Applies a `message`, which beside deltas supplies only what they did not.

use json_shape::Values;
use stream_collapse::Kind;

use super::{CallPiece, Calls};
use crate::apply::{Applied, Assembler, Fault, Join, Key, Number, Op};
use crate::dialects::Step;

const PROSE: [Kind; 3] = [Kind::Text, Kind::Reasoning, Kind::Refusal];
const WHOLE: [Kind; 4] = [Kind::ToolCall, Kind::RedactedReasoning, Kind::Audio, Kind::Other];

/// The next `steps` steps are a message's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recap {
    pub steps: usize,
}

impl Recap {
    #[inline(never)]
    pub fn apply(
        self,
        steps: &[Step],
        calls: &mut Calls,
        values: &Values<'_>,
        out: &mut Assembler,
    ) -> Applied {
        let (choice, is_recap) = (out.notes.choice, out.notes.tally.has_delta);
        let latest = |kind, out: &Assembler| out.message.latest(choice, kind);
        let was_streamed = |&kind: &Kind| {
            latest(kind, out).is_some_and(|at| !kind.is_prose() || !out.is_only_proposed(at))
        };
        let streamed: Vec<_> =
            PROSE.into_iter().chain(WHOLE).filter(|it| is_recap && was_streamed(it)).collect();
        let is_cited =
            latest(Kind::Text, out).is_some_and(|at| !out.message.block(at).citations.is_empty());
        // A later delta replaces what a message supplied, and so does a later recap.
        let set_proposed = |is_proposed, out: &mut Assembler| {
            for kind in PROSE.into_iter().filter(|kind| !streamed.contains(kind)) {
                latest(kind, out).into_iter().for_each(|at| out.set_proposed(at, is_proposed));
            }
        };
        set_proposed(is_recap, out);

        let (mut position, mut result) = (0, Ok(()));
        for &step in steps {
            let applied = match step {
                Step::Chat(piece) if !is_recap => calls.add(&piece, values, out),
                Step::Common(op) if !is_recap => out.apply(&op, values),
                Step::Chat(piece) => {
                    position += 1;
                    supply_call(piece, position - 1, calls, values, out)
                }
                Step::Common(op) => match missing(op, &streamed, is_cited, out) {
                    Some(op) => out.apply(&op, values),
                    None => Ok(()),
                },
                _ => Ok(()),
            };
            if let Err(Fault::Full(_)) = applied {
                return applied;
            }
            result = result.and(applied);
        }
        set_proposed(true, out);
        out.notes.token_target = None;
        result
    }
}

/// What is left to do of a recap's operation.
fn missing(op: Op, streamed: &[Kind], is_cited: bool, out: &mut Assembler) -> Option<Op> {
    let is_there = match op {
        Op::Append((_, kind), text) if !streamed.contains(&kind) => {
            return Some(Op::Append((Key::Latest, kind), text));
        }
        Op::Extra { of, key, value, .. } => {
            return Some(Op::Extra { of, key, value, join: Join::Never });
        }
        Op::Append((_, kind), _) | Op::Block { to: (_, kind), .. } => streamed.contains(&kind),
        Op::Audio(_) => streamed.contains(&Kind::Audio),
        Op::Cite(..) => is_cited,
        Op::Sign(to, _) => out
            .known(to)
            .map_or(to.0 == Key::Current, |at| !out.message.block(at).signature.is_empty()),
        _ => false,
    };
    if is_there {
        out.notes.current = None;
    }
    (!is_there).then_some(op)
}

fn supply_call(
    piece: CallPiece,
    position: usize,
    calls: &mut Calls,
    values: &Values<'_>,
    out: &mut Assembler,
) -> Applied {
    match calls.nth(position, out) {
        Some(at) if !out.message.block(at).body.is_empty() => out.notes.current = Some(at),
        Some(at) => {
            out.notes.current = Some(at);
            out.fill(at, None, piece.arguments.map(|it| values.get(it)), false)?;
        }
        None => calls.add(
            &CallPiece { index: Some(Number::Invented(position as u32)), ..piece },
            values,
            out,
        )?,
    }
    Ok(())
}
