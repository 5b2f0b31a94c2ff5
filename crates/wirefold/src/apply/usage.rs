//! Keeps the token counts, and works out totals that mean the same for every provider.

use std::mem;

use json_shape::Raw;
use stream_collapse::Usage;

use super::{Applied, Assembler, reread};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    Input,
    Output,
    CacheRead,
    CacheWrite,
    Reasoning,
    /// What the provider's own tools were prompted with.
    ToolPrompts,
    InputAudio,
    OutputAudio,
    Total,
}

impl Counter {
    #[inline]
    pub fn is_cache(self) -> bool {
        matches!(self, Self::CacheRead | Self::CacheWrite)
    }
}

/// What a provider leaves out of its input and output counts, unless its total shows otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Accounting {
    #[default]
    Inclusive,
    CacheApart,
    /// Reasoning, and the prompts of its own tools.
    ReasoningApart,
    /// Its input count is meant to hold the cache, but comes in two parts.
    InputInTwo,
}

/// Where a provider's usage object keeps its counters.
#[derive(Debug)]
pub(crate) struct UsageNames {
    pub accounting: Accounting,
    /// Whether these count only in a stream that has no others.
    pub is_fallback: bool,
    /// Each counter with its path. Of several paths in a row for one counter, the first present counts.
    pub counters: &'static [(Counter, &'static [&'static str])],
}

#[derive(Clone, Debug, Default)]
pub(super) struct Meter {
    /// The provider's usage, and then what stands in for it.
    sources: [Counts; 2],
    /// What went into compacting the conversation: input, output, and cache reads and writes.
    compaction: [u64; 4],
    /// In this payload, a zero means that the count has moved into the iterations.
    zero_erases: bool,
    /// This payload has a new cache count, so that a zero beside it has moved into the cache.
    has_new_cache: bool,
    /// A bit for each input counter that this payload gives as zero, in place of a count.
    zeros: u8,
    /// Since the usage was last shown.
    has_changed: bool,
}

#[derive(Clone, Debug, Default)]
struct Counts {
    values: [Option<u64>; Counter::Total as usize + 1],
    accounting: Accounting,
}

impl Assembler<'_, '_> {
    #[inline]
    pub fn set_raw_usage(&mut self, key: &[u8], json: &[u8]) -> Applied {
        self.notes.meter.has_changed |= self.message.set_raw_usage(key, json)?;
        Ok(())
    }

    #[inline]
    pub fn count(&mut self, counter: Counter, value: Option<u64>, names: &UsageNames) {
        self.notes.meter.count(counter, value, names);
    }

    #[inline]
    pub fn show_usage(&mut self) {
        self.notes.meter.end_payload();
        if mem::take(&mut self.notes.meter.has_changed) {
            self.message.count(|usage| self.notes.meter.write(usage));
        }
    }
}

impl Meter {
    #[inline]
    pub fn count(&mut self, counter: Counter, value: Option<u64>, names: &UsageNames) {
        let source = &mut self.sources[usize::from(names.is_fallback)];
        let old = &mut source.values[counter as usize];
        if let Some(count) = value.filter(|&count| count > 0 || old.is_none() || self.zero_erases) {
            let is_new = old.replace(count) != Some(count);
            self.has_changed |= is_new;
            self.has_new_cache |= is_new && count > 0 && counter.is_cache() && !names.is_fallback;
            source.accounting = names.accounting;
        } else if value.is_some() && (counter == Counter::Input || counter.is_cache()) {
            self.zeros |= u8::from(!names.is_fallback) << counter as u8;
        }
    }

    #[inline]
    fn end_payload(&mut self) {
        let zeros = mem::take(&mut self.zeros);
        if mem::take(&mut self.has_new_cache) {
            let counts = self.sources[0].values.iter_mut().take(u8::BITS as usize).enumerate();
            counts.filter(|(bit, _)| zeros >> bit & 1 == 1).for_each(|(_, it)| *it = Some(0));
        }
        self.zero_erases = false;
    }

    #[inline(never)]
    pub fn count_iterations(&mut self, list: Raw<'_>) {
        let list = reread(list);
        let steps = list.iter().flat_map(|list| list.root().items());
        let total = |name| {
            let compactions = steps.clone().filter(|step| step.get("type").is("compaction"));
            compactions.filter_map(|it| natural(it.get(name).raw())).fold(0, u64::saturating_add)
        };
        let names = [
            "input_tokens",
            "output_tokens",
            "cache_read_input_tokens",
            "cache_creation_input_tokens",
        ];
        let compaction = names.map(total);
        self.has_changed |= mem::replace(&mut self.compaction, compaction) != compaction;
        self.zero_erases = true;
    }

    fn write(&self, usage: &mut Usage) {
        let has_counts = |it: &&Counts| {
            it.values[Counter::Input as usize].or(it.values[Counter::Output as usize]).is_some()
        };
        let source = self.sources.iter().find(has_counts).unwrap_or(&self.sources[0]);
        let [mut input, output, read, write, reasoning, tools, heard, spoken, total] =
            source.values;
        if source.accounting == Accounting::InputInTwo {
            input = sum([input, read]);
        }
        let [compacted, summary, reread, rewritten] = self.compaction.map(|n| (n > 0).then_some(n));
        let (read, write) = (sum([read, reread]), sum([write, rewritten]));
        // A bit for each count that may be apart.
        let reading = |apart: u8| {
            let add = |bit: u8, count: Option<u64>| count.filter(|_| apart & bit != 0);
            let input =
                sum([input, add(2, read), add(2, write), add(4, tools), add(8, heard), compacted]);
            (input, sum([output, add(1, reasoning), add(16, spoken), summary]))
        };
        let declared = reading(match source.accounting {
            Accounting::Inclusive | Accounting::InputInTwo => 0,
            Accounting::CacheApart => 2,
            Accounting::ReasoningApart => 1 | 4,
        });
        // A server that imitates another may count in its own way, which its total then shows. One
        // that imitates Anthropic may well give a total of only the two counts that it knows.
        let total = total.filter(|&total| total > 0);
        let adds_up = |&(input, output): &_| total == sum([input, output]);
        let is_doubtful =
            total.is_some() && !adds_up(&declared) && source.accounting != Accounting::CacheApart;
        let shown = is_doubtful.then(|| first_that(&reading, &adds_up)).flatten();
        (usage.total_input_tokens, usage.total_output_tokens) = shown.unwrap_or(declared);
        usage.total_tokens = total.or(sum([usage.total_input_tokens, usage.total_output_tokens]));
        (usage.input_tokens, usage.output_tokens, usage.reasoning_tokens) =
            (input, output, reasoning);
        (usage.cache_read_tokens, usage.cache_write_tokens) = (read, write);
    }
}

type Totals = (Option<u64>, Option<u64>);

/// Tries every way of counting.
#[cold]
fn first_that(reading: &dyn Fn(u8) -> Totals, adds_up: &dyn Fn(&Totals) -> bool) -> Option<Totals> {
    (0..32).map(reading).find(adds_up)
}

#[inline]
pub(crate) fn natural(value: Raw<'_>) -> Option<u64> {
    value.to_integer()?.try_into().ok()
}

#[inline(always)]
fn sum<const N: usize>(counts: [Option<u64>; N]) -> Option<u64> {
    let total = counts.iter().fold(0, |total: u64, count| total.saturating_add(count.unwrap_or(0)));
    counts.iter().any(Option::is_some).then_some(total)
}
