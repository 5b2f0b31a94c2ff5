//! The rules of translation that the corpus does not reach.

mod support;

use serde_json::{Value, json};
use support::*;
use wirefold_request::{ErrorKind, Options, Target, translate, translate_with};

/// The output, and the paths of the reports.
fn translated(request: Value) -> (Value, Vec<String>) {
    let translation = translate(request.to_string().as_bytes(), &anthropic()).unwrap();
    let paths = translation.reports.into_iter().map(|report| report.path).collect();
    (serde_json::from_str(&translation.request).unwrap(), paths)
}

fn call(id: &str) -> Value {
    json!({"type": "tool_use", "id": id, "name": "f", "input": {}})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn message(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

#[test]
fn a_blocking_finding_refuses_and_advice_does_not() {
    let mislabelled = request(&[image("image/png", GIF)]);
    let refusal = translate(&mislabelled, &anthropic()).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Refused);
    assert_eq!(brief(refusal.findings()), ["media_type_mismatch 0"]);
    let repairing = Options::new(anthropic()).with_repair(true);
    let reports = translate_with(&mislabelled, &repairing).unwrap().reports;
    assert_eq!(reports[0].path, "/messages/0/content/0");

    let over_budget = request(&[result(&[gif(), gif()])]);
    let translation = translate(&over_budget, &anthropic().with_max_images(2)).unwrap();
    assert_eq!(brief(&translation.advice), ["image_count 0/1"]);
    assert_eq!(translation.request.matches(GIF).count(), 2);
}

#[test]
fn another_providers_request_is_an_error() {
    let error = translate(br#"{"contents":[]}"#, &anthropic()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnknownShape);
}

#[test]
fn key_order_digits_and_half_surrogates_survive() {
    let request = br#"{"temperature": 1.0, "messages": [{"role": "assistant", "content": [
        {"type": "text", "text": "cut \ud83d"},
        {"type": "tool_use", "id": "a", "name": "f",
         "input": {"z": 123456789012345678901234567890, "a": [1.10, 1e400, " \" "]}}]}]}"#;
    let output = translate(request, &anthropic()).unwrap().request;
    assert!(output.starts_with(r#"{"temperature":1.0,"#));
    assert!(output.contains(r#""content":"cut \ud83d""#));
    assert!(
        output
            .contains(r#""{\"z\":123456789012345678901234567890,\"a\":[1.10,1e400,\" \\\" \"]}""#)
    );
}

#[test]
fn odd_and_repeated_keys_are_reported() {
    let request = br#"{"a/b~": 1, "model": "x", "model": "y", "tools": 3,
        "messages": [{"role": "user", "content": "hi", "name": "n"}, {"role": "critic"}]}"#;
    let translation = translate(request, &anthropic()).unwrap();
    let paths: Vec<_> = translation.reports.iter().map(|report| &report.path).collect();
    assert_eq!(paths, ["/a~1b~0", "/model", "/tools", "/messages/0/name", "/messages/1"]);
    assert_eq!(translation.request, r#"{"model":"y","messages":[{"role":"user","content":"hi"}]}"#);
}

#[test]
fn tools_and_a_choice_of_one_that_was_dropped() {
    let long = "a".repeat(65);
    let request = |choice: &str| {
        json!({"messages": [message("user", "Hi")], "tool_choice": {"type": "tool", "name": choice}, "tools": [
            {"type": "bash_20250124", "name": "bash"},
            {"type": "custom", "name": long, "strict": true, "input_schema": {"type": "object", "oneOf": []}},
            {"name": "a".repeat(64)},
        ]})
    };
    let (output, reported) = translated(request("bash"));
    assert_eq!(reported, ["/tool_choice", "/tools/0", "/tools/1/name", "/tools/1/strict"]);
    let legal = output["tools"][0]["function"]["name"].clone();
    assert_eq!(legal.as_str().unwrap().len(), 64);
    assert_ne!(legal, output["tools"][1]["function"]["name"]);
    assert_eq!(output.get("tool_choice"), None);
    assert_eq!(
        output["tools"][0]["function"]["parameters"],
        json!({"type": "object", "oneOf": []})
    );

    let (output, _) = translated(request(&long));
    assert_eq!(output["tool_choice"], json!({"type": "function", "function": {"name": legal}}));
}

#[test]
fn a_message_left_with_nothing_is_reported() {
    let thinking = json!([{"type": "redacted_thinking", "data": "x"}]);
    let messages =
        [message("user", ""), message("assistant", thinking), message("system", json!([text("")]))];
    let (output, reported) = translated(json!({"system": "Be.", "messages": messages}));
    assert_eq!(output, json!({"messages": [message("system", "Be.")]}));
    assert_eq!(reported, ["/messages/0", "/messages/1", "/messages/1/content/0", "/messages/2"]);
}

#[test]
fn a_result_is_flattened_and_a_second_answer_is_carried() {
    let search =
        json!({"type": "search_result", "title": "T", "source": "S", "content": [text("hit")]});
    let mut first =
        result(&[search, result(&[text("inner"), gif()]), json!({"type": "tool_reference"})]);
    first["status"] = "failed".into();
    let messages = [
        message("assistant", vec![call("a")]),
        message("system", "Careful."),
        message("user", vec![first, result(&[text("again")])]),
    ];
    let (output, reported) = translated(json!({"messages": messages}));
    let body = "Error: [search result: T (S)]\nhit\ninner\n[unsupported content omitted: tool_reference]\
        \n\n[multimodal content for tool_use_id=a delivered in the following message]";
    let opening = text("[content for tool_use_id=a]");
    let expected = [
        json!({"role": "tool", "tool_call_id": "a", "content": body}),
        message("user", vec![opening.clone(), image_url(&format!("data:image/gif;base64,{GIF}"))]),
        message("user", vec![opening, text("again")]),
        message("system", "Careful."),
    ];
    assert_eq!(output["messages"].as_array().unwrap()[1..], expected);
    assert_eq!(reported, ["/messages/2/content/0/content/2", "/messages/2/content/1"]);
}

#[test]
fn calls_that_share_an_id_each_take_a_result() {
    let messages =
        [message("assistant", vec![call("a"); 3]), message("user", vec![result(&[]); 2])];
    let (output, reported) = translated(json!({"messages": messages}));
    assert_eq!(output["messages"][3]["content"], "[no tool result provided]");
    let ids = |list: &[Value], key| list.iter().map(|it| it[key].to_string()).collect::<Vec<_>>();
    let messages = output["messages"].as_array().unwrap();
    let calls = ids(messages[0]["tool_calls"].as_array().unwrap(), "id");
    assert_eq!(ids(&messages[1..], "tool_call_id"), calls);
    assert!(calls[0] != calls[1] && calls[1] != calls[2] && calls[0] != calls[2]);
    assert_eq!(
        reported,
        ["/messages/0/content/1", "/messages/0/content/2", "/messages/0/content/2"]
    );
}

#[test]
fn media_that_the_check_does_not_reach_is_not_passed_on() {
    let search = json!({"type": "search_result", "title": "T", "source": "S", "content": [gif()]});
    let (output, reported) =
        translated(json!({"messages": [message("user", vec![search])], "system": [gif()]}));
    assert!(!output.to_string().contains(GIF));
    assert_eq!(reported, ["/messages/0/content/0/content/0", "/system/0"]);
}

#[test]
fn the_newer_output_format_wins_and_an_unknown_one_is_dropped() {
    let format = |title| json!({"type": "json_schema", "schema": {"title": title, "type": "object", "additionalProperties": false}});
    let (output, reported) =
        translated(json!({"messages": [message("user", "Hi")], "output_format": format("old")}));
    assert_eq!(output["response_format"]["json_schema"]["schema"]["title"], "old");
    assert_eq!(reported, ["/output_format"]);

    let config = json!({"format": format("new"), "task_budget": 1});
    let (output, reported) = translated(
        json!({"messages": [message("user", "Hi")], "output_config": config, "output_format": format("old")}),
    );
    assert_eq!(output["response_format"]["json_schema"]["schema"]["title"], "new");
    assert_eq!(reported, ["/output_config/format", "/output_config/task_budget", "/output_format"]);

    let unknown = json!({"messages": [message("user", "Hi")], "output_config": 1, "output_format": {"type": "regex"}});
    let (output, reported) = translated(unknown);
    assert_eq!(output, json!({"messages": [message("user", "Hi")]}));
    assert_eq!(reported, ["/output_config", "/output_format"]);
}

#[test]
fn no_counterpart_is_said_only_where_it_is_true() {
    let request =
        br#"{"system": "Be.", "messages": [], "top_k": 1, "thinking": {}, "metadata": {}, "service_tier": ""}"#;
    let reports = translate(request, &anthropic()).unwrap().reports;
    let said: Vec<_> = reports.iter().map(|r| r.reason.contains("no counterpart")).collect();
    assert_eq!(said, [true, false, false, false]);
}

#[test]
fn an_escaped_id_is_restored_and_a_look_alike_is_not() {
    let restored = [
        ("wf-functions-2Eread_file-3A0", "functions.read_file:0"),
        ("wf-a-2Db-22-C3-A9", "a-b\"é"),
        ("wf-wf-2Da", "wf-a"),
    ];
    let others =
        ["call-2E", "wf-", "wf-a", "wf-a-2Db", "wf--2e", "wf--41-2E", "wf--FF", "wf-a-2", "wf-."];
    for (id, original) in restored.into_iter().chain(others.map(|id| (id, id))) {
        let answer = json!({"type": "tool_result", "tool_use_id": id, "content": [gif()]});
        let messages = [message("assistant", vec![call(id)]), message("user", vec![answer])];
        let messages = translated(json!({"messages": messages})).0["messages"].take();
        assert_eq!(messages[0]["tool_calls"][0]["id"], original);
        assert_eq!(messages[1]["tool_call_id"], original);
        assert!(messages[1]["content"].as_str().unwrap().contains(&format!("id={original} ")));
        assert_eq!(
            messages[2]["content"][0]["text"],
            format!("[content for tool_use_id={original}]")
        );
    }
}

#[test]
fn a_compatible_server_gets_reasoning_even_if_it_is_empty_or_alone() {
    let options = Options::new(anthropic()).with_target(Target::Compatible).with_model("a\"b");
    let first = |blocks: Vec<Value>| {
        let request = json!({"messages": [message("assistant", blocks)]}).to_string();
        let translation = translate_with(request.as_bytes(), &options).unwrap();
        let output: Value = serde_json::from_str(&translation.request).unwrap();
        assert_eq!(output["model"], "a\"b");
        output["messages"][0].clone()
    };
    let thinking = |text| json!({"type": "thinking", "thinking": text, "signature": "s"});
    assert_eq!(first(vec![thinking(""), call("a")])["reasoning_content"], "");
    let alone = json!({"role": "assistant", "content": "", "reasoning_content": "Hm."});
    assert_eq!(first(vec![thinking("Hm.")]), alone);
    assert_eq!(first(vec![thinking("")])["role"], "user");
}
