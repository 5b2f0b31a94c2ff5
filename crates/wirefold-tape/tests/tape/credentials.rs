use serde_json::{Value, json};

use super::*;

const SECRET: &str = "sk-0123456789abcdef";

fn file(request: Request) -> String {
    assert!(!format!("{request:?}").contains(SECRET));
    tape(recorder(request), b"").to_json()
}

#[test]
fn the_query_loses_keys_and_signatures_but_not_page_tokens() {
    for name in ["key", "api_key", "api-key", "access_token", "sig", "X-Amz-Signature", "%6Bey"] {
        let file = file(request(&format!("/m?{name}={SECRET}&pageToken=p2"), &[], b"", &[]));
        assert!(!file.contains(SECRET) && file.contains("p2"), "{file}");
    }
}

#[test]
fn bodies_lose_the_credentials_of_other_servers() {
    let headers = json!({"X-Custom": SECRET});
    for mut body in [
        json!({"mcp_servers": [{"authorization_token": SECRET}]}),
        json!({"mcp_servers": [{"url": format!("https://u:{SECRET}@h/?token={SECRET}")}]}),
        json!({"tools": [{"type": "mcp", "authorization": SECRET, "headers": headers}]}),
        json!({"tools": [{"mcpServers": [{"streamableHttpTransport": {"headers": headers}}]}]}),
        json!({"requests": [{"params": {"mcp_servers": [{"authorization_token": SECRET}]}}]}),
        json!({"data_sources": [{"parameters": {"authentication": {"key": SECRET}}}]}),
        json!({"api_key": SECRET, "extra_headers": headers}),
    ] {
        body["model"] = "kept".into();
        let file = file(post(&body.to_string()));
        assert!(!file.contains(SECRET) && file.contains("kept"), "{file}");
    }
}

#[test]
fn a_function_keeps_parameters_that_sound_like_credentials() {
    let schema = json!({"properties": {"headers": {}, "authorization": {}, "api_key": {}}});
    let body = json!({"tools": [{"name": "fetch", "input_schema": schema}], "max_tokens": 9});
    assert_eq!(post(&body.to_string()).json::<Value>(), Some(body));
}

#[test]
fn every_kind_of_body_is_searched() {
    let line = json!({"tools": [{"type": "mcp", "authorization": SECRET}], "m": "kept"});
    let upload = format!(
        "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"batch.jsonl\"\r\n\r\n\
         {line}\n{line}\n\r\n--b--\r\n"
    );
    for (media_type, body) in [
        ("multipart/form-data; boundary=b", upload),
        ("application/x-www-form-urlencoded", line.to_string()),
        ("application/x-www-form-urlencoded", format!("client_secret={SECRET}&m=kept")),
        ("application/json", line.to_string().replace("kept", r"kept \ud83d")),
    ] {
        let file = file(request("/", &[("content-type", media_type)], body.as_bytes(), &[]));
        assert!(!file.contains(SECRET) && file.contains("kept"), "{file}");
    }
}

#[test]
fn a_body_that_cannot_be_searched_is_kept_as_a_digest() {
    let broken = format!(r#"{{"t": NaN, "mcp_servers": [{{"authorization_token": "{SECRET}"}}]}}"#);
    for request in [
        post(&broken),
        request("/", &[("content-encoding", "br")], SECRET.as_bytes(), &[]),
        request("/", &[], format!("{{pin: {SECRET}}}").as_bytes(), &["/pin"]),
    ] {
        let file = file(request);
        assert!(!file.contains(SECRET) && file.contains("sha256"), "{file}");
    }
}

#[test]
fn pointers_name_more() {
    let body = br#"{"m": [{"a/b": 1, "c": 2}, {"a/b": 3}], "l": [4, 5], "o": {"x": 6}}"#;
    let request =
        request("/?who=me", &[], body, &["/m/*/a~1b", "/l/0", "/o/*", "/no/such", "?who"]);
    assert_eq!(
        request.json::<Value>(),
        Some(json!({"m": [{"c": 2}, {}], "l": [null, 5], "o": {}}))
    );
    assert!(!file(request).contains("\"me\""));
    assert!("user".parse::<Pointer>().is_err());
}

#[test]
fn urls_and_response_headers_lose_theirs() {
    let location = format!("https://files.example/a?X-Amz-Signature={SECRET}&v=1");
    let sent = headers(&[("location", &location), ("set-cookie", SECRET), ("x-unknown", SECRET)]);
    let recorder = Recorder::new(post(""), StatusCode::FOUND, &sent, ms(0))
        .with_upstream(None, "https://me:pw@example.com/v1?key=k&api-version=1");
    let tape = tape(recorder, b"");
    assert_eq!(tape.headers(), &headers(&[("location", "https://files.example/a?v=1")]));
    assert!(tape.to_json().contains("\"https://example.com/v1?api-version=1\""));
}

#[test]
fn a_response_that_repeats_a_credential_is_masked() {
    let bearer = format!("Bearer {SECRET}");
    let start = || recorder(request("/", &[("authorization", &bearer)], b"", &[]));
    let stars = "*".repeat(SECRET.len());

    let text = tape(start(), format!("bad key {SECRET}.").as_bytes());
    assert!(text.masked());
    assert_eq!(body(&text), format!("bad key {stars}.").as_bytes());

    let binary = tape(start(), &[message(b"1"), message(SECRET.as_bytes())].concat());
    assert_eq!(body(&binary), [message(b"1"), message(stars.as_bytes())].concat());
}

#[test]
fn a_gateways_or_mcp_servers_own_header_is_masked_too() {
    let own = json!({"X-Own": SECRET, "Content-Type": "application/json"});
    for request in [
        post(&json!({"tools": [{"type": "mcp", "headers": own}]}).to_string()),
        request("/", &[("gateway-auth", SECRET)], b"", &[]),
    ] {
        let file = tape(recorder(request), own.to_string().as_bytes()).to_json();
        assert!(!file.contains(SECRET) && file.contains("application/json"), "{file}");
    }
}

#[test]
fn a_placeholder_key_is_not_masked_in_an_answer() {
    let request = request("/", &[("x-api-key", "anything")], b"", &[]);
    let tape = tape(recorder(request), b"Ask me anything");
    assert_eq!((tape.masked(), body(&tape)), (false, b"Ask me anything".to_vec()));
}

#[test]
fn a_credential_is_removed_at_any_depth_of_json_and_json_lines() {
    let bearer = json!({"Authorization": SECRET});
    for mut body in [
        json!({"fallbacks": [{"model": "b", "api_key": SECRET}]}),
        json!({"litellm_params": {"api_key": SECRET, "extra_headers": bearer}}),
        json!({"litellm_params": {"api_base": format!("https://me:{SECRET}@h/v1")}}),
        json!({"tools": [{"environment": {"policy": {"domain_secrets": [{"value": SECRET}]}}}]}),
        json!({"tools": [{"exaAiSearch": {"api_key": SECRET}}]}),
        json!({"tools": [{"retrieval": {"apiKeyConfig": {"apiKeyString": SECRET}}}]}),
        json!({"input": {"prompt": "hi", "hf_token": SECRET}}),
        json!({"parameters": {"private_key": SECRET}, "properties": {"api_key": SECRET}}),
    ] {
        body["model"] = "kept".into();
        for text in [body.to_string(), format!("{body}\n{}\n", json!({"body": body}))] {
            let file = file(post(&text));
            assert!(!file.contains(SECRET) && file.contains("kept"), "{file}");
        }
    }
    let broken = format!("{{\"domain_secrets\": [\"{SECRET}\"]}}\n{{oops");
    assert!(!file(post(&broken)).contains(SECRET));
}

#[test]
fn the_conversation_and_schemas_keep_what_sounds_like_a_credential() {
    let said = json!({"password": "hunter2", "api_key": "k"});
    let properties = json!({"password": {"type": "string"}, "secret": true});
    for body in [
        json!({"messages": [{"content": [{"type": "tool_use", "input": said}]}]}),
        json!({"requests": [{"params": {"contents": [{"parts": [{"args": said}]}]}}]}),
        json!({"input": [{"output": said}], "logit_bias": {"secret": -100}}),
        json!({"tools": [{"function": {"parameters": {"properties": properties}}}]}),
        json!({"format": {"type": "object", "default": said}}),
        json!({"generationConfig": {"responseSchema": {"example": said}}}),
        json!({"options": {"pageToken": "p", "eos_token": "</s>", "use_auth": true}}),
        json!({"max_tokens": 1, "stop_tokens": ["a"], "prompt_cache_key": "k"}),
    ] {
        assert_eq!(post(&body.to_string()).json::<Value>(), Some(body));
    }
}

#[test]
fn an_echo_is_masked_however_it_is_escaped() {
    let key = "AB/cd+0123456789=";
    for echo in [
        r"AB\/cd+0123456789=",
        r"AB\\\/cd\\u002b0123456789\\u003D",
        "AB%2Fcd%2b0123456789%3D",
        "%41B%252Fcd%252B0123456789%253D",
        r"AB\u0026#x2F;cd&#43;0123456789&equals;",
    ] {
        // The second place lies across the edge of what is searched at a time.
        for padding in [0, (1 << 20) - 20] {
            let around = |text: &str| format!(r#"["{}\n\\{text}\"%"]"#, "x".repeat(padding));
            let request = request("/", &[("x-api-key", key)], b"", &[]);
            let tape = tape(recorder(request), around(echo).as_bytes());
            assert!(body(&tape) == around(&"*".repeat(echo.len())).as_bytes(), "{echo}");
        }
    }
}

#[test]
fn an_echo_inside_base64_is_masked_and_still_decodes() {
    let base64 = base64_simd::STANDARD;
    let basic = format!("Basic {}", base64.encode_to_string(format!("me:{SECRET}")));
    for before in ["", "a", "ab"] {
        let request = request("/", &[("authorization", &basic)], b"", &[]);
        let echo = base64.encode_to_string(format!("{before}{SECRET} is wrong"));
        let decoded = base64.decode_to_vec(body(&tape(recorder(request), echo.as_bytes())));
        let decoded = String::from_utf8(decoded.unwrap()).unwrap();
        assert!(decoded.contains(&"*".repeat(15)) && decoded.ends_with(" is wrong"), "{decoded}");
    }
}

#[test]
fn the_domain_beside_a_secret_is_not_masked_in_an_answer() {
    let secrets = json!([{"domain": "api.example.com", "value": SECRET}]);
    let request = post(&json!({"tools": [{"domain_secrets": secrets}]}).to_string());
    assert!(!tape(recorder(request), b"I called api.example.com").masked());
}
