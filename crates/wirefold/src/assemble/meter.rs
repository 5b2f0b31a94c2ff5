//! Keeps the usage, and works out totals that mean the same for every provider.

use json_shape::Raw;
use stream_collapse::Usage;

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
    pub fn set_raw(
        &mut self,
        key: Raw<'_>,
        value: Raw<'_>,
        ledger: &mut Ledger,
    ) -> Result<(), Fault> {
        let key = key.to_str();
        let old = match self.usage.raw.get(&key) {
            Some(old) if old.as_str().as_bytes() == value.bytes() => return Ok(()),
            Some(old) => old.as_str().len(),
            None => ledger.charge(ENTRY + key.len()).map(|()| 0)?,
        };
        ledger.exchange(old, value.bytes().len())?;
        self.changed |= self.usage.raw.set(&key, value.json());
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
        let reasoning_added_on = self.total_tokens.is_some()
            && self.total_tokens
                == sum([usage.input_tokens, usage.output_tokens, usage.reasoning_tokens]);
        usage.total_input_tokens = match self.accounting {
            Accounting::CacheApart => {
                sum([usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens])
            }
            _ => usage.input_tokens,
        };
        usage.total_output_tokens =
            if self.accounting == Accounting::ReasoningApart || reasoning_added_on {
                sum([usage.output_tokens, usage.reasoning_tokens])
            } else {
                usage.output_tokens
            };
        (!usage.raw.is_empty()).then_some(usage)
    }
}

fn sum<const N: usize>(counts: [Option<u64>; N]) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}
