//! The usage that changes with each token of a run, as Gemini's does.

use std::io::Write;

use json_shape::{Counts, Hit};
use smallvec::SmallVec;
use stream_collapse::message::Message;

use crate::apply::{Applied, Assembler, Counter, Op, UsageNames};
use crate::dialects::Step;

const MAX_COUNTERS: usize = size_of::<Counts>() / size_of::<u64>();

/// The members that change, in the order of their holes.
#[derive(Debug, Default)]
pub(super) struct Counters(Vec<Member>);

#[derive(Debug)]
struct Member {
    hole: u8,
    name: SmallVec<[u8; 32]>,
    counter: Option<(Counter, &'static UsageNames)>,
}

impl Counters {
    /// Notes the members of the usage that a hit is about to change. Gives a bit for each one's
    /// hole, or nothing if a run could not follow them.
    pub fn find<P>(&mut self, hit: &Hit<'_, P>, steps: &[Step], message: &Message) -> Option<u128> {
        self.0.clear();
        for step in steps {
            match *step {
                Step::Common(Op::Usage(name, value)) => {
                    let name = hit.values.get(name).verbatim()?;
                    if message.head().usage.as_ref()?.raw.sent(name)?
                        != hit.values.get(value).bytes()
                    {
                        let hole = hit.hole_of(value).filter(|_| self.0.len() < MAX_COUNTERS)?;
                        self.0.push(Member { hole, name: name.into(), counter: None });
                    }
                }
                Step::Common(Op::Count { counter, value, names }) if !self.0.is_empty() => {
                    let own = self.0.iter_mut().find(|it| Some(it.hole) == hit.hole_of(value));
                    if let Some(own) = own {
                        // A new cache count changes what the zeros beside it mean.
                        own.counter = Some((counter, names)).filter(|_| !counter.is_cache());
                        own.counter?;
                    }
                }
                _ => {}
            }
        }
        // Of two members with one name, the last counts.
        let is_named = |step: &&Step, name: &[u8]| matches!(step, Step::Common(Op::Usage(own, _)) if hit.values.get(*own).content() == name);
        self.0
            .iter()
            .all(|it| steps.iter().filter(|step| is_named(step, &it.name)).count() == 1)
            .then_some(())?;
        self.0.sort_by_key(|it| it.hole);
        Some(self.0.iter().fold(0, |holes, it| holes | 1 << it.hole))
    }

    /// Sets the usage to what a frame had in their holes.
    pub fn apply(&self, counts: &Counts, out: &mut Assembler) -> Applied {
        for (member, &count) in self.0.iter().zip(counts) {
            let mut digits = SmallVec::<[u8; 20]>::new();
            _ = write!(digits, "{count}");
            out.set_raw_usage(&member.name, &digits)?;
            if let Some((counter, names)) = member.counter {
                out.count(counter, Some(count), names);
            }
        }
        out.show_usage();
        Ok(())
    }
}
