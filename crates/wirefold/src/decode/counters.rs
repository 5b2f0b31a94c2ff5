//! The usage that changes with each token of a run, as Gemini's does.

use json_shape::{Hit, Raw};
use smallvec::SmallVec;
use stream_collapse::message::Message;

use crate::apply::{Applied, Assembler, Counter, Op, UsageNames};
use crate::dialects::Step;

const MAX_COUNTERS: usize = 3;

/// What one frame has in their holes.
pub(super) type Readings<'a> = [Option<Raw<'a>>; MAX_COUNTERS];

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
                    own.into_iter().for_each(|it| it.counter = Some((counter, names)));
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
        Some(self.0.iter().fold(0, |holes, it| holes | 1 << it.hole))
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn read<'a>(&self, hole: u8, value: Raw<'a>, readings: &mut Readings<'a>) {
        let own = self.0.iter().zip(readings).find(|(it, _)| it.hole == hole);
        own.into_iter().for_each(|(_, reading)| *reading = Some(value));
    }

    pub fn apply(&self, readings: &Readings<'_>, out: &mut Assembler) -> Applied {
        let mut all = self.0.iter().zip(readings.iter().flatten());
        let applied = all.try_for_each(|(it, &value)| out.set_raw_usage(&it.name, value));
        for (member, &value) in
            self.0.iter().zip(readings.iter().flatten()).filter(|_| applied.is_ok())
        {
            member
                .counter
                .into_iter()
                .for_each(|(counter, names)| out.count(counter, value, names));
        }
        out.show_usage();
        applied
    }
}
