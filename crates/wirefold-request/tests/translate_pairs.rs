//! What holds between any client and any target, and what differs by target and model.

mod support;

use serde_json::{Value, json};
use support::*;
use wirefold_request::Client::{Anthropic, Gemini, OpenAiChat, OpenAiResponses};
use wirefold_request::{Client, ErrorKind, Options, Target, ToolKind, translate_from};

/// A chat request that says hello, with the members of `more`.
fn hello(mut more: Value) -> Value {
    more["messages"] = json!([{"role": "user", "content": "Hello."}]);
    more
}

fn from_chat(target: Target, model: &str, request: Value) -> Value {
    translated_for((OpenAiChat, target), model, &request).0
}

/// Each finding of a refusal, as `kind path`.
fn refusal(client: Client, options: &Options, request: Value) -> Vec<String> {
    let error = translate_from(client, "", request.to_string().as_bytes(), options).unwrap_err();
    error.findings().iter().map(|it| format!("{} {}", it.kind, it.path)).collect()
}

#[test]
fn the_same_request_gives_the_same_translation_however_it_is_spaced() {
    for (client, target) in every_pair().filter(|(client, target)| !target.speaks(*client)) {
        let (request, options) = (agent(client), Options::for_target(target).with_model("m"));
        let run = |text: &str| translate_from(client, "", text.as_bytes(), &options).unwrap();
        let (first, spaced) = (run(&request.to_string()), run(&format!("{request:#}")));
        assert!((0..8).all(|_| run(&request.to_string()) == first), "{client} to {target}");
        assert_eq!((spaced.request, spaced.reports), (first.request, first.reports));
    }
}

#[test]
fn a_longer_conversation_starts_with_the_shorter_ones_messages() {
    for (client, target) in every_pair() {
        let whole = agent(client);
        let (key, (longer, _)) = (turns_key(&whole), translated_for((client, target), "m", &whole));
        let is_models = |turn: &Value| {
            let kind = turn["type"].as_str().unwrap_or_default();
            turn["role"] == "assistant"
                || turn["role"] == "model"
                || kind == "reasoning"
                || kind.ends_with("_call")
        };
        // A client asks wherever the model's turn comes next.
        let turns = whole[key].as_array().unwrap();
        let asks: Vec<_> = (1..turns.len())
            .filter(|&n| is_models(&turns[n]) && !is_models(&turns[n - 1]))
            .collect();
        assert!(asks.len() >= 2);
        for len in asks {
            let mut request = whole.clone();
            request[key] = turns[..len].into();
            let (shorter, _) = translated_for((client, target), "m", &request);
            let [short, long] = [&shorter, &longer].map(|it| it[turns_key(it)].as_array().unwrap());
            assert_eq!(short[..], long[..short.len()], "{client} to {target}, {len} turns");
            for key in ["system", "instructions", "systemInstruction"] {
                assert_eq!(shorter.get(key), longer.get(key));
            }
        }
    }
}

#[test]
fn a_request_of_the_targets_dialect_keeps_its_bytes() {
    for (client, target) in every_pair().filter(|(client, target)| target.speaks(*client)) {
        let (request, path) =
            (format!("{:#}", agent(client)), "/v1beta/models/example-model:generateContent");
        let run = |options| translate_from(client, path, request.as_bytes(), &options).unwrap();
        let same = run(Options::for_target(target).with_tool_list(true));
        assert_eq!((&same.request, same.reports.len()), (&request, 0));
        assert!(same.tool_list.unwrap().contains(r#""name":"read""#));
        let renamed = run(Options::for_target(target).with_model("other"));
        assert_eq!(renamed.request, request.replace("example-model", "other"));
        assert_eq!(renamed.asked.model.unwrap(), "example-model");
    }
}

#[test]
fn the_patch_and_the_token_limit_are_the_routes() {
    let patch = r#"{"stream": true, "temperature": null, "thinking": {"display": "omitted"}, "a": {"b": null}}"#;
    let options =
        Options::for_target(Target::Anthropic).with_max_tokens(99).with_patch(patch).unwrap();
    let request = hello(json!({"model": "claude-opus-4-6", "reasoning_effort": "low"})).to_string();
    let it = translate_from(OpenAiChat, "", request.as_bytes(), &options).unwrap();
    let output: Value = serde_json::from_str(&it.request).unwrap();
    assert_eq!(output["thinking"], json!({"type": "adaptive", "display": "omitted"}));
    assert_eq!((&output["max_tokens"], &output["a"]), (&json!(99), &json!({})));
    assert!(it.stream && !it.asked.stream && output.get("temperature").is_none());
    assert!(Options::for_target(Target::Gemini).with_patch("[]").is_err());
}

#[test]
fn a_model_cannot_leave_its_place_in_the_path() {
    let path = |target, model: &str| {
        let request = hello(json!({"model": model, "stream": true})).to_string();
        translate_from(OpenAiChat, "", request.as_bytes(), &Options::for_target(target))
            .map(|it| it.path)
    };
    assert_eq!(
        path(Target::Gemini, "models/a/../b?c").unwrap(),
        "/v1beta/models/a%2F..%2Fb%3Fc:streamGenerateContent?alt=sse"
    );
    assert_eq!(path(Target::Bedrock, "a.b-v1:0").unwrap(), "/model/a.b-v1%3A0/converse-stream");
    assert!(path(Target::Bedrock, "..").is_err() && path(Target::Gemini, "").is_err());

    let (url, request) =
        ("/v1beta/models/qwen3%3A8b:streamGenerateContent?alt=sse", agent(Gemini).to_string());
    let it =
        translate_from(Gemini, url, request.as_bytes(), &Options::for_target(Target::Compatible))
            .unwrap();
    assert_eq!((it.model.as_deref(), it.stream), (Some("qwen3:8b"), true));
}

#[test]
fn what_cannot_be_honoured_is_refused_at_its_path() {
    let chat = Options::for_target(Target::OpenAi);
    let held = json!({"previous_response_id": "r", "input": [{"type": "item_reference", "id": "a"}, {"id": "b"}]});
    let expected =
        ["server_state /previous_response_id", "server_state /input/0", "server_state /input/1"];
    assert_eq!(refusal(OpenAiResponses, &chat, held.clone()), expected);
    translated_for((OpenAiResponses, Target::Responses), "m", &held);
    assert_eq!(
        refusal(Gemini, &chat, json!({"cached_content": "c"})),
        ["server_state /cached_content"]
    );
    assert_eq!(refusal(OpenAiResponses, &chat, json!({"input": ""})), ["empty_request "]);

    let search = hello(
        json!({"tools": [{"type": "web_search_20250305", "name": "web_search", "allowed_domains": ["a.test"]}]}),
    );
    assert_eq!(refusal(Anthropic, &chat, search.clone()), ["unsupported_tool /tools/0"]);
    let omitted =
        translate_from(Anthropic, "", search.to_string().as_bytes(), &chat.with_omit(true));
    assert_eq!(reported(&omitted.unwrap()), ["/tools/0"]);
    let tools = |target| translated_for((Anthropic, target), "m", &search).0["tools"].take();
    assert_eq!(
        tools(Target::Responses),
        json!([{"type": "web_search", "filters": {"allowed_domains": ["a.test"]}}])
    );
    assert_eq!(tools(Target::Gemini), json!([{"googleSearch": {}}]));
}

#[test]
fn bad_input_and_another_dialect_are_errors_that_name_the_path() {
    let options = Options::for_target(Target::Bedrock).with_model("m");
    let run = |client, request: Value| {
        translate_from(client, "", request.to_string().as_bytes(), &options)
    };
    let error = run(OpenAiChat, hello(json!({"max_tokens": "many"}))).unwrap_err();
    assert!(error.to_string().contains("/max_tokens is not a number"), "{error}");
    for (&told, &real) in
        Client::ALL.iter().flat_map(|told| Client::ALL.iter().map(move |it| (told, it)))
    {
        let error = run(told, agent(real)).err();
        assert_eq!(
            error.map(|it| (it.kind(), it.likely_client())),
            (told != real).then_some((ErrorKind::UnknownShape, Some(real)))
        );
    }
}

#[test]
fn the_reply_learns_each_tools_own_name_and_kind() {
    let (_, it) =
        translated_for((OpenAiResponses, Target::Anthropic), "m", &agent(OpenAiResponses));
    let tools: Vec<_> = it
        .tools
        .iter()
        .map(|it| (&*it.upstream, it.namespace.as_deref(), &*it.name, it.kind))
        .collect();
    let expected = [
        ("files__read", Some("files"), "read", ToolKind::Function),
        ("apply_patch", None, "apply_patch", ToolKind::Custom),
        ("tool_search", None, "tool_search", ToolKind::Search),
        ("ci__build", Some("ci"), "build", ToolKind::Function),
    ];
    assert_eq!(tools, expected);

    let function = |name: &str| json!({"type": "function", "name": name});
    let tools = json!([function("a.b"), function("a:b"), function("a__b"), {"type": "namespace", "name": "a", "tools": [function("b")]}, function("a.b")]);
    let (sent, it) = translated_for(
        (OpenAiResponses, Target::OpenAi),
        "m",
        &json!({"input": "Hi", "tools": tools}),
    );
    let sent = sent["tools"].as_array().unwrap().iter().map(|it| &it["function"]["name"]);
    let sent: Vec<_> = sent.map(|name| name.as_str().unwrap()).collect();
    assert_eq!((sent.len(), std::collections::HashSet::<_>::from_iter(&sent).len()), (4, 4));
    // The third keeps its name, so the reply has nothing to undo.
    let changed: Vec<_> = it.tools.iter().map(|it| (&*it.upstream, &*it.name)).collect();
    assert_eq!(changed, [(sent[0], "a.b"), (sent[1], "a:b"), (sent[3], "b")]);
    assert_eq!(sent[2], "a__b");
}

#[test]
fn geminis_calls_pair_by_name_and_order_and_its_forms_become_standard() {
    let (output, _) = translated_for((Gemini, Target::Compatible), "m", &agent(Gemini));
    let messages = output["messages"].as_array().unwrap();
    let results: Value = messages
        .iter()
        .filter(|it| it["role"] == "tool")
        .map(|it| json!([it["tool_call_id"], it["content"]]))
        .collect();
    assert_eq!(
        results,
        json!([
            ["call_2", "Error: It failed."],
            ["call_1", "First."],
            ["call_3", r#"{"lines":["Second."]}"#]
        ])
    );
    assert_eq!(messages[2]["content"], "Reading.");
    let url = messages[1]["content"][1]["image_url"]["url"].as_str().unwrap();
    assert!(url.starts_with("data:image/jpeg;base64,/9j/") && url.ends_with("+/s="), "{url}");
    assert_eq!(messages[1]["content"][2]["text"], "a,b\n");
    let lines = json!({"type": ["array", "null"], "minItems": 1, "items": {"type": "integer"}});
    assert_eq!(
        output["tools"][0]["function"]["parameters"]["properties"],
        json!({"path": {"type": "string"}, "lines": lines})
    );
}

#[test]
fn claude_gets_schemas_that_it_takes() {
    let output = from_chat(Target::Anthropic, "m", agent(OpenAiChat));
    let closed = json!({"type": "object", "properties": {"summary": {"type": "string"}}, "required": ["summary"], "additionalProperties": false});
    assert_eq!(output["output_config"]["format"]["schema"], closed);
    let merged = json!({"symbol": {"type": "string"}, "line": {"type": "integer", "minimum": 1}});
    assert_eq!(output["tools"][1]["input_schema"]["properties"], merged);
    assert_eq!(output["cache_control"], json!({"type": "ephemeral"}));

    let schema = json!({"type": "object", "properties": {}, "additionalProperties": false});
    let tool = |n| json!({"type": "function", "function": {"name": format!("f{n}"), "strict": true, "parameters": schema}});
    let output = from_chat(
        Target::Anthropic,
        "m",
        hello(json!({"tools": (0..21).map(tool).collect::<Value>()})),
    );
    assert_eq!(
        (output["tools"][19].get("strict"), output["tools"][20].get("strict")),
        (Some(&json!(true)), None)
    );
}

#[test]
fn json_with_no_schema_is_asked_for_in_words() {
    let request = hello(json!({"response_format": {"type": "json_object"}}));
    let first = &from_chat(Target::Responses, "m", request.clone())["input"][0];
    assert_eq!(first, &json!({"role": "system", "content": "Answer in JSON."}));
    assert_eq!(from_chat(Target::Anthropic, "m", request).get("output_config"), None);
}

#[test]
fn each_family_gets_its_own_form_of_reasoning() {
    let budget = |tokens| json!({"type": "enabled", "budget_tokens": tokens});
    let gemini = "/generationConfig/thinkingConfig";
    let cases = [
        (Target::Anthropic, "claude-sonnet-4-5-20250929", "medium", "/thinking", budget(8192)),
        (Target::Anthropic, "claude-3-7-sonnet-latest", "high", "/thinking", budget(7500)),
        (Target::Anthropic, "claude-3-5-haiku-20241022", "high", "/thinking", Value::Null),
        (Target::Anthropic, "claude-opus-4-6", "xhigh", "/output_config/effort", json!("high")),
        (Target::Anthropic, "claude-opus-5", "none", "/thinking/type", json!("disabled")),
        (Target::Anthropic, "claude-opus-5-5", "none", "/output_config/effort", json!("low")),
        (
            Target::Bedrock,
            "us.anthropic.claude-sonnet-4-20250514-v1:0",
            "low",
            "/additionalModelRequestFields/thinking",
            budget(2048),
        ),
        (
            Target::Bedrock,
            "amazon.nova-pro-v1:0",
            "low",
            "/additionalModelRequestFields",
            Value::Null,
        ),
        (Target::Gemini, "gemini-2.5-flash", "none", gemini, json!({"thinkingBudget": 0})),
        (Target::Gemini, "gemini-2.5-pro", "none", gemini, json!({"thinkingBudget": 128})),
        (Target::Gemini, "gemini-3.5-flash", "max", gemini, json!({"thinkingLevel": "HIGH"})),
        (Target::Responses, "gpt-4o-mini", "high", "/reasoning", Value::Null),
        (Target::Responses, "gpt-5-mini", "none", "/reasoning/effort", json!("minimal")),
        (Target::Responses, "gpt-5.6", "none", "/reasoning/effort", json!("none")),
    ];
    for (target, model, effort, pointer, expected) in cases {
        let output = from_chat(
            target,
            model,
            hello(json!({"reasoning_effort": effort, "max_tokens": 10_000})),
        );
        assert_eq!(output.pointer(pointer).unwrap_or(&Value::Null), &expected, "{model}");
    }
}

#[test]
fn settings_give_way_to_reasoning_but_a_forced_tool_does_not() {
    let claude = |more| from_chat(Target::Anthropic, "claude-haiku-4-5", hello(more));
    let plain = claude(json!({"temperature": 1.5, "top_p": 0.5}));
    assert_eq!((&plain["temperature"], plain.get("top_p")), (&json!(1), None));
    assert_eq!(
        claude(json!({"temperature": 0, "reasoning_effort": "low"})).get("temperature"),
        None
    );
    let tools = json!([{"type": "function", "function": {"name": "f"}}]);
    let forced =
        claude(json!({"reasoning_effort": "low", "tools": tools, "tool_choice": "required"}));
    assert_eq!([&forced["thinking"]["type"], &forced["tool_choice"]["type"]], ["disabled", "any"]);
    let limit = from_chat(Target::Anthropic, "claude-3-haiku-20240307", hello(json!({})));
    assert_eq!(limit["max_tokens"], 4096);
}

#[test]
fn a_target_gets_the_turns_that_it_lacks() {
    let texts = |target, model, messages: Value| {
        let output = from_chat(target, model, json!({"messages": messages}));
        let first_text =
            |turn: &Value| turn.get("parts").unwrap_or(&turn["content"])[0]["text"].clone();
        output[turns_key(&output)].as_array().unwrap().iter().map(first_text).collect::<Vec<_>>()
    };
    let alone = || json!([{"role": "assistant", "content": "So "}]);
    assert_eq!(
        texts(Target::Gemini, "gemini-2.5-pro", alone()),
        ["[start of conversation]", "So "]
    );
    assert_eq!(texts(Target::Anthropic, "claude-sonnet-4-6", alone()), ["So ", "[continue]"]);
    assert_eq!(texts(Target::Anthropic, "claude-sonnet-4-5", alone()), ["So"]);
    assert_eq!(texts(Target::Bedrock, "m", json!([{"role": "system", "content": "Be."}])), ["Be."]);

    let mut request = agent(OpenAiChat);
    request.as_object_mut().unwrap().remove("tools");
    let output = from_chat(Target::Bedrock, "m", request);
    assert_eq!(output["toolConfig"]["tools"][0]["toolSpec"]["name"], "read");
    assert_eq!(output["messages"][0]["content"][2]["text"], "[document attached]");
}

#[test]
fn an_image_that_the_model_made_follows_its_turn() {
    let made =
        json!({"role": "model", "parts": [{"inlineData": {"mimeType": "image/gif", "data": GIF}}]});
    let (output, _) =
        translated_for((Gemini, Target::Anthropic), "m", &json!({"contents": [made]}));
    assert_eq!(output["messages"][1]["content"][1], gif());
}

#[test]
fn geminis_forms_of_structured_output_mean_the_same() {
    let schema = json!({"type": "object", "properties": {"a": {"type": "string"}}});
    let json = "application/json";
    let forms = [
        json!({"responseMimeType": json, "responseJsonSchema": schema}),
        json!({"response_mime_type": json, "response_schema": schema}),
        json!({"responseFormat": {"text": {"mimeType": "APPLICATION_JSON", "schema": schema}}}),
    ];
    for form in forms {
        let request = json!({"contents": {"parts": {"text": "Hi"}}, "generationConfig": form});
        let (output, _) = translated_for((Gemini, Target::Responses), "m", &request);
        let expected =
            json!({"type": "json_schema", "name": "response", "schema": schema, "strict": false});
        assert_eq!(output["text"]["format"], expected);
    }
}

#[test]
fn a_link_of_no_known_type_is_not_sent_as_a_file() {
    let parts = ["https://a.test/watch?v=1", "https://a.test/b.PNG"]
        .map(|uri| json!({"fileData": {"fileUri": uri}}));
    let (output, _) =
        translated_for((Gemini, Target::Responses), "m", &json!({"contents": [{"parts": parts}]}));
    let content = &output["input"][0]["content"];
    assert_eq!([&content[0]["type"], &content[1]["type"]], ["input_text", "input_image"]);
}

#[test]
fn many_calls_answered_in_reverse_all_pair_up() {
    let ids = || (0..2000).map(|n| format!("id.{}", n / 2));
    let calls: Value = ids().map(|id| json!({"id": id, "function": {"name": "f"}})).collect();
    let results = ids().rev().map(|id| json!({"role": "tool", "tool_call_id": id, "content": "a"}));
    let messages: Value =
        [json!({"role": "assistant", "tool_calls": calls})].into_iter().chain(results).collect();
    let output = from_chat(Target::Anthropic, "m", json!({"messages": messages}));
    let blocks = |turn: usize| output["messages"][turn]["content"].as_array().unwrap();
    let called: std::collections::HashSet<_> = blocks(0).iter().map(|it| &it["id"]).collect();
    assert_eq!((called.len(), blocks(1).len()), (2000, 2000));
    assert!(blocks(1).iter().all(|it| called.contains(&it["tool_use_id"]) && it["content"] == "a"));
}
