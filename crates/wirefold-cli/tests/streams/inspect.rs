//! What a person sees. The snapshots are model-labelled.

use std::io::{BufRead, BufReader, Write};

use insta::assert_snapshot;

use crate::support::*;

fn report(status: i32, stream: impl AsRef<[u8]>) -> String {
    let run = run("inspect", stream);
    assert_eq!((run.status, run.stderr.lines().count()), (status, status as usize), "{run:?}");
    run.stdout
}

#[test]
fn clean() {
    assert_snapshot!(report(0, sample(ANTHROPIC)));
}

#[test]
fn cut() {
    assert_snapshot!(report(1, &sample(ANTHROPIC)[..900]));
}

#[test]
fn no_ending() {
    let lines = sample_text(OLLAMA);
    assert_snapshot!(report(1, lines.split_inclusive('\n').take(2).collect::<String>()));
}

#[test]
fn corrupt() {
    let mut stream = sample(BEDROCK);
    stream[250] ^= 1;
    assert_snapshot!(report(1, stream));
}

#[test]
fn dropped_under_headers() {
    let long = token(&"日本語 ".repeat(40)).replace("\"}}", "\"oops}}");
    let text = ["HTTP/2 200\r\nserver: x\r\n\r\n", &token("a"), &token("b"), &long].concat();
    let stream = [text.as_bytes(), b"data: {\"a\":\"\xff\"}\n\ndata: 7\n\n", STOP.as_bytes()];
    assert_snapshot!(report(1, stream.concat()));
}

#[test]
fn failed() {
    assert_snapshot!(report(1, sample("quirks/anthropic/error-event.sse")));
}

#[test]
fn refused_with_a_body_on_several_lines() {
    let body = "{\n  \"error\": {\n    \"code\": 429,\n    \"message\": \"Slow down\"\n  }\n}\n";
    assert_snapshot!(report(1, format!("HTTP/2 429\r\n\r\n{body}")));
}

#[test]
fn unparsed_harmony() {
    assert_snapshot!(report(1, sample("quirks/openai-chat/harmony-unknown-channel.sse")));
}

#[test]
fn broken_arguments() {
    let call = r#"{"index":0,"id":"c1","function":{"name":"find","arguments":"{\"city\":\"Os"}}"#;
    let choice = format!(r#"{{"delta":{{"tool_calls":[{call}]}},"finish_reason":"length"}}"#);
    assert_snapshot!(report(1, format!("data: {{\"choices\":[{choice}]}}\n\n")));
}

#[test]
fn tape_with_a_stall() {
    let (word, usage) =
        (token("la "), "data: {\"choices\":[],\"usage\":{\"completion_tokens\":8}}\n\n");
    let mut frames = Vec::from([100, 120, 140, 160].map(|ms| (ms, &word[..])));
    frames.push((500, ": keep-alive\n\n"));
    frames.extend([860, 880, 1080, 1100].map(|ms| (ms, &word[..])));
    frames.extend([(1105, usage), (1110, STOP)]);
    assert_snapshot!(report(0, tape(200, &frames, "normal", 1110)));
}

#[test]
fn all_gives_each_frame_its_line_and_time() {
    let word = token("la ");
    let tape = tape(200, &[(100, &word), (130, &word), (170, &word)], "cut", 5170);
    let report = run("inspect --all", tape).stdout;
    let rows = report.lines().filter(|line| line.ends_with("text \"la \""));
    let times: Vec<_> = rows.filter_map(|row| row.split_whitespace().nth(2)).collect();
    assert_eq!(times, ["100", "130", "170"]);
    assert!(report.contains("longest stall  5000 ms (after frame 3, at 170 ms)"), "{report}");
}

#[test]
fn no_text_of_a_stream_steers_the_terminal() {
    let hostile = "\x1b[2J\u{9b}\u{202e}\r";
    let error = serde_json::json!({"model": hostile, "error": {"message": hostile}});
    let events = format!(": {hostile}\n\nevent: {hostile}data: {hostile}\n\ndata: {error}\n\n");
    let run = run("inspect", token(hostile) + &events);
    let shown = run.stdout + &run.stderr;
    assert!(shown.contains(r"\u{1b}[2J") && !shown.contains(['\x1b', '\u{9b}', '\u{202e}', '\r']));
}

#[test]
fn rows_that_wait_for_a_dialect_are_bounded() {
    let run = run("inspect --all", ": ping\n".repeat(30_000) + &token("a") + STOP);
    assert_eq!((run.status, run.stdout.matches("(frames not listed)").count()), (0, 1));
    assert!(run.stdout.lines().count() < 15_000 && run.stdout.contains(" 30001 "));
}

#[test]
fn rows_are_printed_while_the_input_is_open() {
    let mut child = spawn("inspect");
    child.stdin.as_mut().unwrap().write_all((token("live") + ": ping\n\n").as_bytes()).unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().ends_with("text \"live\"")));
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1));
}

#[test]
fn inspect_agrees_with_collapse_on_cut_and_damaged_streams() {
    for stream in [ANTHROPIC, BEDROCK, GEMINI_ARRAY, OLLAMA].map(sample) {
        for at in (1..stream.len()).step_by(stream.len() / 12) {
            let mut damaged = stream.clone();
            damaged[at] ^= 0x80;
            for file in [&stream[..at], &damaged] {
                let (collapsed, inspected) = (run("collapse", file), run("inspect", file));
                assert_eq!(
                    (inspected.status, inspected.stderr),
                    (collapsed.status, collapsed.stderr)
                );
            }
        }
    }
}

#[test]
fn a_long_run_of_keep_alives_is_one_line_and_keeps_the_count() {
    let stream = token("a") + &": ping\r\n\r\n".repeat(20_000) + "data: {oops}\n\n" + STOP;
    let place = format!(":40003:8, frame 20002, byte {}", stream.find("oops").unwrap());
    let report = report(1, stream);
    assert!(report.contains("  2-20001  ") && report.contains(&place), "{report}");
}
