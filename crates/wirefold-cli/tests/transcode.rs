//! `wirefold transcode`, on a pipe.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

const TEXT: &[u8] = b"data: {\"choices\":[{\"delta\":{\"content\":\"Hi\"}}]}\n\n";

fn start(arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wirefold"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    command.spawn().unwrap()
}

#[test]
fn a_token_is_printed_while_the_pipe_is_open_and_the_status_says_how_it_ended() {
    for (rest, status, last) in
        [("data: [DONE]\n\n", 0, "event: message_stop"), ("", 1, "event: error")]
    {
        let mut child = start(&["transcode", "--to", "anthropic"]);
        let (mut input, mut output) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        input.write_all(TEXT).unwrap();
        assert!(output.by_ref().lines().any(|line| line.unwrap().contains(r#""text":"Hi""#)));
        input.write_all(rest.as_bytes()).unwrap();
        drop(input);
        assert!(output.lines().any(|line| line.unwrap() == last));
        assert_eq!(child.wait().unwrap().code(), Some(status));
    }
}

#[test]
fn what_is_no_response_gives_no_output() {
    let mut child = start(&["transcode", "--to", "anthropic"]);
    child.stdin.take().unwrap().write_all(b"<html>Hello</html>").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
}

#[test]
fn collapse_prints_the_next_turns_message() {
    let mut child = start(&["collapse", "--format", "message"]);
    child.stdin.take().unwrap().write_all(&[TEXT, b"data: [DONE]\n\n"].concat()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.stdout, b"{\"role\":\"assistant\",\"content\":\"Hi\",\"refusal\":null}\n");
}
