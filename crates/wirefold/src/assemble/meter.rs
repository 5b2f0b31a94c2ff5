//! Keeps the usage, and works out totals that mean the same for every provider.

use json_shape::Raw;
use stream_collapse::{Json, Usage};

use super::Fault;
use super::ledger::{ENTRY, Ledger};
use crate::op::{Accounting, Counter};

#[derive(Debug, Default)]
pub(super) struct Meter {
    usage: Usage,
    total_tokens: Option<u64>,
    accounting: Accounting,
    /// Since the usage was last shown.
    pub changed: bool,
}

impl Meter {
    #[inline(always)]
    pub fn set_raw(
        &mut self,
        key: Raw<'_>,
        value: Raw<'_>,
        ledger: &mut Ledger,
    ) -> Result<(), Fault> {
        let len = value.bytes().len();
        let known = match key.verbatim() {
            Some(key) => self.usage.raw.get_mut(key),
            None => self.usage.raw.get_mut(&*key.to_str()),
        };
        match known {
            Some(old) if old.as_sent().as_bytes() == value.bytes() => return Ok(()),
            Some(old) => {
                ledger.exchange(old.as_sent().len(), len)?;
                *old = Json::new(value.json());
            }
            None => {
                ledger.charge(ENTRY + key.bytes().len() + len)?;
                self.usage.raw.set(&key.to_str(), value.json());
            }
        }
        self.changed = true;
        Ok(())
    }

    #[inline]
    pub fn count(&mut self, counter: Counter, value: Raw<'_>, accounting: Accounting) {
        let Some(count) = value.to_integer().and_then(|count| u64::try_from(count).ok()) else {
            return;
        };
        let slot = match counter {
            Counter::Input => &mut self.usage.input_tokens,
            Counter::Output => &mut self.usage.output_tokens,
            Counter::CacheRead => &mut self.usage.cache_read_tokens,
            Counter::CacheWrite => &mut self.usage.cache_write_tokens,
            Counter::Reasoning => &mut self.usage.reasoning_tokens,
            Counter::Total => &mut self.total_tokens,
        };
        self.changed |= slot.replace(count) != Some(count);
        self.accounting = accounting;
    }

    /// The usage, if any has been reported.
    pub fn usage(&mut self) -> Option<&mut Usage> {
        let usage = &mut self.usage;
        let (input, output) = (usage.input_tokens, usage.output_tokens);
        let with_cache = sum([input, usage.cache_read_tokens, usage.cache_write_tokens]);
        let with_reasoning = sum([output, usage.reasoning_tokens]);
        let declared = match self.accounting {
            Accounting::Inclusive => (input, output),
            Accounting::CacheApart => (with_cache, output),
            Accounting::ReasoningApart => (input, with_reasoning),
        };
        // A server that imitates another may count in its own way, which its total then shows.
        let readings =
            [declared, (input, with_reasoning), (with_cache, output), (with_cache, with_reasoning)];
        let adds_up = |&(input, output): &_| {
            self.total_tokens.is_some() && self.total_tokens == sum([input, output])
        };
        (usage.total_input_tokens, usage.total_output_tokens) =
            readings.into_iter().find(adds_up).unwrap_or(declared);
        (!usage.raw.is_empty()).then_some(usage)
    }
}

fn sum<const N: usize>(counts: [Option<u64>; N]) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}
