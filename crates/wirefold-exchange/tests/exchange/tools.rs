//! The reply undoes what was done to the request's tools.

use serde_json::{Value, json};
use wirefold::Dialect;
use wirefold_exchange::{Route, Target};

use crate::clients::{exchange, receive};
use crate::{answer, call};

/// What a Responses client gets when the server calls the one tool that it was offered.
fn called(tool: Value, arguments: &str, stop: &str) -> (Value, String) {
    let body = json!({"model": "m", "stream": true, "input": "Hi", "tools": [tool]});
    let client = Dialect::OpenAiResponses;
    let exchange = exchange(&Route::new(Target::Anthropic), client, (String::new(), body));
    let sent: Value = serde_json::from_str(&exchange.request().body).unwrap();
    let blocks = json!([call(sent["tools"][0]["name"].as_str().unwrap(), arguments)]);
    let out = receive(exchange, client, answer(Dialect::Anthropic, blocks, stop).bytes()).0;
    let out = String::from_utf8(out).unwrap();
    let last: Value = serde_json::from_str(out.rsplit_once("\ndata: ").unwrap().1).unwrap();
    (last["response"]["output"][0].clone(), out)
}

fn function(name: &str) -> Value {
    json!({"type": "function", "name": name, "parameters": {"type": "object"}})
}

#[test]
fn a_name_and_a_namespace_come_back() {
    let name = "files.read ".repeat(20);
    assert_eq!(called(function(&name), "{}", "tool_calls").0["name"], name);
    let space =
        json!({"type": "namespace", "name": "mcp", "description": "", "tools": [function("read")]});
    let (item, _) = called(space, r#"{"a":1}"#, "tool_calls");
    assert_eq!(
        [&item["namespace"], &item["name"], &item["arguments"]],
        ["mcp", "read", r#"{"a":1}"#]
    );
}

#[test]
fn a_custom_tool_gets_its_free_text_unless_that_was_cut() {
    let tool = json!({"type": "custom", "name": "patch"});
    let (item, _) = called(tool.clone(), r#"{"input":"*** \"é\"\n}"}"#, "tool_calls");
    assert_eq!(
        [&item["type"], &item["input"], &item["status"]],
        ["custom_tool_call", "*** \"é\"\n}", "completed"]
    );
    let (item, out) = called(tool, r#"{"input":"rm -r /srv/"#, "length");
    assert!(item["status"] == "incomplete" && !out.contains("output_item.done"), "{out}");
}

#[test]
fn a_tool_search_is_the_clients_own() {
    let tool = json!({"type": "tool_search", "execution": "client", "description": "", "parameters": {"type": "object"}});
    let (item, _) = called(tool, r#"{"query":"files"}"#, "tool_calls");
    assert_eq!(
        [&item["type"], &item["execution"], &item["arguments"]["query"]],
        ["tool_search_call", "client", "files"]
    );
}
