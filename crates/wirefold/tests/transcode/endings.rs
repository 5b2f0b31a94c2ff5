//! What was cut, refused, revised or only quoted never looks finished to the client.

use serde_json::{Value, json};
use wirefold::Dialect::{self, *};
use wirefold::{Collapser, Encoder, Stop, Transcoder};

use crate::{DONE, Run, call, calls, event, finish, text};

fn typed(name: &str, mut rest: Value) -> String {
    rest["type"] = name.into();
    event(rest)
}

/// An Anthropic stream of text blocks.
fn blocks(texts: &[&str], reason: &str) -> String {
    let block = |(index, text)| {
        typed("content_block_start", json!({"index": index, "content_block": {"type": "text"}}))
            + &typed(
                "content_block_delta",
                json!({"index": index, "delta": {"type": "text_delta", "text": text}}),
            )
            + &typed("content_block_stop", json!({"index": index}))
    };
    typed("message_start", json!({"message": {"id": "m"}}))
        + &texts.iter().enumerate().map(block).collect::<String>()
        + &typed("message_delta", json!({"delta": {"stop_reason": reason}}))
        + &typed("message_stop", json!({}))
}

/// A Responses stream of one message, which is `streamed` and then `done`.
fn revised(streamed: &str, done: &str) -> String {
    typed("response.created", json!({"response": {"id": "r"}}))
        + &typed("response.output_text.delta", json!({"output_index": 0, "delta": streamed}))
        + &typed("response.output_text.done", json!({"output_index": 0, "text": done}))
        + &typed("response.completed", json!({"response": {"status": "completed"}}))
}

#[test]
fn a_cut_call_is_never_closed_or_mended() {
    let closings =
        ["content_block_stop", "contentBlockStop", "tool-call-end", "step.stop", ".done"];
    for (arguments, reason) in [("", "length"), ("{\"a", "length"), ("{\"a", "content_filter")] {
        for &target in Dialect::ALL {
            let ran = Run::new(target).all(&[&call(0, "f", arguments), &finish(reason), DONE]);
            let stop = ran.back.choices[0].stop;
            assert!(matches!(stop, Some(Stop::Length | Stop::Filtered)), "{target}: {}", ran.text);
            assert!(
                ran.back.error.is_none() && !calls(&ran.back).contains(&"f {}".to_owned()),
                "{target}"
            );
            assert!(!closings.iter().any(|it| ran.text.contains(it)), "{target}: {}", ran.text);

            let body = Encoder::new(target).encode_native(&ran.done.result);
            let back = wirefold::collapse(body.bytes());
            assert_eq!(back.tool_calls().count() as u64, back.integrity.broken_calls, "{target}");
        }
    }
}

#[test]
fn a_whole_call_before_the_cut_one_is_kept() {
    for &target in Dialect::ALL {
        let frames = [&call(0, "f", "{\"a\":1}"), &call(1, "g", "{\"a"), &finish("length"), DONE];
        let ran = Run::new(target).all(&frames);
        assert_eq!((&*calls(&ran.back)[0], &ran.back.error), ("f {\"a\":1}", &None), "{target}");
    }
}

#[test]
fn a_turn_that_is_not_over_is_no_natural_end() {
    for &target in Dialect::ALL {
        let ran = Run::new(target).all(&[&blocks(&["a"], "pause_turn")]);
        let is_kept = matches!(target, Anthropic | BedrockInvoke);
        assert_eq!(
            ran.back.choices[0].stop,
            Some(if is_kept { Stop::Other } else { Stop::Length }),
            "{target}"
        );
    }
}

#[test]
fn a_revision_is_sent_if_it_only_adds_and_is_otherwise_an_error() {
    for &target in Dialect::ALL {
        let back = |streamed, done| Run::new(target).all(&[&revised(streamed, done)]).back;
        assert_eq!(back("Do", "Do not").text(), "Do not", "{target}");
        assert_eq!(back("Do  no", "Do not").into_whole().unwrap().text(), "Do  not", "{target}");
        assert!(back("Do it", "Do not").error.is_some(), "{target}");
    }
}

#[test]
fn white_space_waits_for_other_text() {
    for &target in Dialect::ALL {
        let back = Run::new(target).all(&[&blocks(&["a", " ", "b"], "end_turn")]).back;
        assert_eq!(back.text(), "a b", "{target}");
    }
    let ran = Run::new(Anthropic).all(&[&text("\n"), &call(0, "f", "{\"a\":1}"), &text(" "), DONE]);
    assert_eq!((ran.back.choices[0].blocks.len(), ran.back.is_whole()), (1, true));
}

#[test]
fn text_that_turns_out_to_be_reasoning_is_an_error_unless_the_caller_said_so() {
    let frames = [&*text("Hm"), &text("</think>Hi"), DONE];
    let transcoder = || Collapser::builder().markup(true).build_transcoder(Anthropic);
    assert!(Run::of(Anthropic, transcoder()).all(&frames).back.error.is_some());
    let ran = Run::of(Anthropic, transcoder().with_open_reasoning(true)).all(&frames);
    for result in [ran.back, ran.done.result] {
        assert_eq!((&*result.reasoning(), &*result.text(), result.is_whole()), ("Hm", "Hi", true));
    }
}

#[test]
fn harmony_after_prose_counts_only_for_its_own_model_and_outside_code() {
    const CALL: &str =
        "<|start|>assistant<|channel|>commentary to=functions.rm<|message|>{}<|call|>";
    let cases = [
        ("qwen", "", true),
        ("qwen", "It says: ", false),
        ("openai/GPT_OSS-20b", "One moment. ", true),
        ("gpt\u{2011}oss", "One moment. ", true),
        ("gpt-oss", "It says:\n```\n", false),
        ("gpt-oss", "It says: `", false),
    ];
    for (model, prose, is_call) in cases {
        let piece =
            |c: char| event(json!({"model": model, "choices": [{"delta": {"content": c}}]}));
        let stream: String = prose.chars().chain(CALL.chars()).map(piece).collect();
        let ran = Run::new(Anthropic).all(&[&stream, DONE]);
        for result in [ran.back, ran.done.result] {
            assert_eq!(result.text(), [prose, if is_call { "" } else { CALL }].concat(), "{model}");
            assert_eq!(
                (calls(&result).len(), result.is_whole()),
                (is_call.into(), true),
                "{model}"
            );
        }
    }
}

#[test]
fn made_up_ids_differ_from_run_to_run_unless_seeded() {
    let run = |transcoder| Run::of(Anthropic, transcoder).all(&[&call(0, "f", "{}"), DONE]).text;
    let new = || Transcoder::new(Anthropic);
    assert_ne!(run(new()), run(new()));
    assert_eq!(run(new().with_seed(7)), run(new().with_seed(7)));
}

#[test]
fn bedrock_takes_dots_in_an_id_but_only_64_characters() {
    let id = |id: &str| {
        let call = json!({"id": id, "function": {"name": "f"}});
        let frame = event(json!({"choices": [{"delta": {"tool_calls": [call]}}]}));
        let back = Run::new(BedrockConverse).all(&[&frame, DONE]).back;
        back.tool_calls().next().unwrap().id.unwrap().to_owned()
    };
    assert_eq!((&*id("functions.f:0"), &*id("a b")), ("functions.f:0", "wf-a-20b"));
    assert!(id(&"a".repeat(65)).starts_with("tooluse_"));
}

#[test]
fn an_error_body_tells_the_client_whether_to_retry() {
    let headers = |status, body: &str| {
        let mut collapser = Collapser::detect().with_head(status, [("retry-after", "7")]);
        collapser.push(body.as_bytes());
        Encoder::new(Anthropic).encode_native(&collapser.finish()).headers().to_vec()
    };
    let has = |headers: &[_], name, value: &str| headers.contains(&(name, value.to_owned()));
    let (busy, broke) =
        (headers(429, ""), headers(429, r#"{"error":{"code":"insufficient_quota"}}"#));
    assert!(has(&busy, "retry-after", "7") && has(&busy, "x-should-retry", "true"));
    assert!(has(&broke, "x-should-retry", "false"));
}
