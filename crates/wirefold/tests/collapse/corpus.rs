//! Every stream in the corpus, every way.

use std::{env, fs};

use serde_json::{Value, json};
use wirefold::{Collapsed, Collapser, Content, Delta, Dialect, Outcome};

use crate::support::{Case, cases, collapse, collapse_every_way, deltas, describe, named};

#[test]
fn each_gives_its_expected_result_at_every_cut_with_the_cache_on_and_off() {
    for Case { path, bytes, dialect, expected } in cases() {
        println!("{}", path.display());
        let actual = summary(&collapse_every_way(named(dialect), bytes));
        for (key, value) in expected.as_object().unwrap() {
            if !matches!(key.as_str(), "why" | "oracle") {
                assert_eq!(&actual[key], value, "{key} of {}", path.display());
            }
        }
    }
}

/// Most cases are too short for the cache to learn much from.
#[test]
fn a_cache_that_has_seen_a_stream_before_changes_no_delta() {
    for Case { path, bytes, dialect, .. } in cases() {
        let (again, builder) = (bytes.repeat(5), named(dialect));
        assert_eq!(
            deltas(builder, &again),
            deltas(builder.shape_cache(false), &again),
            "{}",
            path.display()
        );
    }
}

#[test]
fn detection_gives_the_same_result() {
    for Case { path, bytes, dialect, .. } in cases() {
        let detected = collapse(Collapser::builder(), bytes.chunks(1));
        assert_eq!(detected, collapse(named(dialect), [&bytes[..]]), "{}", path.display());
    }
}

#[test]
fn full_results_and_live_deltas_are_as_recorded() {
    let mut dialects = Vec::new();
    for Case { path, bytes, dialect, .. } in
        cases().filter(|case| case.path.starts_with(testkit::corpus("cases")))
    {
        let actual = json!({"result": collapse(named(dialect), [&bytes[..]]), "deltas": deltas(named(dialect), &bytes)});
        let file = path.with_extension("full.json");
        if env::var_os("UPDATE_CORPUS").is_some() {
            fs::write(&file, format!("{actual:#}\n")).unwrap();
        }
        assert_eq!(
            actual,
            serde_json::from_slice::<Value>(&fs::read(&file).unwrap()).unwrap(),
            "{}",
            file.display()
        );
        dialects.push(dialect);
    }
    assert!(Dialect::ALL.iter().all(|dialect| dialects.contains(dialect)));
}

#[test]
fn a_decoder_shows_the_deltas_that_fold_into_the_result() {
    for Case { path, bytes, dialect, .. } in cases() {
        let (mut decoder, mut shown) = (named(dialect).build_decoder(), Vec::new());
        let mut on_delta = |delta: Delta<'_>| shown.push(describe(delta));
        bytes.chunks(7).for_each(|chunk| decoder.push(chunk, &mut on_delta));
        decoder.finish(&mut on_delta);
        assert_eq!(shown, deltas(named(dialect).shape_cache(false), &bytes), "{}", path.display());
    }
}

#[test]
fn metadata_only_keeps_everything_but_the_content() {
    for Case { path, bytes, dialect, .. } in cases() {
        let facts = |result: &Collapsed| {
            let calls: Vec<_> = result.tool_calls().map(|call| (call.id, call.name)).collect();
            let endings: Vec<_> =
                result.choices.iter().map(|choice| (&choice.finish_reason, choice.stop)).collect();
            json!([
                result.id,
                result.model,
                result.usage,
                result.error,
                result.integrity,
                calls,
                endings
            ])
        };
        let lean = collapse(named(dialect).metadata_only(true), [&bytes[..]]);
        assert_eq!(
            facts(&lean),
            facts(&collapse(named(dialect).harmony(false), [&bytes[..]])),
            "{}",
            path.display()
        );
        let mut blocks = lean.choices.iter().flat_map(|choice| &choice.blocks);
        assert!(
            blocks.all(|block| block.as_tool_call().is_some_and(|call| call.arguments.is_empty()))
        );
    }
}

#[test]
fn results_survive_json() {
    for Case { bytes, dialect, .. } in cases() {
        let result = collapse(named(dialect), [&bytes[..]]);
        let json = serde_json::to_string(&result).unwrap();
        assert!(!json.contains('\n'));
        assert_eq!(serde_json::from_str::<Collapsed>(&json).unwrap(), result);
    }
}

#[test]
fn results_of_earlier_releases_open_whole() {
    for path in testkit::files_under(&testkit::corpus("results")) {
        for line in fs::read_to_string(path).unwrap().lines() {
            let result: Collapsed = serde_json::from_str(line).unwrap();
            assert_eq!(json!(result), serde_json::from_str::<Value>(line).unwrap());
        }
    }
}

/// A result in the terms of `corpus/quirks/README.md`.
fn summary(result: &Collapsed) -> Value {
    let choice = result.choice(0).cloned().unwrap_or_default();
    let calls = result.tool_calls().map(|call| {
        json!({"id": call.id, "name": call.name, "arguments": serde_json::from_str::<Value>(call.arguments).ok()})
    });
    let audio = choice.blocks.iter().find_map(|block| match &block.content {
        Content::Audio { data, .. } => Some(data),
        _ => None,
    });
    json!({
        "dialect": result.dialect,
        "text": result.text(),
        "reasoning": result.reasoning(),
        "tool_calls": calls.collect::<Vec<_>>(),
        "signatures": choice.blocks.iter().flat_map(|block| &block.signature).collect::<Vec<_>>(),
        "audio_base64": audio,
        "finish_reason": choice.finish_reason,
        "usage": result.usage.as_ref().map(|u| json!({"input_tokens": u.input_tokens, "output_tokens": u.output_tokens})),
        "error": result.outcome() == Outcome::Error,
        "truncated": result.outcome() == Outcome::Truncated,
        "dropped_chunks": result.integrity.dropped_chunks,
        "harmony_unparsed": result.integrity.harmony_unparsed,
    })
}
