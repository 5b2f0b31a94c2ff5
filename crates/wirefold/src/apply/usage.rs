//! Keeps the token counts, and works out totals that mean the same for every provider.

use std::mem;

use json_shape::Raw;
use stream_collapse::Usage;

use super::{Applied, Assembler};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    Input,
    Output,
    CacheRead,
    CacheWrite,
    Reasoning,
    Total,
}

/// What a provider leaves out of its input and output counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Accounting {
    /// Nothing, unless its total shows otherwise.
    #[default]
    Inclusive,
    CacheApart,
    ReasoningApart,
}

/// Where a provider's usage object keeps its counters.
pub(crate) struct UsageNames {
    pub accounting: Accounting,
    /// Each counter with its path. Of several paths in a row for one counter, the first present counts.
    pub counters: &'static [(Counter, &'static [&'static str])],
}

#[derive(Debug, Default)]
pub(super) struct Meter {
    counts: [Option<u64>; Counter::Total as usize + 1],
    accounting: Accounting,
    /// Since the usage was last shown.
    has_changed: bool,
}

impl Assembler<'_, '_> {
    #[inline]
    pub(super) fn set_raw_usage(&mut self, key: Raw<'_>, value: Raw<'_>) -> Applied {
        self.notes.meter.has_changed |= match key.verbatim() {
            Some(key) => self.message.set_raw_usage(key, value.bytes())?,
            None => self.message.set_raw_usage(key.to_str().as_bytes(), value.bytes())?,
        };
        Ok(())
    }

    #[inline]
    pub(super) fn show_usage(&mut self) {
        if mem::take(&mut self.notes.meter.has_changed) && self.message.head().usage.is_some() {
            self.message.count(|usage| self.notes.meter.write(usage));
        }
    }
}

impl Meter {
    #[inline]
    pub fn count(&mut self, counter: Counter, value: Raw<'_>, accounting: Accounting) {
        if let Some(count) = value.to_integer().and_then(|count| u64::try_from(count).ok()) {
            self.has_changed |= self.counts[counter as usize].replace(count) != Some(count);
            self.accounting = accounting;
        }
    }

    fn write(&self, usage: &mut Usage) {
        let [input, output, cache_read, cache_write, reasoning, total] = self.counts;
        let (with_cache, with_reasoning) =
            (sum([input, cache_read, cache_write]), sum([output, reasoning]));
        let declared = match self.accounting {
            Accounting::Inclusive => (input, output),
            Accounting::CacheApart => (with_cache, output),
            Accounting::ReasoningApart => (input, with_reasoning),
        };
        // A server that imitates another may count in its own way, which its total then shows.
        let readings =
            [declared, (input, with_reasoning), (with_cache, output), (with_cache, with_reasoning)];
        let adds_up = |&(input, output): &_| total.is_some() && total == sum([input, output]);
        (usage.total_input_tokens, usage.total_output_tokens) =
            readings.into_iter().find(adds_up).unwrap_or(declared);
        (usage.input_tokens, usage.output_tokens, usage.reasoning_tokens) =
            (input, output, reasoning);
        (usage.cache_read_tokens, usage.cache_write_tokens) = (cache_read, cache_write);
    }
}

fn sum<const N: usize>(counts: [Option<u64>; N]) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}
