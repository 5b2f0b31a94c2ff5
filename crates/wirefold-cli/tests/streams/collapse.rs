//! Formats, exit statuses and pipes.

use std::io::{Read, Write};

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_whole_stream_gives_one_line_at_any_chunk_size() {
    let whole = run(&format!("collapse {ANTHROPIC}"), "");
    assert_eq!((whole.status, &whole.stderr[..], whole.stdout.lines().count()), (0, "", 1));
    assert_eq!(whole.json()["choices"][0]["blocks"][3]["text"], "Go left.");
    assert_eq!(run("collapse --chunk-size 1 --dialect anthropic -", sample(ANTHROPIC)), whole);
    assert_eq!(run("collapse --chunk-size 0", sample(ANTHROPIC)).status, 2);
}

#[test]
fn a_flawed_stream_gives_its_result_and_one_line_on_why() {
    let cut = run("collapse", token("Hi") + "data: {\"cho");
    cut.complains(1, "standard input: truncated: the bytes stop inside an event");
    assert_eq!(cut.json()["choices"][0]["blocks"][0]["text"], "Hi");
    run("collapse", token("Hi") + "data: {oops}\n\n" + STOP).complains(1, "1 dropped chunk");
    let hostile = r#"{"error":{"message":"two\nlines \u001b[2J"}}"#;
    run("collapse", hostile).complains(1, r"two\nlines \u{1b}[2J");
}

#[test]
fn an_error_gets_its_class_from_the_head_and_the_body() {
    let files = ["faults", "endings"].map(|it| testkit::files_under(&testkit::corpus(it)));
    let mut checked = 0;
    for path in files.concat().iter().filter(|path| path.extension().unwrap() == "http") {
        let expected = std::fs::read(path.with_extension("expected.json")).unwrap();
        let expected: Value = serde_json::from_slice(&expected).unwrap();
        for (pointer, value) in expected["has"].as_object().into_iter().flatten() {
            let command = format!("collapse --dialect {}", expected["dialect"].as_str().unwrap());
            let result = run(&command, std::fs::read(path).unwrap()).json();
            assert_eq!(
                result.pointer(pointer).unwrap_or(&Value::Null),
                value,
                "{}",
                path.display()
            );
            checked += 1;
        }
    }
    assert!(checked > 8);
}

#[test]
fn a_document_of_another_api_gives_no_output() {
    let models = run("collapse", r#"{"object":"list","data":[{"id":"m"}]}"#);
    assert_eq!((models.status, &models.stdout[..]), (2, ""));
}

#[test]
fn one_bad_file_does_not_stop_the_others() {
    let error = "quirks/anthropic/error-event.sse";
    let all = run(&format!("collapse {OLLAMA} missing.sse quirks {error} {BEDROCK}"), "");
    let dialect = |line| serde_json::from_str::<Value>(line).unwrap()["dialect"].clone();
    let dialects: Vec<_> = all.stdout.lines().map(dialect).collect();
    assert_eq!(dialects, ["ollama", "anthropic", "bedrock-converse"]);
    let named: Vec<_> = all.stderr.lines().filter_map(|line| line.split(": ").nth(1)).collect();
    assert_eq!((all.status, &named[..]), (2, &["missing.sse", "quirks", error][..]));
    assert_eq!(run(&format!("collapse {error} {OLLAMA}"), "").status, 1);
}

#[test]
fn text_is_printed_while_the_input_is_open() {
    let mut child = spawn("collapse --format text");
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(token("one ").as_bytes()).unwrap();
    let mut first = [0; 4];
    child.stdout.as_mut().unwrap().read_exact(&mut first).unwrap();
    stdin.write_all((token("two") + STOP).as_bytes()).unwrap();
    drop(stdin);
    let rest = child.wait_with_output().unwrap();
    assert_eq!((&first, &rest.stdout[..], rest.status.code()), (b"one ", &b"two\n"[..], Some(0)));
}

#[test]
fn text_says_when_the_result_differs_from_it() {
    let markup =
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.";
    let harmony = run("collapse --format text", token(markup) + STOP);
    harmony.complains(0, "its markup");
    assert_eq!(harmony.stdout.trim_end(), markup);

    let revised = |last: &str| {
        let events = [
            json!({"type": "response.output_text.delta", "output_index": 0, "delta": "Left"}),
            json!({"type": "response.output_text.done", "output_index": 0, "text": last}),
            json!({"type": "response.completed", "response": {"status": "completed"}}),
        ];
        run("collapse --format text", events.map(|event| format!("data: {event}\n\n")).concat())
    };
    revised("Right").complains(0, "revised");
    let longer = revised("Left, then right");
    assert_eq!((&longer.stdout[..], &longer.stderr[..]), ("Left, then right\n", ""));

    let call = "collapse --format text quirks/openai-chat/tool-index-missing.sse";
    run(call, "").complains(0, "a tool call and no text");
}

#[test]
fn reading_ends_when_the_collapser_stops() {
    let mut corrupt = sample(BEDROCK);
    corrupt[250] ^= 1;
    for command in ["collapse", "inspect"] {
        let mut child = spawn(command);
        let mut still_open = child.stdin.take().unwrap();
        still_open.write_all(&corrupt).unwrap();
        assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1));
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for command in ["collapse", "collapse --format text", "inspect"] {
        let mut child = spawn(command);
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(&sample(ANTHROPIC)).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
    }
}

#[test]
fn a_wrong_dialect_is_corrected() {
    for (path, wrong, right) in [
        (ANTHROPIC, "openai-chat", "anthropic"),
        (ANTHROPIC, "bedrock-converse", "anthropic"),
        (ANTHROPIC, "ollama", "anthropic"),
        (BEDROCK, "gemini", "bedrock-converse"),
        (OLLAMA, "cohere", "ollama"),
    ] {
        for command in ["collapse", "collapse --chunk-size 1", "inspect"] {
            let run = run(&format!("{command} --dialect {wrong} {path}"), "");
            run.complains(2, &format!("seems to be {right}, not {wrong}"));
            assert_eq!(run.stdout, "");
        }
    }
}

#[test]
fn a_named_dialect_reads_a_stream_too_short_to_detect() {
    let start = "data: {\"id\":\"chatc";
    run("collapse", start).complains(2, "server-sent events, but nothing in it shows a known");
    let named = run("collapse --dialect openai-chat", start);
    assert_eq!((named.status, &named.json()["outcome"]), (1, &json!("truncated")));
}

#[test]
fn a_tape_collapses_to_the_result_stored_in_it() {
    let tapes = testkit::files_under(&testkit::corpus("tapes"));
    let tapes: Vec<_> = tapes.iter().filter(|path| path.extension().unwrap() == "json").collect();
    assert!(!tapes.is_empty());
    for path in tapes {
        let file = std::fs::read(path).unwrap();
        let stored = &serde_json::from_slice::<Value>(&file).unwrap()["result"];
        let result = run("collapse", gzip(&file)).json();
        for key in ["dialect", "outcome", "choices", "error"] {
            assert!(includes(&result[key], &stored[key]), "{key} of {path:?}");
        }
    }
}

/// Later releases may add keys.
fn includes(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (_, Value::Object(old)) => old.iter().all(|(key, old)| includes(&new[key], old)),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| includes(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn a_tape_says_how_it_ended_or_why_it_is_unreadable() {
    let cut = tape(200, &[(100, &token("Hi"))], "cut", 900);
    run("collapse", &cut).complains(1, "the upstream cut the connection");
    run("collapse", &cut[..60]).complains(2, "damaged tape");
    run("collapse", cut.replace("_tape\": 1", "_tape\": 2")).complains(2, "version 2 tape");
    let failed = tape(503, &[(90, "{\"busy\":true}")], "normal", 90);
    run("collapse", failed).complains(1, "HTTP 503: {\"busy\":true}");
}

#[test]
fn a_tape_may_have_its_keys_sorted() {
    let file = tape(200, &[(100, &token("Hi")), (110, STOP)], "normal", 110);
    let version = "\"wirefold_tape\": 1";
    let sorted = file.replace(&format!("{version}, "), "");
    let sorted = format!("{}, {version}}}", sorted.strip_suffix('}').unwrap());
    assert_eq!(run("collapse", sorted), run("collapse", file));
    run("collapse", r#"{"result":null,"error":{"message":"no tape"}}"#).complains(1, "no tape");
}

#[test]
fn native_is_a_body_with_the_same_message() {
    for path in [ANTHROPIC, BEDROCK, GEMINI_ARRAY, OLLAMA] {
        let native = run("collapse --format native", sample(path));
        assert_eq!((native.status, native.stdout.lines().count()), (0, 1), "{native:?}");
        let (again, streamed) = (run("collapse", &native.stdout), run("collapse", sample(path)));
        assert_eq!(again.json()["choices"], streamed.json()["choices"], "{path}");
    }
    let anthropic = run("collapse --format native", sample(ANTHROPIC)).json();
    assert_eq!(anthropic["content"][3], json!({"type": "text", "text": "Go left."}));
}

#[test]
fn native_reports_what_it_made_up_and_what_was_missing() {
    let cut = run("collapse --format native", token("Hi"));
    assert_eq!((cut.status, &cut.json()["choices"][0]["message"]["content"]), (1, &json!("Hi")));
    let lines: Vec<_> = cut.stderr.lines().collect();
    assert!(lines.len() > 1 && lines[lines.len() - 1].contains("truncated"), "{lines:?}");
}
