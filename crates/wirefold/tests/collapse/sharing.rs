//! What it must not cost that the streams on a thread share their shapes.

use std::thread;

use allocation_counter::measure;
use serde_json::{Value, json};
use wirefold::internal::shared_bytes;
use wirefold::{Collapser, Dialect};

use crate::allocations::event;
use crate::support::{Case, cases, collapse, deltas, named, sse};

#[test]
fn a_shape_keeps_no_content_id_or_count() {
    for Case { path, bytes, dialect, .. } in cases() {
        let check = move || {
            let result = json!(collapse(named(dialect).harmony(false), [&bytes[..]]));
            let shared = String::from_utf8_lossy(&shared_bytes()).into_owned();
            for (key, value) in leaves("", &result) {
                let is_private = match value {
                    Value::Number(count) => key.ends_with("_tokens") && count.as_u64() > Some(9),
                    _ => [
                        "text",
                        "arguments",
                        "id",
                        "item_id",
                        "model",
                        "signature",
                        "data",
                        "transcript",
                    ]
                    .contains(&key),
                };
                // A value lies after a colon, and a word may also be part of a key.
                let is_kept =
                    [":", ": "].iter().any(|colon| shared.contains(&format!("{colon}{value}")));
                assert!(
                    !is_private || !is_kept || value == "",
                    "{key} {value} of {}",
                    path.display()
                );
            }
        };
        thread::spawn(check).join().unwrap();
    }
    for &dialect in Dialect::ALL {
        collapse(named(dialect), [&event(dialect, 1)[..]]);
    }
    let shared = String::from_utf8_lossy(&shared_bytes()).into_owned();
    assert!(
        shared.contains("candidatesTokenCount")
            && !shared.contains("10001")
            && !shared.contains("word")
    );
}

#[test]
fn what_other_streams_taught_changes_no_delta() {
    let all: Vec<_> = cases().collect();
    for Case { path, bytes, dialect, .. } in &all {
        let builders = [
            named(*dialect),
            Collapser::builder(),
            named(Dialect::OpenAiChat),
            named(*dialect).max_frame(150),
            named(*dialect).max_depth(3),
        ];
        for builder in builders {
            assert_eq!(
                deltas(builder, bytes),
                deltas(builder.shape_cache(false), bytes),
                "{}",
                path.display()
            );
        }
    }
}

#[test]
fn one_shape_serves_every_block_number() {
    let block = |n: u32| {
        sse([
            format!(
                r#"{{"type":"content_block_delta","index":{n},"delta":{{"type":"text_delta","text":"a"}}}}"#
            ),
            format!(r#"{{"type":"content_block_stop","index":{n}}}"#),
        ])
    };
    collapse(named(Dialect::Anthropic), [block(0).as_bytes()]);
    let learned = shared_bytes();
    let many: String = (0..100).map(block).collect();
    let result = collapse(named(Dialect::Anthropic), [many.as_bytes()]);
    assert_eq!((result.choices[0].blocks.len(), shared_bytes()), (100, learned));
}

#[test]
fn a_run_notices_a_change_in_an_ignored_value_that_had_been_steady() {
    let event = |object: &str, text: &str| {
        format!(r#"{{"object":{object},"choices":[{{"delta":{{"content":"{text}"}}}}]}}"#)
    };
    let steady = (0..8).map(|_| event(r#""chunk""#, "a"));
    let stream = sse(steady.chain([event(r#""other""#, "b"), event(r#""chunk"#, "c")]));
    let result = collapse(named(Dialect::OpenAiChat), [stream.as_bytes()]);
    assert_eq!((&*result.text(), result.integrity.dropped_chunks), ("aaaaaaaab", 1));
}

#[test]
fn a_thread_holds_at_most_two_mebibytes() {
    let stream = |n: usize| {
        let keys: String = (0..n % 40).map(|key| format!(r#""k{n}_{key}":{key},"#)).collect();
        sse([format!(r#"{{"k{n}":1,{keys}"choices":[{{"delta":{{"content":"a"}}}}]}}"#)])
    };
    let mut held = 0;
    for n in 0..8000 {
        held +=
            measure(|| _ = collapse(Collapser::builder(), [stream(n).as_bytes()])).bytes_current;
        assert!(held <= 2 << 20, "{held} bytes after {n} streams");
    }
    assert!(held > 0);
}

#[test]
fn with_the_cache_off_nothing_is_shared() {
    for &dialect in Dialect::ALL {
        collapse(named(dialect).shape_cache(false), [&event(dialect, 1)[..]]);
    }
    assert!(shared_bytes().is_empty());
}

#[test]
fn a_collapser_moves_between_threads() {
    for &dialect in Dialect::ALL {
        let events: Vec<_> = (0..40).map(|n| event(dialect, n)).collect();
        let mut collapser = named(dialect).build();
        for some in events.chunks(10) {
            thread::scope(|scope| _ = scope.spawn(|| collapser.push(&some.concat())));
        }
        assert_eq!(collapser.finish(), collapse(named(dialect), events.iter().map(Vec::as_slice)));
    }
}

fn leaves<'a>(key: &'a str, value: &'a Value) -> Vec<(&'a str, &'a Value)> {
    match value {
        Value::Object(members) => members.iter().flat_map(|(key, it)| leaves(key, it)).collect(),
        Value::Array(items) => items.iter().flat_map(|it| leaves(key, it)).collect(),
        _ => vec![(key, value)],
    }
}

#[test]
fn usage_that_changes_with_each_token_gives_the_same_deltas() {
    let usages = [
        r#"{"prompt_tokens":7,"completion_tokens":#,"total_tokens":1#}"#,
        r#"{"completion_tokens":#,"completion_tokens":3}"#,
        r#"{"completion_tokens":%,"details":[#],"prompt_tokens_details":{"cached_tokens":%}}"#,
        r#"{"completion_tokens":%,"details":[#],"b":"x%"}"#,
        r#"{"a":#,"b":#,"c":#,"completion_tokens":#}"#,
    ];
    for usage in usages {
        let event = |n: usize| {
            let usage =
                usage.replace('#', &(n * 3).to_string()).replace('%', &(n / 3 % 3).to_string());
            format!(r#"{{"choices":[{{"delta":{{"content":"{n}"}}}}],"usage":{usage}}}"#)
        };
        let stream = sse((0..40).map(event));
        for builder in [Collapser::builder(), Collapser::builder().max_result(190)] {
            let stream = stream.as_bytes();
            assert_eq!(
                deltas(builder, stream),
                deltas(builder.shape_cache(false), stream),
                "{usage}"
            );
        }
    }
}
