//! The matching of OpenAI chat's tool-call deltas, beyond the quirks in the corpus.

use serde_json::json;
use wirefold::Dialect;

use crate::support::{blocks, chunk, collapse_every_way, named, sse};

/// The index as JSON, the id, the name and the arguments.
type Piece<'a> = [&'a str; 4];

#[track_caller]
fn assert_calls(pieces: &[Piece<'_>], expected: &[[&str; 3]], dropped: u64) {
    let stream = sse(pieces.iter().map(|[index, id, name, arguments]| {
        let function = json!({"name": name, "arguments": arguments});
        chunk(&format!(
            r#"{{"tool_calls":[{{"index":{index},"id":"{id}","function":{function}}}]}}"#
        ))
    }));
    let result = collapse_every_way(named(Dialect::OpenAiChat), stream);
    let calls: Vec<_> = result
        .tool_calls()
        .map(|call| [call.id.unwrap_or(""), call.name, call.arguments])
        .collect();
    assert_eq!((&calls[..], result.integrity.dropped_chunks), (expected, dropped));
}

#[test]
fn an_index_is_only_a_key() {
    let (huge, next) = ("9223372036854775808", "9223372036854775809");
    let pieces = [
        [huge, "a", "f", "[1"],
        [next, "b", "g", "[2"],
        ["3", "c", "h", "[3"],
        [huge, "", "", "]"],
        ["3.0", "", "", "]"],
    ];
    assert_calls(&pieces, &[["a", "f", "[1]"], ["b", "g", "[2"], ["c", "h", "[3]"]], 0);
}

#[test]
fn a_known_id_beats_the_index() {
    assert_calls(
        &[["0", "a", "f", "["], ["1", "b", "g", ""], ["1", "a", "", "]"]],
        &[["a", "f", "[]"], ["b", "g", "{}"]],
        0,
    );
}

#[test]
fn a_name_and_an_id_may_come_late() {
    assert_calls(&[["0", "", " ", "{"], ["0", "a", "f", "}"]], &[["a", "f", "{}"]], 0);
}

#[test]
fn arguments_with_nowhere_to_go_are_dropped() {
    assert_calls(&[["null", "", "", "{}"]], &[], 1);
    assert_calls(&[["0", "a", "", "{"], ["0", "", "", "}"]], &[], 1);
    assert_calls(&[["0", "", "", ""]], &[], 1);
}

#[test]
fn a_second_name_after_arguments_is_not_appended() {
    assert_calls(&[["0", "a", "f", "["], ["0", "", "g", "]"]], &[["a", "f", "[]"]], 0);
}

#[test]
fn a_repeat_adds_nothing_but_other_arguments_are_another_call() {
    let first = ["0", "a", "f", r#"{"n":1}"#];
    assert_calls(
        &[first, first, ["0", "a", "f", r#"{"n":2}"#]],
        &[["a", "f", r#"{"n":1}"#], ["a", "f", r#"{"n":2}"#]],
        0,
    );
}

#[test]
fn a_brace_in_a_string_does_not_complete_the_arguments() {
    assert_calls(
        &[["0", "", "f", r#"{"s":"}"#], ["0", "", "f", r#"{"}"#]],
        &[["", "f", r#"{"s":"}{"}"#]],
        0,
    );
}

#[test]
fn resending_needs_every_piece_to_extend_the_one_before() {
    assert_calls(&[["0", "a", "f", "{}"], ["0", "", "", "{}"]], &[["a", "f", "{}"]], 0);
    assert_calls(
        &[["0", "a", "f", "[1"], ["0", "", "", "[1,"], ["0", "", "", "2"]],
        &[["a", "f", "[1[1,2"]],
        0,
    );
    assert_calls(&[["0", "a", "f", "["], ["0", "", "", "[]]"]], &[["a", "f", "[[]]"]], 0);
}

#[test]
fn resent_arguments_can_be_followed_by_another_call() {
    let pieces = [["0", "", "f", "{"], ["0", "", "f", "{}"], ["0", "", "g", "{ }"]];
    assert_calls(&pieces, &[["", "f", "{}"], ["", "g", "{ }"]], 0);
}

#[test]
fn a_finish_reason_on_every_chunk_cuts_nothing_short() {
    let finishing =
        |delta: String| format!(r#"{{"choices":[{{"delta":{delta},"finish_reason":"stop"}}]}}"#);
    let call = |piece| {
        format!(r#"{{"tool_calls":[{{"function":{{"name":"f","arguments":"{piece}"}}}}]}}"#)
    };
    let halves = ["\\ud83d", "\\ude00"].map(|half| format!(r#"{{"content":"{half}"}}"#));
    let deltas = halves.into_iter().chain(["[", "[", "]]"].map(call));
    let result = collapse_every_way(named(Dialect::OpenAiChat), sse(deltas.map(finishing)));
    assert_eq!((&*result.text(), result.tool_calls().next().unwrap().arguments), ("😀", "[[]]"));
}

#[test]
fn a_repeated_call_can_bring_its_signature() {
    let call = |more| {
        chunk(&format!(r#"{{"tool_calls":[{{"id":"a","name":"f","arguments":"{{}}"{more}}}]}}"#))
    };
    let stream = sse([call(""), call(r#","extra_content":{"google":{"thought_signature":"s"}}"#)]);
    let expected =
        json!([{"type": "tool_call", "id": "a", "name": "f", "arguments": "{}", "signature": "s"}]);
    assert_eq!(blocks(&collapse_every_way(named(Dialect::OpenAiChat), stream)), expected);
}

#[test]
fn the_calls_of_a_body_are_distinct() {
    let body = r#"{"choices":[{"message":{"tool_calls":[{"id":"x","function":{"name":"a"}},{"id":"x","function":{"name":"b"}}]}}]}"#;
    let result = collapse_every_way(named(Dialect::OpenAiChat), body);
    assert_eq!(result.tool_calls().map(|call| call.name).collect::<Vec<_>>(), ["a", "b"]);
}
