//! Signatures go back to the server that issued them, on their own blocks, and to no other.

mod support;

use serde_json::{Value, json};
use support::*;
use wirefold_request::{Client, Sealed, SealedKind, Target, seal};

const TEXT: &str = "Grüße. Reading.";

/// A tool loop with reasoning on, whose one turn has `envelope` where the client keeps it.
fn tool_loop(client: Client, envelope: &str) -> Value {
    let each = |make: fn(&str) -> Value| ["call_a", "call_b"].map(make).into_iter();
    let user = json!({"role": "user", "content": "Go."});
    match client {
        Client::Anthropic => {
            let thinking = json!({"type": "thinking", "thinking": "Shown.", "signature": envelope});
            let calls =
                each(|id| json!({"type": "tool_use", "id": id, "name": "read", "input": {}}));
            let turn: Value = [thinking, json!({"type": "text", "text": TEXT})]
                .into_iter()
                .chain(calls)
                .collect();
            let results: Value =
                each(|id| json!({"type": "tool_result", "tool_use_id": id, "content": "Done."}))
                    .collect();
            json!({"thinking": {"type": "adaptive"}, "messages": [user, {"role": "assistant", "content": turn}, {"role": "user", "content": results}]})
        }
        Client::OpenAiChat => {
            let mut calls: Value = each(|id| json!({"id": id, "type": "function", "function": {"name": "read", "arguments": "{}"}})).collect();
            calls[0]["extra_content"] = json!({"google": {"thought_signature": envelope}});
            let details = json!([{"type": "reasoning.encrypted", "data": envelope}]);
            let turn = json!({"role": "assistant", "content": TEXT, "reasoning_content": "Shown.", "reasoning_details": details, "tool_calls": calls});
            let results =
                each(|id| json!({"role": "tool", "tool_call_id": id, "content": "Done."}));
            let messages: Value = [user, turn].into_iter().chain(results).collect();
            json!({"reasoning_effort": "high", "messages": messages})
        }
        Client::OpenAiResponses => {
            let summary = json!([{"type": "summary_text", "text": "Shown."}]);
            let reasoning =
                json!({"type": "reasoning", "summary": summary, "encrypted_content": envelope});
            let calls = each(
                |id| json!({"type": "function_call", "call_id": id, "name": "read", "arguments": "{}"}),
            );
            let results = each(
                |id| json!({"type": "function_call_output", "call_id": id, "output": "Done."}),
            );
            let start = [user, reasoning, json!({"role": "assistant", "content": TEXT})];
            json!({"reasoning": {"effort": "high"}, "input": start.into_iter().chain(calls).chain(results).collect::<Value>()})
        }
        _ => {
            let mut calls: Value =
                each(|id| json!({"functionCall": {"id": id, "name": "read", "args": {}}}))
                    .collect();
            // Google's SDK sends bytes back in the other alphabet.
            calls[0]["thoughtSignature"] = envelope.replace('+', "-").replace('/', "_").into();
            let results: Value = each(|id| json!({"functionResponse": {"id": id, "name": "read", "response": {"output": "Done."}}})).collect();
            let chunks = json!([{"text": "Shown.", "thought": true}, {"text": &TEXT[..4]}, {"text": &TEXT[4..]}]);
            json!({"generationConfig": {"thinkingConfig": {"thinkingLevel": "high"}}, "contents": [
                {"role": "user", "parts": [{"text": "Go."}]}, {"role": "model", "parts": chunks},
                {"role": "model", "parts": calls}, {"role": "user", "parts": results}]})
        }
    }
}

fn samples() -> Vec<Value> {
    let files = testkit::files_under(&testkit::corpus("envelopes")).into_iter();
    let files = files.filter(|file| file.extension().is_some_and(|it| it == "json"));
    let samples: Vec<Value> =
        files.map(|file| serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()).collect();
    assert!(samples.len() >= 5);
    samples
}

fn signed_by_claude() -> String {
    seal(
        Target::Anthropic,
        &[Sealed { text: "Hm.", signature: Some("SECRET"), ..Sealed::default() }],
    )
}

#[test]
fn every_sample_opens_for_its_issuer_alone() {
    for sample in samples() {
        for (client, target) in every_pair() {
            let request = tool_loop(client, sample["envelope"].as_str().unwrap());
            let (output, it) =
                translated_for((client, target), sample["model"].as_str().unwrap(), &request);
            assert!(!it.request.contains("d2lyZWZv"), "{client} to {target}: {output}");
            if sample["issuer"] == target.name() && !target.speaks(client) {
                let turn = sample["turn"].as_array().unwrap();
                let turns = output[turns_key(&output)].as_array().unwrap();
                assert_eq!(turns[1..=turn.len()], turn[..], "{client} to {target}");
            } else {
                assert!(!it.request.contains("SECRET"), "{client} to {target}: {output}");
                assert!(!it.reports.is_empty(), "{client} to {target}");
            }
        }
    }
}

#[test]
fn sealing_writes_the_format_of_the_samples() {
    let blocks = [
        Sealed { text: "Read \"a\" first.", signature: Some("SECRETone"), ..Sealed::default() },
        Sealed {
            kind: SealedKind::Redacted,
            index: 2,
            text_bytes: 8,
            signature: Some("SECRETtwo"),
            ..Sealed::default()
        },
    ];
    let sample = samples().into_iter().find(|sample| sample["issuer"] == "anthropic").unwrap();
    assert_eq!(sample["envelope"], seal(Target::Anthropic, &blocks));
}

#[test]
fn a_damaged_envelope_is_dropped_and_claude_does_not_think() {
    let (pair, intact) = ((Client::OpenAiResponses, Target::Anthropic), signed_by_claude());
    let (output, _) = translated_for(pair, "m", &tool_loop(pair.0, &intact));
    assert_eq!(output["thinking"]["type"], "adaptive");
    for at in 0..intact.trim_end_matches('=').len() - 1 {
        let other = if &intact[at..=at] == "A" { "B" } else { "A" };
        for damaged in
            [intact[..at].to_owned(), format!("{}{other}{}", &intact[..at], &intact[at + 1..])]
        {
            let (output, it) = translated_for(pair, "m", &tool_loop(pair.0, &damaged));
            assert_eq!(output["messages"][1]["content"][0]["type"], "text");
            assert_eq!(output["thinking"], json!({"type": "disabled"}));
            assert!(reported(&it).contains(&"/input/1") && reported(&it).contains(&"/reasoning"));
        }
    }
}

#[test]
fn a_call_that_claude_made_without_thinking_keeps_adaptive_thinking_on() {
    let (pair, empty) =
        ((Client::OpenAiResponses, Target::Anthropic), seal(Target::Anthropic, &[]));
    let thinking = |model| {
        translated_for(pair, model, &tool_loop(pair.0, &empty)).0["thinking"]["type"].take()
    };
    assert_eq!(
        [thinking("claude-sonnet-5"), thinking("claude-sonnet-4-5")],
        ["adaptive", "disabled"]
    );
}

#[test]
fn gemini_is_told_to_skip_its_check_of_another_models_call() {
    for &client in Client::ALL {
        let (output, _) =
            translated_for((client, Target::Gemini), "m", &tool_loop(client, &signed_by_claude()));
        let parts = output["contents"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| it["parts"].as_array().unwrap());
        let calls = parts.filter(|part| part.get("functionCall").is_some());
        let signatures: Value = calls.map(|call| call["thoughtSignature"].clone()).collect();
        assert_eq!(signatures, json!(["skip_thought_signature_validator", null]));
    }
}

#[test]
fn a_compatible_server_gets_anyones_reasoning_once() {
    for client in [Client::Anthropic, Client::OpenAiResponses, Client::Gemini] {
        for (envelope, text) in
            [(signed_by_claude(), "Hm."), (seal(Target::Compatible, &[]), "Shown.")]
        {
            let (output, _) =
                translated_for((client, Target::Compatible), "m", &tool_loop(client, &envelope));
            assert_eq!(output["messages"][1]["reasoning_content"], text);
        }
    }
}

#[test]
fn passing_through_removes_only_the_carriers() {
    let foreign = seal(Target::Bedrock, &[]);
    let mut request = tool_loop(Client::Anthropic, &foreign);
    request["context_management"] =
        json!({"edits": [{"type": "clear_thinking_20251015"}, {"type": "other"}]});
    request["messages"][0]["content"] = json!(foreign);
    let (output, _) = translated_for((Client::Anthropic, Target::Anthropic), "m", &request);
    request["model"] = "m".into();
    request["thinking"] = json!({"type": "disabled"});
    request["context_management"]["edits"].as_array_mut().unwrap().remove(0);
    request["messages"][1]["content"].as_array_mut().unwrap().remove(0);
    assert_eq!(output, request);

    let mut request = tool_loop(Client::OpenAiChat, &foreign);
    let (output, _) = translated_for((Client::OpenAiChat, Target::OpenAi), "m", &request);
    let turn = &mut request["messages"][1];
    turn.as_object_mut().unwrap().remove("reasoning_details");
    turn["tool_calls"][0].as_object_mut().unwrap().remove("extra_content");
    assert_eq!(&output["messages"][1], turn);
}
