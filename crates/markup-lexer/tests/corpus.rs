//! Runs the text of every stream in `corpus/markup` at every cut.

mod support;

use std::fs;
use std::path::Path;

use markup_lexer::{Ending, Family, Options, Tools, has_markup};
use serde_json::{Value, json};
use support::{Parts, agree};
use testkit::{corpus, every_cut, files_under};

#[test]
fn every_case_at_every_cut() {
    let files = files_under(&corpus("markup"));
    let is_stream = |path: &&_| Path::extension(path).is_some_and(|e| e == "sse" || e == "ndjson");
    let streams: Vec<_> = files.iter().map(AsRef::as_ref).filter(is_stream).collect();
    assert_eq!(streams.len() * 2 + 1, files.len(), "each has an expected file, beside one README");
    streams.into_iter().for_each(check);
}

fn check(path: &Path) {
    let expected = fs::read(path.with_extension("expected.json")).unwrap();
    let expected: Value = serde_json::from_slice(&expected).unwrap();
    let sent = Sent::from_stream(&fs::read_to_string(path).unwrap());
    let options = Options::new()
        .with_tools(expected.get("tools").map(|tools| Tools::from_json(tools.to_string()).unwrap()))
        .with_calls(sent.calls.is_empty())
        .with_reasoning_field(&sent.reasoning);
    let ending = match expected["finish_reason"].as_str() {
        Some("length") => Ending::Length,
        Some(_) => Ending::Complete,
        None => Ending::Cut,
    };

    let verdict = agree(&sent.text, ending, &options, every_cut(sent.text.as_bytes()));
    let family = verdict.as_ref().ok().and_then(|parts| parts.family);
    assert!(has_markup(&sent.text) || (verdict.is_ok() && family.is_none()), "{path:?}");

    let is_on = expected["flags"].as_array().unwrap().contains(&json!("--markup"));
    let unparsed = is_on && verdict.is_err();
    let untouched = Parts { text: sent.text, ..Parts::default() };
    let parts = verdict.ok().filter(|_| is_on).unwrap_or(untouched);
    let parsed_calls = parts.calls.iter().map(|(id, name, arguments)| {
        let arguments: Value = serde_json::from_str(arguments).unwrap();
        json!({"id": id, "name": name, "arguments": arguments})
    });
    let actual = json!({
        "markup": family.map(Family::as_str),
        "markup_unparsed": unparsed,
        "reasoning": sent.reasoning + &parts.reasoning,
        "text": parts.text,
        "tool_calls": sent.calls.into_iter().chain(parsed_calls).collect::<Value>(),
    });
    for (key, value) in actual.as_object().unwrap() {
        assert_eq!(value, &expected[key], "{key} of {path:?}");
    }
}

/// What the server sent, joined.
#[derive(Default)]
struct Sent {
    text: String,
    reasoning: String,
    calls: Vec<Value>,
}

impl Sent {
    fn from_stream(stream: &str) -> Self {
        let mut sent = Self::default();
        let payloads = stream.lines().map(|line| line.trim_start_matches("data: "));
        for payload in payloads.filter(|payload| payload.starts_with('{')) {
            let payload: Value = serde_json::from_str(payload).unwrap();
            let delta = payload.get("message").unwrap_or(&payload["choices"][0]["delta"]);
            sent.text += delta["content"].as_str().unwrap_or_default();
            sent.reasoning += delta["reasoning_content"].as_str().unwrap_or_default();
            for call in delta["tool_calls"].as_array().into_iter().flatten() {
                let (name, arguments) = (&call["function"]["name"], &call["function"]["arguments"]);
                let decode = |json| serde_json::from_str(json).unwrap();
                let arguments = arguments.as_str().map_or_else(|| arguments.clone(), decode);
                sent.calls.push(json!({"id": call["id"], "name": name, "arguments": arguments}));
            }
        }
        sent
    }
}
