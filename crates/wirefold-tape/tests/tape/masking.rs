//! A credential that stands outside its own field, and the tokens that responses issue.

use base64_simd::{STANDARD, URL_SAFE};
use serde_json::{Value, json};
use wirefold::{Collapsed, Dialect, Encoder};
use wirefold_tape::{ErrorKind, KnownCredentials, Library};

use super::*;

const KEY: &str = "sk-Zq7/Wx+93kLmN0pRsT5vYb";

fn keyed(key: &str, target: &str, body: &str) -> Request {
    request(target, &[("x-api-key", key)], body.as_bytes(), &[])
}

fn library(tape: Tape) -> Library {
    let mut library = Library::new(&[]);
    library.insert("t", tape);
    library
}

fn answer(block: Value) -> Collapsed {
    let choice = json!({"blocks": [block], "stop": "end"});
    serde_json::from_value(json!({"outcome": "complete", "choices": [choice]})).unwrap()
}

fn spellings(key: &str) -> Vec<String> {
    let each = |spell: fn(u8) -> String| key.bytes().map(spell).collect::<String>();
    let mut all = vec![
        key.to_owned(),
        key.replace('/', "\\/"),
        key.replace('/', "%2F").replace('+', "%2b"),
        each(|byte| format!("%{byte:02X}")),
        each(|byte| format!("\\u{byte:04x}")),
        each(|byte| format!("&#{byte};")),
        each(|byte| format!("{byte:02x}")),
    ];
    for before in ["", "a", "ab"] {
        all.extend([STANDARD, URL_SAFE].map(|it| it.encode_to_string(format!("{before}{key}!"))));
    }
    all
}

#[test]
fn a_key_is_masked_in_every_dialect_spelling_and_place_at_every_cut() {
    for (dialect, spelled) in
        Dialect::ALL.iter().flat_map(|it| spellings(KEY).into_iter().map(move |text| (it, text)))
    {
        let said = format!("it is {spelled}.");
        let arguments = json!({"key": said}).to_string();
        for block in [
            json!({"type": "text", "text": said}),
            json!({"type": "reasoning", "text": said}),
            json!({"type": "tool_call", "id": "c", "name": "f", "arguments": arguments}),
        ] {
            for size in [1, 2, 7, 19] {
                let stream =
                    Encoder::new(*dialect).with_piece_size(size).encode(&answer(block.clone()));
                let tape = tape(recorder(keyed(KEY, "/", "")), stream.bytes());
                let (before, after) = (wirefold::collapse(stream.bytes()), tape.collapse());
                let read = format!("{after:?}");
                let middle = &spelled[spelled.len() / 3..][..8];
                assert!(
                    !read.contains(&middle.escape_debug().to_string()),
                    "{dialect} {size} {read}"
                );
                assert_eq!(after.is_whole(), before.is_whole(), "{dialect} {size} {read}");
                assert_eq!(tape.body().len(), stream.bytes().len());
            }
        }
    }
}

#[test]
fn calls_that_take_turns_and_events_of_plain_text_are_joined_too() {
    let call = |index, piece: &str| {
        let call = json!({"index": index, "function": {"arguments": piece}});
        format!("data: {}\n\n", json!({"choices": [{"delta": {"tool_calls": [call]}}]}))
    };
    let (start, end) = KEY.split_at(11);
    let plain = format!("data: {start}\n\ndata: {end}\n\n");
    for stream in [[call(0, start), call(1, "other"), call(0, end)].concat(), plain] {
        let file = tape(recorder(keyed(KEY, "/", "")), stream.as_bytes()).to_json();
        assert!(!file.contains(start) && !file.contains(end), "{file}");
    }
}

#[test]
fn a_key_in_a_prompt_or_the_path_is_masked_and_any_key_matches_there() {
    let ask = |header: &str, key: &str, word: &str| {
        let body = json!({"messages": [{"content": format!("{word} {key} and {key}")}]});
        keyed(
            header,
            &format!("/bot{key}/send?note={}", key.replace('+', "%2B")),
            &body.to_string(),
        )
    };
    let tape = tape(recorder(ask(KEY, KEY, "use")), b"");
    assert!(!tape.to_json().contains("93kLmN"));
    let mut library = library(tape);
    for (header, key) in [(KEY, KEY), ("replay", KEY), ("replay", "replay"), ("x", "*****")] {
        library.play(&ask(header, key, "use")).unwrap();
    }
    assert!(library.play(&ask("replay", "replay", "use also")).is_err());
    let miss = library.play(&ask(KEY, KEY, "lose")).unwrap_err().to_string();
    assert!(miss.contains("lose <wirefold:masked>") && !miss.contains("Zq7"), "{miss}");
}

#[test]
fn a_password_with_spaces_and_accents_is_masked() {
    let body = json!({"password": "blåbær \"og\" fløte"}).to_string();
    for echo in [r#"blåbær \"og\" fløte"#, r#"bl\u00e5b\u00e6r \"og\" fl\u00f8te"#] {
        let tape = tape(recorder(post(&body)), format!("[\"{echo}\"]").as_bytes());
        assert_eq!(tape.body(), &format!("[\"{}\"]", "*".repeat(echo.len())));
    }
}

#[test]
fn a_short_key_is_masked_in_an_error_where_it_stands_alone() {
    let refusal = |key| {
        let recorder =
            Recorder::new(keyed(key, "/", ""), StatusCode::UNAUTHORIZED, &headers(&[]), ms(0));
        body(&tape(recorder, br#"{"error":"test is no key: latest error","code":null}"#))
    };
    assert_eq!(refusal("test"), br#"{"error":"**** is no key: latest error","code":null}"#);
    assert_eq!(refusal("error"), br#"{"error":"test is no key: latest *****","code":null}"#);
    assert_eq!(refusal("null"), br#"{"error":"test is no key: latest error","code":null}"#);
}

#[test]
fn an_issued_token_is_masked_there_and_in_later_exchanges() {
    let token = "ya29.Tk4fG8hJ2kL6mN0p";
    for login in [
        json!({"access_token": token, "token_type": "Bearer"}).to_string(),
        json!({"client_secret": {"value": token, "kind": "Bearer"}}).to_string(),
        json!([{"url": format!("https://a.test/Bearer?X-Amz-Signature={token}")}]).to_string(),
        format!("access_token={token}&token_type=Bearer"),
        format!("<Credentials><SessionToken>{token}</SessionToken><T>Bearer</T></Credentials>"),
    ] {
        let known = KnownCredentials::default();
        let first = tape(recorder(post("").with_known(&known)), login.as_bytes());
        let stars = "*".repeat(token.len());
        assert_eq!(first.body(), &login.replace(token, &stars));

        let carrying = |token: &str| post(&json!({"session": token}).to_string());
        let later = tape(recorder(carrying(token).with_known(&known)), token.as_bytes());
        assert!(!later.to_json().contains(token));
        library(later).play(&carrying(&stars)).unwrap();
    }
}

#[test]
fn what_only_sounds_like_an_issued_token_stays() {
    let schema =
        json!({"properties": {"api_key": {"type": "string"}}, "default": {"password": "a"}});
    let call =
        json!({"type": "tool_use", "id": "c", "name": "f", "input": {"password": "hunter2"}});
    for answer in [
        json!({"result": {"tools": [{"inputSchema": schema}]}}),
        json!({"nextPageToken": "0123456789abcdef0123", "tokens": [{"token": "Hello"}]}),
        json!({"errors": {"password": "is required"}}),
        json!({"type": "message", "role": "assistant", "content": [call], "stop_reason": "tool_use"}),
    ] {
        assert!(!tape(recorder(post("")), answer.to_string().as_bytes()).masked(), "{answer}");
    }
}

#[test]
fn a_request_finds_its_tape_when_its_key_is_also_a_members_name() {
    // The placeholder sorts before `model`, and the keys after it.
    let sent = |key, uses| keyed(key, "/", &json!({"model": "m", key: uses}).to_string());
    let recorded = || recorder(sent(KEY, 1));
    for tape in [recorded().finish(Ending::Normal, ms(0)).unwrap(), tape(recorded(), b"")] {
        assert_eq!(tape.request().body_json(), r#"{"<wirefold:masked>":1,"model":"m"}"#);
        let mut library = library(tape);
        assert!(library.play(&sent(KEY, 1)).is_ok());
        assert!(library.play(&sent("sk-another-key-0123", 1)).is_ok());
        assert!(library.play(&sent(KEY, 2)).is_err());
    }
}

#[test]
fn a_request_that_cannot_be_masked_gets_no_other_requests_tape() {
    let sent = |body| keyed("1234567890", "/1234567890", body);
    let mut library = library(tape(recorder(sent("{}")), b""));
    assert!(library.play(&sent("{}")).is_ok());
    assert!(library.play(&sent(r#"{"id":1234567890}"#)).is_err());
}

#[test]
fn where_a_credential_cannot_be_masked_there_is_no_tape() {
    let two_names = json!({KEY: 1, KEY.replace('/', "%2F"): 2}).to_string();
    let packed = headers(&[("content-encoding", "lzma")]);
    let (start, end) = KEY.split_at(11);
    let lines = format!(
        "data: {}\n\ndata: {}\n\n",
        json!({"choices": [{"delta": {"content": start}}]}),
        json!({"choices": [{"delta": {"content": [{"type": "text", "text": end}]}}]})
    );
    for (mut recorder, body) in [
        (Recorder::new(keyed(KEY, "/", ""), StatusCode::OK, &packed, ms(0)), "?"),
        (recorder(keyed("1234567890", "/", "[1234567890]")), ""),
        (recorder(keyed(KEY, "/", &two_names)), ""),
        (recorder(keyed(KEY, "/", "")), &lines),
    ] {
        recorder.push(body.as_bytes(), ms(1));
        assert_eq!(
            recorder.finish(Ending::Normal, ms(1)).unwrap_err().kind(),
            ErrorKind::Unmaskable
        );
    }
}
