//! The life of a provider's block numbers: each is started, takes content, and is stopped. A
//! stream that breaks that order has lost or repeated something.

use smallvec::SmallVec;
use stream_collapse::Kind;

use super::{Applied, Assembler, Key};

/// The provider's name for a type of block, as a checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BlockType(u32);

impl BlockType {
    pub fn named(name: &str) -> Self {
        Self(name.bytes().fold(0, |sum: u32, byte| sum.wrapping_mul(131).wrapping_add(byte.into())))
    }
}

/// How a number's block ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Closing {
    Stop,
    /// Its stop says that it is incomplete, so the number may start again.
    Withdrawal,
    /// It came whole, in a list. Events may still start its number, or add to it.
    Listing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// It has no type if it never had a start event.
    Open(Option<BlockType>),
    Closed(Option<BlockType>, Closing),
}

#[derive(Debug, Default)]
pub(super) struct LifeCycle {
    /// The numbers from 0 up, and those from -1 down. Neither series may skip one.
    series: [SmallVec<[Stage; 2]>; 2],
    open: usize,
}

impl LifeCycle {
    pub fn has_open_blocks(&self) -> bool {
        self.open > 0
    }

    /// The types that the numbers from 0 up were started with.
    pub fn types(&self) -> impl Iterator<Item = Option<BlockType>> {
        self.series[0].iter().map(|&(Stage::Open(own) | Stage::Closed(own, _))| own)
    }

    #[inline]
    fn stage(&self, number: i64) -> Option<Stage> {
        let (series, position) = place(number);
        self.series[series].get(position).copied()
    }
}

impl Assembler<'_, '_> {
    /// Starts the selected number. `has_id` if the start names a block that is new.
    pub(super) fn start_number(&mut self, own: BlockType, has_id: bool) -> Applied {
        if self.stage() == Some(Stage::Closed(Some(own), Closing::Stop)) && !has_id {
            self.disorder("a block starts again after its stop");
        }
        self.set_stage(Stage::Open(Some(own)))
    }

    /// Takes in a delta for the selected number, and the `content` that it has, if any.
    #[inline]
    pub(super) fn continue_number(&mut self, content: Option<Kind>, needs_start: bool) -> Applied {
        match self.stage() {
            Some(Stage::Open(own)) if own.is_some() || !needs_start => {}
            stage => self.continue_oddly(stage, content, needs_start)?,
        }
        if self.notes.tally.has_ending && content.is_some() {
            self.disorder("content came after the ending");
        }
        Ok(())
    }

    #[inline(never)]
    fn continue_oddly(
        &mut self,
        stage: Option<Stage>,
        content: Option<Kind>,
        needs_start: bool,
    ) -> Applied {
        match (stage, content) {
            (Some(Stage::Closed(_, Closing::Listing)), _) | (Some(_), None) => Ok(()),
            (Some(Stage::Closed(..)), Some(kind))
                if needs_start || self.known((Key::Numbered, kind)).is_some() =>
            {
                self.disorder("content came for a block after its stop");
                Ok(())
            }
            _ => {
                if needs_start && content.is_some_and(Kind::is_prose) {
                    self.disorder("text came for a block that never started");
                }
                self.set_stage(Stage::Open(None))
            }
        }
    }

    /// Gateways stop blocks that they never started, which shows nothing.
    pub(super) fn close_number(&mut self, closing: Closing) -> Applied {
        match self.stage() {
            Some(Stage::Open(own)) => self.set_stage(Stage::Closed(own, closing)),
            None if closing == Closing::Listing => self.set_stage(Stage::Closed(None, closing)),
            _ => Ok(()),
        }
    }

    pub(super) fn is_withdrawn(&self) -> bool {
        matches!(self.stage(), Some(Stage::Closed(_, Closing::Withdrawal)))
    }

    #[inline]
    fn stage(&self) -> Option<Stage> {
        self.notes.life_cycle.stage(self.notes.number)
    }

    fn set_stage(&mut self, stage: Stage) -> Applied {
        if self.notes.tally.has_loose_numbers {
            return Ok(());
        }
        let (series, position) = place(self.notes.number);
        let LifeCycle { series: all, open } = &mut self.notes.life_cycle;
        let (series, is_open) = (&mut all[series], |it| usize::from(matches!(it, Stage::Open(_))));
        if let Some(old) = series.get_mut(position) {
            *open -= is_open(std::mem::replace(old, stage));
        } else if position == series.len() {
            self.message.charge(0, size_of::<Stage>())?;
            series.push(stage);
        } else {
            self.disorder("a block's number was skipped");
            return Ok(());
        }
        *open += is_open(stage);
        Ok(())
    }
}

#[inline]
fn place(number: i64) -> (usize, usize) {
    let position = if number < 0 { !number } else { number };
    (usize::from(number < 0), usize::try_from(position).unwrap_or(usize::MAX))
}
