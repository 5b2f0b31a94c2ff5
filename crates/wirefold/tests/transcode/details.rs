//! What clients depend on.

use serde_json::{Value, json};
use wirefold::Dialect::{self, *};
use wirefold::{Encoder, Transcoder};

use crate::{DONE, Run, call, calls, event, finish, text};

#[test]
fn every_call_has_an_id_of_its_own_and_arguments() {
    let shared = |index, name| {
        let call = json!({"index": index, "id": "c", "function": {"name": name}});
        event(json!({"choices": [{"delta": {"tool_calls": [call]}}]}))
    };
    for &target in Dialect::ALL {
        let ids = |seed| -> Vec<_> {
            let run = Run::of(target, Transcoder::new(target).with_seed(seed));
            let ran = run.all(&[&shared(0, "f"), &shared(1, "g"), &call(2, "h", ""), DONE]);
            assert_eq!(calls(&ran.back), ["f {}", "g {}", "h {}"], "{target}");
            ran.back.tool_calls().map(|call| call.id.unwrap().to_owned()).collect()
        };
        let (first, second) = (ids(1), ids(2));
        assert!(first[0] == "c" && first[1] != "c" && first[1] != first[2], "{target}");
        assert!(first[1] != second[1] && first[2] != second[2], "{target}");
    }
}

#[test]
fn a_foreign_finish_reason_is_never_written() {
    for &target in Dialect::ALL {
        let ran = Run::new(target).all(&[&text("a"), &finish("tired"), DONE]);
        assert_ne!(ran.back.choices[0].finish_reason.as_deref().unwrap(), "tired", "{target}");
        assert!(ran.back.is_whole() && ran.reports("finish_reason"), "{target}");
    }
}

#[test]
fn anthropic_counts_early_and_again_and_the_cache_once() {
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 90}});
    let usage = event(json!({"choices": [], "usage": usage}));
    let transcoder = || Transcoder::new(Anthropic).with_input_estimate(77).with_model("mine");
    let events = Run::of(Anthropic, transcoder()).all(&[&text("a"), &usage, DONE]).events();
    assert_eq!(events[0]["message"]["model"], "mine");
    assert_eq!(events[0]["message"]["usage"]["input_tokens"], 77);
    let last = json!({"input_tokens": 10, "output_tokens": 2, "cache_read_input_tokens": 90});
    assert_eq!(events[events.len() - 2]["usage"], last);

    let early = event(
        json!({"candidates": [{"content": {"parts": [{"text": "a"}]}}], "usageMetadata": {"promptTokenCount": 5}}),
    );
    let events = Run::of(Anthropic, transcoder()).all(&[&early]).events();
    assert_eq!(events[0]["message"]["usage"]["input_tokens"], 5);

    let run = Run::of(OpenAiChat, Transcoder::new(OpenAiChat).with_usage_chunk(false));
    assert_eq!(run.all(&[&text("a"), &usage, DONE]).back.usage, None);
}

#[test]
fn keep_alives_change_nothing() {
    for &target in Dialect::ALL {
        let mut run = Run::new(target);
        for frame in [&text("a"), &call(0, "f", "{\"a\""), &call(0, "", ":1}"), DONE] {
            let len = run.out.len();
            run.transcoder.keep_alive(&mut run.out);
            assert_eq!(run.out.len() == len, target == BedrockConverse, "{target}");
            run.push(frame);
        }
        let ran = run.all(&[]);
        assert!(
            ran.back.is_whole() && ran.back.text() == "a" && calls(&ran.back) == ["f {\"a\":1}"],
            "{target}"
        );
        assert_eq!(ran.text.contains("data: {\"type\":\"ping\"}"), target == Anthropic);
    }
}

#[test]
fn responses_items_have_typed_ids_under_one_counter_and_are_the_next_turn() {
    let custom = json!({"index": 1, "id": "c", "type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}});
    let custom = event(json!({"choices": [{"delta": {"tool_calls": [custom]}}]}));
    let ran =
        Run::new(OpenAiResponses).all(&[&text("a"), &call(0, "f", "{\"a\":1}"), &custom, DONE]);
    let events = ran.events();
    assert!(events.iter().enumerate().all(|(number, event)| event["sequence_number"] == number));
    let output = &events.last().unwrap()["response"]["output"];
    let body = Encoder::new(OpenAiResponses).encode_native(&ran.done.result);
    for output in [output, &serde_json::from_slice::<Value>(body.bytes()).unwrap()["output"]] {
        for (index, start) in ["msg_", "fc_", "ctc_"].into_iter().enumerate() {
            assert!(output[index]["id"].as_str().unwrap().starts_with(start), "{output}");
        }
        assert_eq!([&output[2]["type"], &output[2]["input"]], ["custom_tool_call", "SELECT 1"]);
    }
    assert_eq!(&serde_json::from_slice::<Value>(ran.back.to_message().bytes()).unwrap(), output);
}

#[test]
fn a_long_name_is_not_repeated_with_every_token() {
    let body = json!({"model": "m".repeat(100_000), "response": "a".repeat(100_000), "done": true});
    let result = wirefold::collapse(body.to_string().as_bytes());
    for &target in Dialect::ALL {
        let encoded = Encoder::new(target).encode(&result);
        assert!(encoded.bytes().len() < 3 << 20, "{target}");
        let model = wirefold::collapse(encoded.bytes()).model.clone();
        assert!(model == result.model || target == BedrockConverse, "{target}");
    }
}

#[test]
fn the_pieces_of_a_converse_image_are_joined_as_bytes() {
    let piece =
        |bytes| json!({"contentBlockDelta": {"delta": {"image": {"source": {"bytes": bytes}}}}});
    let events = [
        json!({"messageStart": {}}),
        json!({"contentBlockStart": {"start": {"image": {"format": "png"}}}}),
        piece("YQ=="),
        piece("Yg=="),
        json!({"messageStop": {"stopReason": "end_turn"}}),
    ];
    let ran = Run::new(BedrockConverse).all(&[&events.map(event).concat()]);
    assert!(ran.text.contains(r#""delta":{"image":{"source":{"bytes":"YWI="}}}"#), "{}", ran.text);
    let body: Value = serde_json::from_slice(ran.done.result.to_native().bytes()).unwrap();
    assert_eq!(body["output"]["message"]["content"][0]["image"]["source"]["bytes"], "YWI=");
}

#[test]
fn a_part_that_is_larger_than_its_whole_leaves_the_totals_alone() {
    let details = json!({"reasoning_tokens": 21});
    let usage =
        json!({"prompt_tokens": 5, "completion_tokens": 16, "completion_tokens_details": details});
    let ran =
        Run::new(Gemini).all(&[&text("a"), &event(json!({"choices": [], "usage": usage})), DONE]);
    assert_eq!(ran.back.usage.as_ref().unwrap().total_output_tokens, Some(16));
    assert!(ran.reports("usage.reasoning_tokens"));
}

#[test]
fn chat_announces_its_choices_in_order() {
    let delta = |index, delta| event(json!({"choices": [{"index": index, "delta": delta}]}));
    let frames = [delta(0, json!({"role": "assistant"})), delta(1, json!({"content": "b"}))];
    let events = Run::new(OpenAiChat).all(&[&frames.concat()]).events();
    assert_eq!([0, 1].map(|at| &events[at]["choices"][0]["index"]), [0, 1]);
}

#[test]
fn harmony_before_a_structured_call_leaves_no_token_behind() {
    let thought = text("<|channel|>analysis<|message|>Hm<|end|>");
    let ran = Run::new(Anthropic).all(&[&thought, &call(0, "f", "{}"), DONE]);
    assert_eq!((&*ran.back.reasoning(), &*ran.back.text()), ("Hm", ""));
}

#[test]
fn every_cohere_content_delta_has_text() {
    let message = json!({"content": {"text": "Hi"}});
    let delta =
        json!({"type": "content-delta", "delta": {"message": message}, "logprobs": {"text": "Hi"}});
    let ran = Run::new(Cohere).all(&[
        &event(json!({"type": "message-start"})),
        &event(delta),
        &event(json!({"type": "message-end", "delta": {"finish_reason": "COMPLETE"}})),
    ]);
    let deltas = ran.events().into_iter().filter(|it| it["type"] == "content-delta");
    let texts: Vec<_> =
        deltas.map(|it| it["delta"]["message"]["content"]["text"].clone()).collect();
    assert_eq!((texts, ran.back.choices[0].logprobs.len()), (vec![json!("Hi"), json!("")], 1));
}

#[test]
fn a_cached_count_without_an_input_count_is_reported() {
    let usage =
        event(json!({"choices": [], "usage": {"prompt_tokens_details": {"cached_tokens": 4}}}));
    let ran = Run::new(BedrockConverse).all(&[&text("Hi"), &finish("stop"), &usage, DONE]);
    assert_eq!(ran.back.usage.as_ref().unwrap().cache_read_tokens, Some(4));
    assert!(ran.reports("without its total"));
}

#[test]
fn chat_numbers_the_entries_that_follow_a_first_list() {
    let delta = |delta: Value| event(json!({"choices": [{"delta": delta}]}));
    let cited = |url| delta(json!({"content": "a", "annotations": [{"url": url}]}));
    let signed = |word| delta(json!({"reasoning_details": [{"text": word, "signature": word}]}));
    let frames = [&*signed("x"), &cited("u"), &signed("y"), &cited("v"), DONE];
    let events = Run::new(OpenAiChat).all(&frames).events();
    for name in ["annotations", "reasoning_details"] {
        let lists = events.iter().filter_map(|it| it["choices"][0]["delta"][name].as_array());
        let indexes: Vec<_> = lists.flatten().map(|entry| entry["index"].as_u64()).collect();
        assert_eq!(indexes, [None, Some(1)], "{name}");
    }
}

#[test]
fn gemini_usage_with_numbered_enums_is_written_as_counts_alone() {
    for (modality, is_kept) in [(json!("TEXT"), true), (json!(1), false)] {
        let details = json!([{"modality": modality, "tokenCount": 5}]);
        let source = event(json!({
            "candidates": [{"content": {"parts": [{"text": "a"}]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 5, "promptTokensDetails": details},
        }));
        let ran = Run::new(Gemini).all(&[&source]);
        assert_eq!((ran.text.contains("modality"), ran.reports("usage.raw")), (is_kept, !is_kept));
        assert_eq!(ran.back.usage.as_ref().unwrap().input_tokens, Some(5));
    }
}
