//! What goes out in the push that brought it, and what waits.

use serde_json::json;
use wirefold::Dialect::{self, *};
use wirefold::{Collapser, Stop, Transcoder};

use crate::{DONE, Run, call, calls, event, finish, text};

#[test]
fn a_token_goes_out_in_the_push_that_brought_it() {
    for &target in Dialect::ALL {
        let mut run = Run::new(target);
        let thought = event(json!({"id": "r1", "choices": [{"delta": {"reasoning": "Hm"}}]}));
        assert_eq!(run.push(&thought).reasoning(), "Hm", "{target}");
        assert_eq!(run.push(&text("Hi")).text(), "Hi", "{target}");
        assert_eq!(run.push(&text(" you")).text(), "Hi you", "{target}");
        let first = calls(&run.push(&call(0, "f", "{\"a\":")));
        let is_whole = matches!(target, Gemini | Ollama);
        assert_eq!(first, if is_whole { &[][..] } else { &["f {\"a\":"] }, "{target}");
        assert_eq!(calls(&run.push(&call(0, "", "1}"))), ["f {\"a\":1}"], "{target}");
    }
}

#[test]
fn a_second_call_waits_only_where_it_must_and_only_for_the_first_ones_json() {
    for target in
        [Anthropic, BedrockConverse, Cohere, OpenAiResponses, OpenAiChat, GeminiInteractions]
    {
        let mut run = Run::new(target);
        run.push(&call(0, "f", "{\"a\":"));
        let open = if matches!(target, OpenAiChat | GeminiInteractions) { 2 } else { 1 };
        assert_eq!(calls(&run.push(&call(1, "g", "{\"b\":"))).len(), open, "{target}");
        assert_eq!(calls(&run.push(&call(0, "", "1}"))), ["f {\"a\":1}", "g {\"b\":"], "{target}");
    }
}

#[test]
fn a_call_waits_for_its_name_and_for_real_arguments() {
    let mut run = Run::new(Anthropic);
    assert!(calls(&run.push(&call(0, "f", "{}"))).is_empty());
    assert_eq!(calls(&run.push(&call(0, "", "{\"a\":1}"))), ["f {\"a\":1}"]);
    assert_eq!(calls(&run.push(&call(1, "", "{\"b\""))).len(), 1);
    assert_eq!(calls(&run.push(&call(1, "g", "")))[1], "g {\"b\"");
}

#[test]
fn arguments_that_may_be_resent_wait_for_their_end() {
    let mut run = Run::new(Anthropic);
    run.push(&call(0, "f", "{\"a"));
    assert_eq!(calls(&run.push(&call(0, "", "{\"a\":1"))), ["f {\"a"]);
    let ran = run.all(&[&call(0, "", "{\"a\":12}"), &finish("tool_calls"), DONE]);
    assert_eq!((calls(&ran.back), ran.back.is_whole()), (vec!["f {\"a\":12}".to_owned()], true));
}

#[test]
fn harmony_flows_and_its_calls_wait_for_the_verdict() {
    let start = || {
        let mut run = Run::new(OpenAiChat);
        assert_eq!(run.push(&text("<|channel|>analysis<|message|>Hm<|e")).reasoning(), "Hm");
        let header =
            "nd|><|start|>assistant<|channel|>commentary to=functions.f<|message|>{\"a\":1}";
        assert!(calls(&run.push(&text(header))).is_empty());
        run
    };
    let ran = start().all(&[&finish("stop"), DONE]);
    assert_eq!((calls(&ran.back), &*ran.back.text()), (vec!["f {\"a\":1}".to_owned()], ""));
    assert_eq!(ran.back.choices[0].stop, Some(Stop::ToolCalls));

    let ran = start().all(&[&text(" oops"), &finish("stop"), DONE]);
    assert!(ran.back.is_whole() && calls(&ran.back).is_empty() && ran.reports("harmony_unparsed"));
    assert!(ran.back.text().ends_with("to=functions.f<|message|>{\"a\":1} oops"));
}

#[test]
fn other_markup_flows_and_a_template_may_open_reasoning() {
    let transcoder = || Collapser::builder().markup(true).build_transcoder(Anthropic);
    let mut run = Run::of(Anthropic, transcoder());
    assert_eq!(run.push(&text("<think>Hm")).reasoning(), "Hm");
    assert_eq!(run.push(&text("</think>Sure.<tool_")).text(), "Sure.");
    assert!(calls(&run.push(&text("call>{\"name\":\"f\"}</tool_call>"))).is_empty());
    assert_eq!(calls(&run.push(&(finish("stop") + DONE))), ["f {}"]);

    let mut run = Run::of(Anthropic, transcoder());
    assert_eq!(run.push(&text("Hm")).text(), "Hm");
    assert!(run.all(&[&text("</think>Yes"), &finish("stop")]).back.error.is_some());

    let mut run = Run::of(Anthropic, transcoder().with_open_reasoning(true));
    assert_eq!(run.push(&text("Hm")).reasoning(), "Hm");
    assert_eq!(run.push(&text("</think>Yes")).text(), "Yes");
}

#[test]
fn the_ending_waits_for_the_end_marker_and_is_written_once() {
    let usage =
        event(json!({"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}));
    for &target in Dialect::ALL {
        let mut run = Run::new(target);
        for frame in [&text("a"), &finish("stop"), &text("b"), &finish("length"), &usage] {
            assert_eq!(run.push(frame).choices[0].stop, None, "{target}");
        }
        let ended = run.push(DONE);
        assert!(ended.is_whole(), "{target}");
        assert_eq!(ended.choices[0].stop, Some(Stop::Length), "{target}");
        assert_eq!(ended.usage.as_ref().unwrap().total_tokens, Some(11), "{target}");
        let len = String::from_utf8_lossy(&run.out).len();
        assert_eq!(run.all(&[]).text.len(), len, "{target}");
    }
    let mut run = Run::of(Anthropic, Transcoder::new(Anthropic).with_ending_at_finish(true));
    assert!(!run.push(&(text("a") + DONE)).is_whole());
    assert!(run.all(&[]).back.is_whole());
}

#[test]
fn a_late_revision_is_an_error() {
    let revise = |item, subject: &str, key: &str, last: &str| {
        Run::new(Anthropic).all(&[
            &event(json!({"type": "response.output_item.added", "item": item})),
            &event(json!({"type": format!("response.{subject}.delta"), "delta": "{\"a\":"})),
            &event(json!({"type": format!("response.{subject}.done"), key: last})),
            &event(json!({"type": "response.completed", "response": {"status": "completed"}})),
        ])
    };
    let ran = revise(json!({"type": "message"}), "output_text", "text", "No");
    assert!(ran.done.result.is_whole() && ran.back.error.is_some());

    let call = || json!({"type": "function_call", "call_id": "c", "name": "f"});
    let ran = revise(call(), "function_call_arguments", "arguments", "{\"b\":1}");
    assert!(ran.done.result.is_whole() && ran.back.error.is_some());
    let ran = revise(call(), "function_call_arguments", "arguments", "{\"a\":1}");
    assert_eq!((calls(&ran.back), ran.back.is_whole()), (vec!["f {\"a\":1}".to_owned()], true));
}

#[test]
fn a_text_event_allocates_nothing() {
    for &source in &[OpenAiChat, Anthropic] {
        for &target in Dialect::ALL {
            let mut first = Run::new(source);
            first.push(&text("a"));
            let start = std::mem::take(&mut first.out);
            first.transcoder.push(text("é\n").as_bytes(), &mut first.out);

            let (mut transcoder, mut out) = (Transcoder::new(target), Vec::with_capacity(1 << 20));
            transcoder.push(&start, &mut out);
            (0..700).for_each(|_| transcoder.push(&first.out, &mut out));
            let counted = allocation_counter::measure(|| {
                (0..200).for_each(|_| transcoder.push(&first.out, &mut out))
            });
            // The text that is kept may double its room once.
            assert!(counted.count_total <= 1, "{source} to {target}");
        }
    }
}

#[test]
fn a_possible_token_goes_out_when_the_stream_is_cut() {
    assert_eq!(Run::new(Anthropic).all(&[&text("a"), &text("<|")]).back.text(), "a<|");
}
