//! A source that is not whole.

use serde_json::json;
use wirefold::Dialect::{self, *};
use wirefold::{Encoder, ErrorClass, Stop};

use crate::{DONE, Run, call, calls, event, finish, text};

#[test]
fn an_error_a_cut_a_dropped_chunk_and_a_broken_call_each_end_in_an_error() {
    let (error, stop) = (event(json!({"error": {"message": "Boom"}})), finish("stop"));
    let faults: [&[&str]; 6] = [
        &[&error, &stop, DONE],
        &[],
        &[&stop, "data: {\"cho"],
        &["data: {oops}\n\n", &stop, DONE],
        &[&call(0, "f", "{\"a"), &stop, DONE],
        &[&finish("tool_calls"), DONE],
    ];
    for (&target, fault) in Dialect::ALL.iter().flat_map(|it| faults.map(|fault| (it, fault))) {
        let ran = Run::new(target).all(&[&text("Hi"), &fault.concat()]);
        assert!(ran.back.error.is_some() && ran.back.text() == "Hi", "{target} {fault:?}");
        for success in [
            "message_stop",
            "messageStop",
            "[DONE]",
            ".completed",
            "\"done\":true",
            "STOP",
            "COMPLETE",
        ] {
            assert!(!ran.text.contains(success), "{target} {fault:?}: {}", ran.text);
        }
        assert_eq!(ran.text.contains("event: response.failed"), target == OpenAiResponses);
    }
}

#[test]
fn a_broken_call_is_never_closed() {
    let ran = Run::new(Anthropic).all(&[&call(0, "f", "{\"a"), &finish("tool_calls"), DONE]);
    assert!(!ran.text.contains("content_block_stop"));
}

#[test]
fn trouble_after_the_end_marker_is_still_written() {
    for &target in Dialect::ALL {
        let ran = Run::new(target).all(&[&text("a"), &finish("stop"), DONE, &text("b")]);
        assert!(!ran.back.is_whole(), "{target}");
    }
}

#[test]
fn a_call_that_the_token_limit_cut_ends_as_length() {
    for &target in Dialect::ALL {
        let ran = Run::new(target).all(&[&call(0, "f", "{\"a"), &finish("length"), DONE]);
        assert_eq!(
            (&ran.back.error, ran.back.choices[0].stop),
            (&None, Some(Stop::Length)),
            "{target}"
        );
        assert_eq!(calls(&ran.back).is_empty(), matches!(target, Gemini | Ollama), "{target}");
        assert!(ran.reports("broken_calls"));
    }
}

#[test]
fn an_error_is_written_by_its_class() {
    let classes = [
        ("rate_limit_exceeded", ErrorClass::RateLimit, 429),
        ("engine_overloaded", ErrorClass::Overloaded, 529),
        ("context_length_exceeded", ErrorClass::ContextLength, 400),
        ("internal_error", ErrorClass::Server, 500),
    ];
    for (code, class, status) in classes {
        let error = event(json!({"error": {"message": "Boom", "code": code}}));
        let result = wirefold::collapse(error.as_bytes());
        assert_eq!(Encoder::new(Anthropic).encode_native(&result).status(), status);
        // The errors of Ollama and Cohere are only a message.
        for &target in Dialect::ALL.iter().filter(|it| !matches!(it, Ollama | Cohere)) {
            let encoded = wirefold::collapse(Encoder::new(target).encode(&result).bytes());
            for back in [Run::new(target).all(&[&text("a"), &error]).back, encoded] {
                let error = back.error.clone().unwrap();
                // Codex retries a server error, and not an overload.
                let is_masked = (target, class) == (OpenAiResponses, ErrorClass::Overloaded);
                let class = if is_masked { ErrorClass::Server } else { class };
                assert_eq!(
                    (error.class, error.message.ends_with("Boom")),
                    (Some(class), true),
                    "{target}"
                );
            }
        }
    }
    let overflow =
        event(json!({"error": {"message": "Boom", "type": "exceed_context_size_error"}}));
    assert!(Run::new(Anthropic).all(&[&overflow]).text.contains(r#""prompt is too long: Boom""#));
    assert_eq!(
        Run::new(OpenAiChat).all(&[&overflow]).events()[0]["error"]["code"],
        "context_length_exceeded"
    );
}
