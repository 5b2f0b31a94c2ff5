//! Every stream in the corpus, every way.

use std::{env, fs};

use serde_json::{Value, json};
use wirefold::{Collapsed, Collapser, Content, Delta, Dialect, Outcome, Tools};

use crate::support::{Case, cases, collapse, collapse_every_way, deltas, describe, named};

#[test]
fn each_gives_its_expected_result_at_every_cut_with_the_cache_on_and_off() {
    for Case { path, bytes, dialect, expected } in cases() {
        println!("{}", path.display());
        let builder = named(dialect).markup(expected["flags"].to_string().contains("--markup"));
        let result = collapse_every_way(builder, &bytes);
        let result = match expected.get("tools") {
            Some(tools) => {
                let mut collapser =
                    builder.build().with_tools(Tools::from_json(tools.to_string()).unwrap());
                collapser.push(&bytes);
                collapser.finish()
            }
            None => result,
        };
        let (actual, full) = (summary(&result), json!(result));
        for (key, value) in expected.as_object().unwrap() {
            match key.as_str() {
                "why" | "oracle" | "flags" | "tools" => {}
                "has" => {
                    for (pointer, value) in value.as_object().unwrap() {
                        assert_eq!(
                            full.pointer(pointer).unwrap_or(&Value::Null),
                            value,
                            "{pointer}"
                        );
                    }
                }
                "keeps" => {
                    let mut texts = value.as_array().unwrap().iter().flat_map(Value::as_str);
                    assert!(texts.all(|text| full.to_string().contains(text)), "{full}");
                }
                "tool_calls" => {
                    let mut calls = value.clone();
                    for (call, real) in
                        calls.as_array_mut().unwrap().iter_mut().zip(result.tool_calls())
                    {
                        let raw = call.as_object_mut().unwrap().remove("raw_arguments");
                        assert!(raw.is_none_or(|raw| raw == real.arguments));
                    }
                    assert_eq!(actual[key], calls);
                }
                _ => assert_eq!(&actual[key], value, "{key}"),
            }
        }
    }
}

/// Most cases are too short for the cache to learn much from.
#[test]
fn a_cache_that_has_seen_a_stream_before_changes_no_delta() {
    for Case { path, bytes, dialect, .. } in cases() {
        let expected = deltas(named(dialect).shape_cache(false), &bytes);
        for _ in 0..3 {
            assert_eq!(deltas(named(dialect), &bytes), expected, "{}", path.display());
        }
    }
}

#[test]
fn detection_gives_the_same_result() {
    for Case { path, bytes, dialect, .. } in cases() {
        let (detected, expected) = (
            collapse(Collapser::builder(), bytes.chunks(1)),
            collapse(named(dialect), [&bytes[..]]),
        );
        // An error alone shows no dialect.
        if detected.error.is_some() && detected.dialect.is_none() && expected.choices.is_empty() {
            let facts = |it: &Collapsed| json!([it.error, it.usage, it.integrity]);
            assert_eq!(facts(&detected), facts(&expected), "{}", path.display());
        } else {
            assert_eq!(detected, expected, "{}", path.display());
        }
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
    // A decoder has not kept the arguments of a call that is withdrawn.
    let withdraws =
        |case: &Case| String::from_utf8_lossy(&case.bytes).contains(r#""incomplete":true"#);
    for Case { path, bytes, dialect, .. } in cases().filter(|case| !withdraws(case)) {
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
            let mut integrity = result.integrity.clone();
            (integrity.broken_calls, integrity.markup) = Default::default();
            json!([result.id, result.model, result.usage, result.error, integrity, calls, endings])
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
fn results_open_inside_flattened_and_tagged_types() {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(tag = "event")]
    enum Line {
        Flat {
            #[serde(flatten)]
            result: Collapsed,
        },
        Nested(Collapsed),
    }
    for Case { bytes, dialect, .. } in cases() {
        let result = collapse(named(dialect), [&bytes[..]]);
        for line in [Line::Flat { result: result.clone() }, Line::Nested(result)] {
            let json = serde_json::to_string(&line).unwrap();
            assert_eq!(json!(serde_json::from_str::<Line>(&json).unwrap()), json!(line));
        }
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
        "whole": result.is_whole(),
        "choices": result.choices.len(),
        "broken_calls": result.integrity.broken_calls,
        "markup": result.integrity.markup,
        "markup_unparsed": result.integrity.markup_unparsed,
        "harmony_unparsed": result.integrity.harmony_unparsed,
    })
}
