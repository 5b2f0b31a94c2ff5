//! The promise about signatures, for the tests and the `signatures` example.

use serde_json::Value;
use wirefold::{Collapsed, Dialect};
use wirefold_exchange::{Route, Target};

use crate::clients::{CLIENTS, exchange, receive, request};

const KEYS: [&str; 6] = [
    "signature",
    "thoughtSignature",
    "thought_signature",
    "encrypted_content",
    "redactedContent",
    "data",
];

/// Takes a stream to each client of another dialect, and that client's next turn to each target. Tells
/// whether the stream had anything that its issuer wants back.
pub fn check(stream: &[u8]) -> Result<bool, String> {
    let source = wirefold::collapse(stream);
    let is_its =
        |it: &&Target| source.dialect == it.dialect().parse().ok() && **it != Target::OpenAi;
    let (Some(&issuer), true) = (Target::ALL.iter().find(is_its), source.is_whole()) else {
        return Ok(false);
    };
    // Providers refuse a turn that is only reasoning, so that is left out.
    if source.text().is_empty() && source.tool_calls().next().is_none() {
        return Ok(false);
    }
    let issued = signed(&serde_json::from_slice(source.to_message().bytes()).unwrap());
    let mut tools: Vec<_> = source.tool_calls().map(|call| call.name).chain(["unused"]).collect();
    tools.sort_unstable();
    tools.dedup();
    let clients =
        CLIENTS.into_iter().filter(|&it| Some(it) != source.dialect && !issued.is_empty());
    for (client, is_stream) in clients.flat_map(|client| [(client, true), (client, false)]) {
        let ask = |target, turn: Option<&Collapsed>| {
            exchange(&Route::new(target), client, request(client, is_stream, &tools, turn))
        };
        let (_, done, turn) = receive(ask(issuer, None), client, stream);
        if !turn.is_whole() {
            return Err(format!("{client} got {:?}, {:?}", done.error, turn.integrity));
        }
        for &target in Target::ALL {
            let body = ask(target, Some(&turn)).take_body();
            let returned = signed(&serde_json::from_str(&body).unwrap());
            let is_right = match target == issuer {
                true => returned == issued,
                false => returned.is_empty() && !issued.iter().any(|it| body.contains(&it.0)),
            };
            if !is_right {
                let [issued, returned] = [issued, returned].map(|it| brief(&it));
                return Err(format!(
                    "from {issuer} through {client} to {target}: {issued} became {returned}"
                ));
            }
        }
    }
    Ok(!issued.is_empty())
}

/// Each signature, with what it is for.
fn signed(json: &Value) -> Vec<(String, String)> {
    let Value::Object(members) = json else {
        return json.as_array().into_iter().flatten().flat_map(signed).collect();
    };
    let is_opaque = |key: &str| {
        key != "data"
            || ["redacted_thinking", "reasoning.encrypted"]
                .contains(&json["type"].as_str().unwrap_or(""))
    };
    let subject = [&json["thinking"], &json["functionCall"]["name"], &json["summary"], &json["id"]];
    let subject =
        subject.into_iter().find(|it| !it.is_null()).map(Value::to_string).unwrap_or_default();
    // What a server's own tools hold is that server's business, and is not translated.
    let is_theirs = json["type"]
        .as_str()
        .is_some_and(|it| it.contains("tool_result") || it.contains("compaction"))
        || ["toolCall", "toolResponse", "executableCode", "codeExecutionResult", "inlineData"]
            .iter()
            .any(|it| members.contains_key(*it));
    let found =
        members.iter().filter(|_| !is_theirs).flat_map(|(key, value)| match value.as_str() {
            Some("" | "skip_thought_signature_validator") => Vec::new(),
            Some(text) if KEYS.contains(&&**key) && is_opaque(key) => {
                vec![(text.to_owned(), subject.clone())]
            }
            _ if ["input", "args", "citations"].contains(&&**key)
                && !members.contains_key("model") =>
            {
                Vec::new()
            }
            _ => signed(value),
        });
    found.collect()
}

fn brief(signed: &[(String, String)]) -> String {
    format!(
        "{:?}",
        Vec::from_iter(signed.iter().map(|(text, subject)| format!("{text:.12} on {subject:.30}")))
    )
}

/// A tool loop's step in which each block that can be signed is.
pub fn signed_step(dialect: Dialect) -> Vec<u8> {
    let call = |id: &str, signature: &str| {
        format!(
            r#"{{"type":"tool_call","id":"{id}","name":"read","arguments":"{{\"a\":1}}"{signature}}}"#
        )
    };
    let blocks = [
        r#"{"type":"reasoning","text":"Hm.","id":"rs_1","signature":"c2lnbmVkMQ=="}"#,
        r#"{"type":"redacted_reasoning","id":"rs_1","data":"aGlkZGVuMQ=="}"#,
        r#"{"type":"text","text":"One moment."}"#,
        r#"{"type":"reasoning","text":"And.","id":"rs_2","signature":"c2lnbmVkMg=="}"#,
        &call("call_1", r#","signature":"c2lnbmVkMw==""#),
        &call("call_2", ""),
    ];
    let result = format!(
        r#"{{"outcome":"complete","id":"r","choices":[{{"stop":"tool_calls","blocks":[{}]}}]}}"#,
        blocks.join(",")
    );
    wirefold::Encoder::new(dialect).encode(&serde_json::from_str(&result).unwrap()).into_bytes()
}
