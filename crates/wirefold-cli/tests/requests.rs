//! `sniff`, `check` and `translate`, run as a user runs them.

use std::fs;
use std::io::{Seek, Write};
use std::process::Command;

use flate2::write::GzEncoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

#[derive(Debug, PartialEq)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Runs in the corpus folder, with `stdin` as standard input.
fn wirefold<'a>(args: impl IntoIterator<Item = &'a str>, stdin: &[u8]) -> Run {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(stdin).unwrap();
    input.rewind().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_wirefold"));
    let output = command.args(args).current_dir(testkit::corpus("")).stdin(input).output().unwrap();
    Run {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

fn run(line: &str, stdin: impl AsRef<[u8]>) -> Run {
    wirefold(line.split(' '), stdin.as_ref())
}

const MISLABELLED: &str = r#"{"top_k": 1, "messages": [{"role": "user", "content": [
  {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "R0lGODlhAwACAAAAACw="}},
  {"type": "text", "text": "Grüße 🌍"}
]}]}
"#;

#[test]
fn sniff_gives_a_line_per_file_and_goes_on_past_a_missing_one() {
    let files = "attachments/progressive-large-exif.jpg missing attachments/windows-1252.txt -";
    let sniffed = run(&format!("sniff {files}"), "%PDF-1.7 secret");
    let expected = "attachments/progressive-large-exif.jpg: image/jpeg, 321x45\n\
        attachments/windows-1252.txt: text, windows-1252 (a guess), 43 characters\n\
        Skipped binary file standard input: This PDF cannot be included as text. \
        Read it by pages, a few at a time (for example pages 1-5).\n";
    assert_eq!((sniffed.status, &*sniffed.stdout), (2, expected));
    assert!(sniffed.stderr.starts_with("wirefold: cannot read missing: "));
}

#[test]
fn sniff_json_has_the_fields_that_apply() {
    let text = "é".repeat(20_000);
    let expected = json!({"file": "-", "kind": "text", "encoding": "utf-8", "text": text});
    assert_eq!(run("sniff --json", &text).json(), expected);
    let binary = run("sniff --json", text + "\0");
    assert_eq!((binary.status, &binary.json()["kind"]), (0, &json!("binary")));
    assert_eq!(binary.json().get("text"), None);
}

#[test]
fn check_prints_a_line_per_finding() {
    let expected = Run {
        status: 1,
        stdout: "/messages/0/content/0: media_type_mismatch: the declared type is \"image/png\", \
            but the data is image/gif; declare \"image/gif\"\n"
            .into(),
        stderr: "wirefold: standard input: 1 blocking finding; \
            not retryable until the request is changed\n"
            .into(),
    };
    assert_eq!(run("check --provider anthropic", MISLABELLED), expected);
}

#[test]
fn advice_alone_exits_with_zero() {
    let line =
        "check --json --provider gemini --max-images 7 requests/check-tool-image-budget.json";
    let checked = run(line, "");
    let first = &checked.json()["findings"][0];
    assert_eq!((checked.status, &first["blocking"]), (0, &json!(false)));
    assert_eq!(first["retryable"], false);
}

#[test]
fn repair_prints_a_payload_only_as_json() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("fixed.json");
    let args = ["check", "--provider", "openai", "--repair", "--output", file.to_str().unwrap()];
    let plain = wirefold(args, MISLABELLED.as_bytes());
    assert!(
        plain.status == 0 && plain.stdout.ends_with("(fixed)\n") && !plain.stdout.contains("R0lG")
    );
    let fixed = MISLABELLED.replace("image/png", "image/gif");
    assert_eq!(fs::read_to_string(file).unwrap(), fixed);

    let json = run("check --provider openai --repair --json", MISLABELLED).json();
    assert_eq!(
        (&json["findings"], &json["fixed"][0]["kind"]),
        (&json!([]), &json!("media_type_mismatch"))
    );
    assert_eq!(json["request"], serde_json::from_str::<Value>(&fixed).unwrap());
}

#[test]
fn translate_refuses_or_reports() {
    let refused = run("translate", MISLABELLED);
    assert!(refused.status == 1 && refused.stdout.is_empty());
    assert!(refused.stderr.contains("media_type_mismatch"));
    let refused = run("translate --json", MISLABELLED);
    assert_eq!(
        (refused.status, &refused.json()["findings"][0]["path"]),
        (1, &json!("/messages/0/content/0"))
    );

    let repaired = run("translate --repair", MISLABELLED);
    assert_eq!((repaired.status, repaired.stderr.lines().count()), (0, 2));
    let json = run("translate --repair --json", MISLABELLED).json();
    assert_eq!(
        (&json["request"], &json["reports"][1]["path"]),
        (&repaired.json(), &json!("/top_k"))
    );
}

#[test]
fn omit_names_what_it_replaced_and_leaves_a_sendable_request() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("sendable.json");
    let line = "check --provider openai --max-images 0 --omit";
    let args = line.split(' ').chain(["--output", file.to_str().unwrap()]);
    let plain = wirefold(args, MISLABELLED.as_bytes());
    assert!(plain.status == 0 && plain.stdout.ends_with("replaced by a note: image_count\n"));
    assert!(fs::read_to_string(file).unwrap().contains("[image omitted: image_count]"));

    let json = run(&format!("{line} --repair --json"), MISLABELLED).json();
    assert_eq!(json["findings"], json!([]));
    assert_eq!(json["reports"][1]["path"], "/messages/0/content/0");
    assert_eq!(run("translate --max-image-bytes 1 --omit", MISLABELLED).status, 0);
}

#[test]
fn translate_takes_a_client_a_target_and_a_model() {
    let request = r#"{"contents": [{"parts": [{"text": "Hi"}]}]}"#;
    let translated = run("translate --from gemini --target compatible --model m", request);
    let messages = json!([{"role": "user", "content": "Hi"}]);
    assert_eq!(translated.json(), json!({"model": "m", "messages": messages}));
    let streamed =
        run("translate --json --from gemini --stream --target bedrock --model m", request);
    assert_eq!(streamed.json()["path"], "/model/m/converse-stream");

    for (flags, why) in
        [("", "try --from gemini"), (" --from gemini", "--model"), (" --stream", "--from gemini")]
    {
        let failed = run(&format!("translate{flags}"), request);
        assert!(failed.status == 2 && failed.stderr.contains(why), "{failed:?}");
    }
}

#[test]
fn translate_applies_the_targets_limits() {
    let block = json!({"type": "image", "source": {"type": "url", "url": "https://a.test/b"}});
    let request =
        json!({"model": "m", "messages": [{"role": "user", "content": vec![block; 101]}]});
    let status = |flags| run(&format!("translate --target {flags}"), request.to_string()).status;
    assert_eq!(["responses", "anthropic", "anthropic --provider gemini"].map(status), [0, 1, 0]);
}

#[test]
fn like_reports_are_folded_except_in_json() {
    let block = json!({"type": "text", "text": "a", "cache_control": {}, "citations": []});
    let request =
        json!({"messages": vec![json!({"role": "user", "content": [block]}); 30], "top_k": 1});
    let why = "dropped: OpenAI Chat has no counterpart";
    let expected = format!(
        "wirefold: /messages/0/content/0/cache_control: {why} (and 29 more like it)\n\
         wirefold: /messages/0/content/0/citations: {why} (and 29 more like it)\n\
         wirefold: /top_k: {why}\n"
    );
    assert_eq!(run("translate", request.to_string()).stderr, expected);
    let json = run("translate --json", request.to_string()).json();
    assert_eq!(json["reports"].as_array().unwrap().len(), 61);
}

#[test]
fn a_key_cannot_steer_the_terminal() {
    let translated = run("translate", r#"{"system": "a", "messages": [], "\u001b[2J\n": 1}"#);
    assert!(translated.stderr.starts_with(r"wirefold: /\u{1b}[2J\n: dropped"));
}

#[test]
fn a_request_is_read_however_it_was_saved() {
    let gzip = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let zstd = |bytes: &[u8]| compress_to_vec(bytes, CompressionLevel::Fastest);
    let marked = format!("\u{feff}{}", MISLABELLED.replace('\n', "\r\n"));
    let (start, end) = MISLABELLED.as_bytes().split_at(50);
    let forms = [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        gzip(marked.as_bytes()),
        [zstd(start), zstd(end)].concat(),
        [&b"POST /v1/messages HTTP/1.1\r\nhost: a\r\n\r\n"[..], &gzip(start), &gzip(end)].concat(),
        format!("\nHTTP/1.1 100 Continue\r\n\r\nHTTP/2 200\r\na: b\r\n\r\n{MISLABELLED}\n\n")
            .into(),
        marked.into_bytes(),
        MISLABELLED.replace('\n', "\r").into(),
    ];
    let line = "check --provider openai --repair --json";
    let expected = run(line, MISLABELLED);
    for form in forms {
        assert_eq!(run(line, form), expected);
    }
}

#[test]
fn what_cannot_be_read_gives_no_output_and_says_why() {
    let cases: [(&[u8], &str); 6] = [
        (b"{\n  \"messages\": [}", "at line 2 column 16"),
        (b"HTTP/2 200\r\n\r\n{]", "at line 3 column 2"),
        (b"", "malformed JSON"),
        (br#"{"prompt": "hi"}"#, "unknown request shape"),
        (b"{\0}\0", "UTF-16 without a byte-order mark"),
        (b"\x1f\x8b\x08", "the gzip data is cut off"),
    ];
    for (input, why) in cases {
        for command in ["check --provider openai --json", "translate"] {
            let failed = run(command, input);
            assert_eq!((failed.status, &*failed.stdout), (2, ""));
            assert!(failed.stderr.contains(why), "{failed:?}");
        }
    }
}
