//! The body of the `translate` fuzz target.
//!
//! The input is either a request or a list of changes to an agent's conversation. For every target,
//! the result is an error, or JSON in which every call is answered and no envelope is left.

use arbitrary::{Result, Unstructured};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use wirefold_request::{Client, Options, Sealed, SealedKind, Target, seal, translate_from};

const AGENTS: [&str; 4] = [
    include_str!("../../../corpus/requests/anthropic/agent.json"),
    include_str!("../../../corpus/requests/openai-chat/agent.json"),
    include_str!("../../../corpus/requests/openai-responses/agent.json"),
    include_str!("../../../corpus/requests/gemini/agent.json"),
];
const MODELS: [&str; 8] =
    ["m", "claude-haiku-4-5", "claude-opus-5-5", "gemini-2.5-pro", "gpt-4o", "o3", "a.b", "\"/"];
const SIGNATURES: [&str; 4] =
    ["signature", "encrypted_content", "thoughtSignature", "thought_signature"];
const MAX_CHANGES: usize = 12;

/// The first two bytes choose the client, the options, and which of the two the rest is.
pub fn check(data: &[u8]) {
    let Some((&[client, mode], rest)) = data.split_first_chunk() else { return };
    let (client, model) = (usize::from(client % 4), MODELS[usize::from(client / 4) % MODELS.len()]);
    let changed = (mode & 1 == 1).then(|| changed(AGENTS[client], &mut Unstructured::new(rest)));
    let request = changed.as_ref().map_or(rest, String::as_bytes);
    for &target in Target::ALL {
        let mut options = Options::for_target(target)
            .with_model(model)
            .with_omit(mode & 2 != 0)
            .with_tool_list(true);
        if mode & 12 == 12 {
            options = options.with_patch(r#"{"a": {"b": 1}, "seed": null}"#).unwrap();
        }
        check_pair(Client::ALL[client], target, request, &options);
    }
}

fn check_pair(client: Client, target: Target, request: &[u8], options: &Options) {
    let translation = match translate_from(client, "", request, options) {
        Ok(translation) => translation,
        Err(error) => return assert!(error.offset() <= request.len() as u64),
    };
    for json in [&translation.request, translation.tool_list.as_ref().unwrap()] {
        serde_json::from_str::<&RawValue>(json).unwrap_or_else(|it| panic!("{it}: {json}"));
    }
    assert_eq!(translate_from(client, "", request, options).as_ref(), Ok(&translation));
    // `Value` takes neither half a surrogate pair nor a huge number.
    let Ok(output) = serde_json::from_str::<Value>(&translation.request) else { return };
    if !target.speaks(client) {
        assert_sound(&output, &translation.request);
    }
}

fn assert_sound(output: &Value, shown: &str) {
    let turns = ["messages", "input", "contents"].iter().find_map(|key| output[key].as_array());
    let mut waiting = Vec::new();
    assert!(!turns.unwrap().is_empty(), "{shown}");
    for turn in turns.unwrap() {
        let lists =
            ["content", "parts", "tool_calls"].iter().filter_map(|key| turn[key].as_array());
        let is_assistants = turn["role"] == "assistant" || turn["role"] == "model";
        for block in [turn].into_iter().chain(lists.flatten()) {
            let any = |pointers: &[&str]| pointers.iter().find_map(|it| block.pointer(it));
            let is_sealed =
                |key: &&str| block[key].as_str().is_some_and(|it| it.starts_with("d2lyZWZv"));
            assert!(!SIGNATURES.iter().any(is_sealed), "{shown}");
            let answered = any(&[
                "/tool_use_id",
                "/tool_call_id",
                "/toolResult/toolUseId",
                "/functionResponse/name",
            ]);
            if let Some(id) = answered.or(block.get("output").and(block.get("call_id"))) {
                let call = waiting.iter().position(|&it| it == id);
                waiting.remove(call.unwrap_or_else(|| panic!("{id} has no call: {shown}")));
            } else if let Some(id) = any(&["/call_id", "/toolUse/toolUseId", "/functionCall/name"])
            {
                waiting.push(id);
            } else if is_assistants && any(&["/input", "/function"]).is_some() {
                waiting.push(&block["id"]);
            }
        }
        assert!(waiting.is_empty() || turn["role"] != "user", "{shown}");
    }
    assert!(waiting.is_empty(), "{shown}");
}

fn changed(agent: &str, choices: &mut Unstructured<'_>) -> String {
    let mut request: Value = serde_json::from_str(agent).unwrap();
    for _ in 0..MAX_CHANGES {
        if choices.is_empty() || change(&mut request, choices).is_err() {
            break;
        }
    }
    request.to_string()
}

fn change(request: &mut Value, choices: &mut Unstructured<'_>) -> Result<()> {
    let mut all = Vec::new();
    pointers(request, "", &mut all);
    let other = request.pointer(choices.choose(&all)?).cloned().unwrap_or_default();
    let kind = choices.int_in_range(0..=7)?;
    if kind == 0 {
        all.retain(|pointer| SIGNATURES.iter().any(|key| pointer.ends_with(key)));
    }
    let Some(value) = choices.choose(&all).ok().and_then(|it| request.pointer_mut(it)) else {
        return Ok(());
    };
    match (kind, value) {
        (0, value) => *value = envelope(choices)?.into(),
        (1, value) => *value = other,
        (2 | 3, Value::Array(items)) if !items.is_empty() => {
            let item = items.remove(choices.choose_index(items.len())?);
            for _ in 0..choices.int_in_range(0..=2)? {
                items.insert(choices.choose_index(items.len() + 1)?, item.clone());
            }
        }
        (4, value) => *value = choices.arbitrary::<&str>()?.into(),
        (_, value) => {
            let odd = json!([
                null,
                "",
                " \n",
                "é\"\\",
                -1,
                1e30,
                true,
                [],
                {},
                "{}",
                "assistant",
                "system"
            ]);
            *value = choices.choose(odd.as_array().unwrap())?.clone();
        }
    }
    Ok(())
}

fn pointers(value: &Value, path: &str, all: &mut Vec<String>) {
    let items =
        value.as_array().into_iter().flatten().enumerate().map(|(n, it)| (n.to_string(), it));
    let members = value.as_object().into_iter().flatten().map(|(key, it)| (key.clone(), it));
    for (step, child) in items.chain(members) {
        let path = format!("{path}/{step}");
        pointers(child, &path, all);
        all.push(path);
    }
}

fn envelope(choices: &mut Unstructured<'_>) -> Result<String> {
    let kinds = [SealedKind::Reasoning, SealedKind::Redacted, SealedKind::Text, SealedKind::Call];
    let mut blocks = Vec::new();
    for _ in 0..choices.int_in_range(0..=4)? {
        blocks.push(Sealed {
            kind: *choices.choose(&kinds)?,
            index: choices.int_in_range(0..=5)?,
            text_bytes: choices.int_in_range(0..=12)?,
            calls: choices.int_in_range(0..=3)?,
            text: choices.choose(&["", "Hm \"é\"."])?,
            signature: *choices.choose(&[None, Some("c2ln")])?,
            id: *choices.choose(&[None, Some("a")])?,
            extra: *choices.choose(&[None, Some(r#"{"item_id":"b"}"#), Some("{")])?,
        });
    }
    Ok(seal(*choices.choose(Target::ALL)?, &blocks))
}

#[test]
fn changed_conversations() {
    testkit::run_seeded(600, &[], check);
}

#[test]
fn an_error_after_a_repair_names_no_place_in_the_repaired_text() {
    let image = json!({"type": "image", "source": {"type": "base64", "data": "!"}});
    let request = json!({"messages": [{"role": "user", "content": [image]}], "stream": 1});
    let options = Options::for_target(Target::OpenAi).with_omit(true);
    let request = request.to_string();
    let error = translate_from(Client::Anthropic, "", request.as_bytes(), &options).unwrap_err();
    assert_eq!(error.to_string(), "unknown request shape: /stream is neither true nor false");
    assert_eq!(error.offset(), 0);
}
