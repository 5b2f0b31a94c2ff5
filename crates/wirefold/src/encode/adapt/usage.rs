//! Writes token counts as a dialect names and counts them.

use stream_collapse::Usage;

use super::adapter::Adapter;
use crate::apply::Accounting;
use crate::apply::Counter::{CacheRead, CacheWrite, Input, Output, Reasoning};
use crate::encode::json::{Object, Text, is_json, member};
use crate::encode::layout::{Form, Path, UsageLayout};

pub(super) fn adapt(
    usage: Option<&Usage>,
    is_wanted: bool,
    has_ending: bool,
    adapter: &mut Adapter,
) -> Option<Object> {
    let layout = &adapter.layout.usage;
    let is_required = layout.is_required && is_wanted && !adapter.is_own;
    if layout.needs_ending && !has_ending && adapter.form == Form::Stream {
        if usage.is_some() {
            adapter.reports.no_place("usage", "usage in a stream that does not end");
        }
        return None;
    }
    let nothing = Usage::default();
    let usage = usage.or(is_required.then_some(&nothing))?;

    let raw = (adapter.is_kin && !usage.raw.is_empty()).then(|| Object::of(&usage.raw));
    // `bedrock-invoke` holds the usage of several families, and is written as only one of them.
    let is_in_layout = |raw: &Object| {
        let has_counts = usage.input_tokens.or(usage.output_tokens).is_some();
        [Input, Output].into_iter().any(|it| get(raw, layout.path(it)).is_some())
            || adapter.is_own && !has_counts
    };
    let is_readable =
        |json: &str| is_json(json) && (adapter.is_own || !has_numbered_enum(json, layout));
    let raw = raw.filter(|raw| is_in_layout(raw) && is_readable(&raw.text()));
    let is_kept = raw.is_some();
    if !is_kept && has_details(usage) {
        adapter.reports.lost("usage.raw", "only the token counts are translated");
    }

    let usage = &if is_kept { usage.clone() } else { within_totals(usage, adapter) };
    let (mut input, mut output) =
        if is_kept { (usage.input_tokens, usage.output_tokens) } else { recount(usage, layout) };
    let is_required = is_required || layout.needs_counts && !adapter.is_own;
    for (name, count) in [("input", &mut input), ("output", &mut output)] {
        if is_required && count.is_none() {
            adapter.reports.invented(format_args!("usage.{name}_tokens"), count.insert(0));
        }
    }
    let mut object = set(raw.unwrap_or_default(), layout.path(Input), input);
    object = set(object, layout.path(Output), output);
    if !is_kept {
        let (input, output) = totals(usage, layout);
        let total = sum([input, output]).or(is_required.then_some(0));
        if layout.total.is_empty() && usage.total_tokens.is_some_and(|it| Some(it) != total) {
            adapter.reports.no_place("usage.total_tokens", "a total that is not the sum");
        }
        object = set(object, layout.total, usage.total_tokens.or(total));
    } else if is_required && get(&object, layout.total).is_none() {
        object = set(object, layout.total, usage.total_tokens.or(Some(0)));
    }
    for (name, hint, path, mut count) in [
        ("cache_read", "cache", layout.path(CacheRead), usage.cache_read_tokens),
        ("cache_write", "cache", layout.path(CacheWrite), usage.cache_write_tokens),
        ("reasoning", "reasoning", layout.path(Reasoning), usage.reasoning_tokens),
    ] {
        if layout.needs_details && !(is_kept && adapter.is_own) && count.is_none() {
            adapter.reports.invented(format_args!("usage.{name}_tokens"), count.insert(0));
        }
        let Some(count) = count else { continue };
        // A reader adds what the iterations hold, so that must not be in the count as well.
        if is_kept && object.get("iterations").is_some() {
            continue;
        } else if path.is_empty() {
            adapter.reports.no_place(format_args!("usage.{name}_tokens"), "it");
        } else if !is_kept
            || layout.needs_details && !adapter.is_own
            || get(&object, path).is_some()
            || !has_alias(&object, hint, count)
        {
            object = set(object, path, Some(count));
        }
    }
    Some(object).filter(|object| object.members().next().is_some())
}

/// Some servers give a part that is larger than its total. Counted apart, it would add to the
/// total.
fn within_totals(usage: &Usage, adapter: &mut Adapter) -> Usage {
    let (mut usage, accounting) = (usage.clone(), adapter.layout.usage.names.accounting);
    let (input, output) = totals(&usage, &adapter.layout.usage);
    let has_total = if accounting == Accounting::CacheApart { input } else { output }.is_some();
    let (mut room, parts) = match accounting {
        Accounting::CacheApart => (
            usage.total_input_tokens,
            vec![
                ("cache_read", &mut usage.cache_read_tokens),
                ("cache_write", &mut usage.cache_write_tokens),
            ],
        ),
        Accounting::ReasoningApart => {
            (usage.total_output_tokens, vec![("reasoning", &mut usage.reasoning_tokens)])
        }
        Accounting::Inclusive | Accounting::InputInTwo => (None, Vec::new()),
    };
    if !has_total && parts.iter().any(|(_, part)| **part > Some(0)) {
        adapter.reports.changed("usage", "a part came without its total, and now stands for it");
    }
    for (name, part) in parts {
        let (Some(part), Some(room)) = (part, &mut room) else { continue };
        if *part > *room {
            adapter
                .reports
                .changed(format_args!("usage.{name}_tokens"), "lowered to fit the total");
            *part = *room;
        }
        *room -= *part;
    }
    usage
}

/// All input and all output. A result that someone wrote may give only the provider's own counts.
fn totals(usage: &Usage, layout: &UsageLayout) -> (Option<u64>, Option<u64>) {
    let (mut input, mut output) = (usage.input_tokens, usage.output_tokens);
    match layout.names.accounting {
        Accounting::CacheApart => input = input.and(sum([input, cached(usage)])),
        Accounting::ReasoningApart => output = output.and(sum([output, usage.reasoning_tokens])),
        Accounting::Inclusive | Accounting::InputInTwo => {}
    }
    (usage.total_input_tokens.or(input), usage.total_output_tokens.or(output))
}

/// The input and output counts that make the same totals in this dialect.
fn recount(usage: &Usage, layout: &UsageLayout) -> (Option<u64>, Option<u64>) {
    let (input, output) = totals(usage, layout);
    let less = |all: Option<u64>, part: Option<u64>| Some(all?.saturating_sub(part.unwrap_or(0)));
    match layout.names.accounting {
        Accounting::CacheApart => (less(input, cached(usage)), output),
        Accounting::ReasoningApart => (input, less(output, usage.reasoning_tokens)),
        Accounting::Inclusive | Accounting::InputInTwo => (input, output),
    }
}

fn cached(usage: &Usage) -> Option<u64> {
    sum([usage.cache_read_tokens, usage.cache_write_tokens])
}

fn sum(counts: [Option<u64>; 2]) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}

/// Whether the provider's object says anything that the counters do not.
fn has_details(usage: &Usage) -> bool {
    let counts = [
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_read_tokens,
        usage.cache_write_tokens,
        usage.reasoning_tokens,
        usage.total_tokens,
        sum([usage.total_input_tokens, usage.total_output_tokens]),
    ];
    let is_count = |json: &str| json.parse().is_ok_and(|count| counts.contains(&Some(count)));
    !leaves(&Object::of(&usage.raw)).iter().all(|(_, json)| is_count(json))
}

fn has_numbered_enum(json: &str, layout: &UsageLayout) -> bool {
    let is_number = |rest: &str| rest.trim_start().starts_with(char::is_numeric);
    layout.enums.iter().any(|name| json.split(&format!("\"{name}\":")).skip(1).any(is_number))
}

/// Whether a server that imitates the dialect gave this count under a name of its own.
fn has_alias(usage: &Object, hint: &str, count: u64) -> bool {
    leaves(usage).iter().any(|(name, json)| name.contains(hint) && json.parse() == Ok(count))
}

/// The members of a usage object, with those of its details in their place.
fn leaves(usage: &Object) -> Vec<(String, String)> {
    let owned = |(name, json): (&str, &str)| (name.to_owned(), json.to_owned());
    let spread = |member: (&str, &str)| match Object::parse(member.1) {
        Some(details) => details.members().map(owned).collect(),
        None => vec![owned(member)],
    };
    usage.members().flat_map(spread).collect()
}

fn get(object: &Object, path: Path) -> Option<String> {
    let (first, rest) = path.split_first()?;
    rest.iter().try_fold(object.get(first)?.to_owned(), |json, name| member(&json, name))
}

fn set(object: Object, path: Path, count: Option<u64>) -> Object {
    // A count may be written as `3.0`, which stays so.
    let old = get(&object, path).and_then(|old| old.trim_matches('"').parse::<f64>().ok());
    match (path, count) {
        ([], _) | (_, None) => object,
        (_, Some(count)) if old == Some(count as f64) => object,
        ([name], Some(count)) => object.with(*name, &Text(count.to_string())),
        ([name, rest @ ..], count) => {
            let details = object.get(name).and_then(Object::parse).unwrap_or_default();
            object.with(*name, &set(details, rest, count))
        }
    }
}
