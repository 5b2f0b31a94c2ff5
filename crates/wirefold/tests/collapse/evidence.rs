//! Where damage leaves evidence, the answer is the same or the result is not whole.

use wirefold::{Collapsed, Collapser, Delta, Dialect, Field};

use crate::by_turns::watch;
use crate::damaged::{Damaged, damaged};
use crate::support::{collapse, deltas, named};

/// The calls are sorted, since one that only the final output supplies comes last.
fn answer(result: &Collapsed) -> (String, Vec<String>) {
    let mut calls: Vec<_> = result.tool_calls().map(|call| format!("{call:?}")).collect();
    if result.dialect == Some(Dialect::OpenAiResponses) {
        calls.sort();
    }
    (result.text().into_owned(), calls)
}

#[test]
fn damage_that_shows_never_leaves_another_answer_whole() {
    for &dialect in Dialect::ALL {
        let mut caught = 0;
        for seed in 0..SEEDS {
            let Damaged { dialect, intact, frames, damage, has_evidence } = damaged(dialect, seed);
            let sent = collapse(named(dialect), [&intact[..]]);
            let arrived = collapse(named(dialect), frames.iter().map(Vec::as_slice));
            let place = format!("{dialect}, seed {seed}, {damage}");
            assert!(sent.is_whole(), "{place}");
            if has_evidence && answer(&arrived) != answer(&sent) {
                assert!(
                    !arrived.is_whole(),
                    "{place}: {:?} for {:?}",
                    answer(&arrived),
                    answer(&sent)
                );
                caught += 1;
            }
        }
        assert!(caught > SEEDS / 10, "{dialect}: only {caught}");
    }
}

const SEEDS: u64 = 600;

#[test]
fn the_cache_sees_the_same_damage_and_the_deltas_fold_into_the_result() {
    for (&dialect, seed) in Dialect::ALL.iter().flat_map(|it| (0..100).map(move |seed| (it, seed)))
    {
        let Damaged { frames, damage, .. } = damaged(dialect, seed);
        let chunks: Vec<_> = frames.iter().map(Vec::as_slice).collect();
        let seen = |cache| watch(named(dialect).shape_cache(cache), &chunks, seed as u8);
        assert!(seen(true) == seen(false), "{dialect}, seed {seed}, {damage}");
        deltas(named(dialect), &frames.concat());
    }
}

#[test]
fn a_listener_never_gets_responses_text_that_lacks_its_middle() {
    for seed in 0..SEEDS {
        let Damaged { dialect, intact, frames, damage, .. } =
            damaged(Dialect::OpenAiResponses, seed);
        let sent = serde_json::json!(collapse(named(dialect), [&intact[..]]).choices[0].blocks);
        let sent = sent
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["text"].as_str().or(it["arguments"].as_str()));
        let (mut collapser, mut heard) = (Collapser::new(dialect), vec![String::new(); 20]);
        collapser.push_with(&frames.concat(), |delta| {
            if let Delta::Append {
                block,
                field: Field::Text | Field::Reasoning | Field::Arguments,
                text,
                ..
            } = delta
            {
                heard[block].push_str(text);
            }
        });
        for text in heard {
            let is_a_start = sent.clone().flatten().any(|all| all.starts_with(&text));
            assert!(is_a_start, "seed {seed}, {damage}: {text}");
        }
    }
}
