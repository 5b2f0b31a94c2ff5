//! `encode`, run as a user runs it.

use std::io::{Seek, Write};
use std::process::{Command, Output};

use wirefold::{Collapser, Dialect, Outcome};

const RESULT: &str = r#"{
  "dialect": "anthropic", "outcome": "complete", "id": "m1", "model": "m",
  "choices": [{"blocks": [{"type": "text", "text": "Tromsø"}], "finish_reason": "end_turn", "stop": "end"}]
}"#;

fn encode(args: &[&str], stdin: impl AsRef<[u8]>) -> (i32, Vec<u8>, String) {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(stdin.as_ref()).and_then(|()| input.rewind()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_wirefold"));
    let Output { status, stdout, stderr } =
        command.arg("encode").args(args).stdin(input).output().unwrap();
    (status.code().unwrap(), stdout, String::from_utf8(stderr).unwrap())
}

fn collapse(bytes: &[u8]) -> wirefold::Collapsed {
    let mut collapser = Collapser::detect();
    collapser.push(bytes);
    collapser.finish()
}

#[test]
fn every_dialect_is_written() {
    for &dialect in Dialect::ALL {
        let (status, stream, _) =
            encode(&["--dialect", dialect.name(), "--piece-size", "1"], RESULT);
        let back = collapse(&stream).into_whole().unwrap();
        assert_eq!((status, back.dialect, &*back.text()), (0, Some(dialect), "Tromsø"));
    }
}

#[test]
fn reports_go_to_standard_error() {
    let (status, body, stderr) = encode(&["--dialect", "ollama", "--native"], RESULT);
    assert_eq!((status, &*stderr), (0, "wirefold: id: left out: ollama has no place for it\n"));
    assert_eq!(body.iter().filter(|&&byte| byte == b'\n').count(), 1);
    assert_eq!(collapse(&body).text(), "Tromsø");
}

#[test]
fn a_file_is_read_as_people_save_it() {
    let expected = encode(&["--dialect", "anthropic"], RESULT);
    let windows = format!("\u{feff}{}\r\n", RESULT.replace('\n', "\r\n"));
    for saved in [windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), windows.into_bytes()]
    {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, saved).unwrap();
        assert_eq!(
            encode(&["--dialect", "anthropic", file.path().to_str().unwrap()], ""),
            expected
        );
    }
}

#[test]
fn a_result_that_is_not_whole_is_written_with_status_1() {
    for outcome in [Outcome::Truncated, Outcome::Error] {
        let result = RESULT.replace("complete", &outcome.to_string());
        let (status, stream, stderr) = encode(&["--dialect", "openai-chat"], result);
        assert_eq!((status, collapse(&stream).outcome()), (1, outcome));
        assert!(stderr.lines().last().unwrap().contains(&outcome.to_string()), "{stderr}");
    }
}

#[test]
fn anything_but_a_result_gives_no_output() {
    for input in ["", "{}", "[1]", "data: {}\n\n", &RESULT.repeat(2)] {
        let (status, stdout, stderr) = encode(&["--dialect", "gemini"], input);
        assert_eq!((status, stdout.len(), stderr.lines().count()), (2, 0, 1), "{input}");
    }
    assert_eq!(encode(&["--dialect", "gemini", "--piece-size", "0"], RESULT).0, 2);
    assert_eq!(encode(&[], RESULT).0, 2);
}
