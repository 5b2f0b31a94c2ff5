//! Responses that were not streamed.

use std::fs;

use wirefold::{Collapser, Dialect, Json, Outcome};

use crate::support::{Case, cases, collapse, collapse_every_way, named};

#[test]
fn a_body_collapses_to_the_same_result_as_its_stream() {
    let mut dialects = Vec::new();
    for Case { path, bytes, dialect, .. } in cases() {
        let Ok(pretty) = fs::read_to_string(path.with_extension("body.json")) else { continue };
        let streamed = collapse(named(dialect), [&bytes[..]]);
        for body in [Json::new(&pretty).into(), pretty.replace('\n', "\r\n"), pretty] {
            assert_eq!(
                collapse(named(dialect), body.as_bytes().chunks(3)),
                streamed,
                "{}",
                path.display()
            );
            // Bedrock adds nothing to a model's own body, so that shows only its family.
            let detected = collapse(Collapser::builder(), [body.as_bytes()]);
            assert!(
                detected == streamed || dialect == Dialect::BedrockInvoke && detected.is_whole()
            );
        }
        dialects.push(dialect);
    }
    assert!(Dialect::ALL.iter().all(|dialect| dialects.contains(dialect)));
}

#[test]
fn an_error_body_is_an_error_in_every_dialect() {
    let bodies = [
        (r#"{"error":{"message":"No","type":"quota","code":429}}"#, Some("quota")),
        (
            "{\n  \"error\": {\n    \"code\": 400, \"message\": \"No\", \"status\": \"BAD\"\n  }\n}\n",
            Some("BAD"),
        ),
        (
            r#"{"type":"error","error":{"type":"overloaded_error","message":"No"}}"#,
            Some("overloaded_error"),
        ),
        (r#"{"object":"error","message":"No","code":404}"#, Some("404")),
        (r#"{"error":"No"}"#, None),
        (r#"{"message":"No"}"#, None),
        (r#"{"detail":"No"}"#, None),
    ];
    for dialect in Dialect::ALL.iter().copied().map(Some).chain([None]) {
        for (body, kind) in bodies {
            let result = collapse_every_way(Collapser::builder().dialect(dialect), body);
            let error = result.error.as_ref().unwrap();
            assert_eq!((error.message.as_str(), error.kind.as_deref()), ("No", kind), "{body}");
            assert_eq!((result.dialect, result.choices.len()), (dialect, 0), "{body}");
        }
    }
}

#[test]
fn what_is_no_response_is_never_complete() {
    let inputs = [
        "",
        "\n",
        "<html>502</html>",
        "{}",
        "[]",
        "null",
        r#"{"model":"m","messages":[{"role":"user"}]}"#,
    ];
    for dialect in Dialect::ALL.iter().copied().map(Some).chain([None]) {
        for input in inputs {
            let result = collapse_every_way(Collapser::builder().dialect(dialect), input);
            let is_foreign = dialect.is_none() && input.starts_with(['{', '[']);
            let outcome = if is_foreign { Outcome::Unrecognised } else { Outcome::Truncated };
            assert_eq!((result.dialect, result.outcome()), (dialect, outcome), "{input}");
        }
    }
}

#[test]
fn a_body_whose_choices_hold_no_message_is_not_whole() {
    let body =
        r#"{"choices":[{"index":0,"blocks":[{"type":"text","text":"a"}],"finish_reason":"stop"}]}"#;
    assert_eq!(collapse_every_way(Collapser::builder(), body).integrity.dropped_chunks, 1);
}

#[test]
fn an_embedding_is_in_no_dialect_and_still_gives_its_usage() {
    let vector = vec!["0.5"; 40_000].join(",");
    let body = format!(
        r#"{{"data":[{{"embedding":[{vector}]}}],"usage":{{"prompt_tokens":3,"total_tokens":3}}}}"#
    );
    for metadata_only in [false, true] {
        let builder = wirefold::Collapser::builder().metadata_only(metadata_only);
        let result = crate::support::collapse(builder, body.as_bytes().chunks(1000));
        assert_eq!((result.dialect, result.is_whole()), (None, false));
        assert_eq!(result.usage.as_ref().and_then(|usage| usage.total_input_tokens), Some(3));
    }
}

#[test]
fn a_failed_status_makes_an_error_of_any_body() {
    let date = ("Date", "Fri, 25 Dec 2026 10:00:00 GMT");
    let heads = [
        ([("retry-after-ms", "1.5"), ("Retry-After", "9")], 2),
        ([("Retry-After", "Fri, 25 Dec 2026 10:01:00 GMT"), date], 60_000),
    ];
    for (headers, wait) in heads {
        for body in ["", "<html>Down</html>", "{\"cut", "\0\0\0\u{1}"] {
            let mut collapser = wirefold::Collapser::detect().with_head(502, headers);
            collapser.push(body.as_bytes());
            let result = collapser.finish();
            let error = result.error.as_ref().unwrap();
            assert_eq!(
                (error.status, error.retry_after_ms, error.is_retryable()),
                (Some(502), Some(wait), true)
            );
            assert_eq!(result.integrity, wirefold::Integrity::default(), "{body}");
        }
    }
}
