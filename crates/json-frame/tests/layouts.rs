//! Each layout's rules, at every cut. Expected values are model-labelled.

use json_frame::Parser;
use testkit::every_cut;

/// `expected` is the documents, then any error or `cut at OFFSET: BYTES`.
#[track_caller]
fn assert_reads(parser: Parser, stream: &str, expected: &[&str]) {
    for chunks in every_cut(stream.as_bytes()) {
        assert_eq!(read(parser.clone(), &chunks), expected, "{chunks:?}");
    }
}

fn read(mut parser: Parser, chunks: &[&[u8]]) -> Vec<String> {
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    let mut seen = Vec::new();
    for mut input in chunks.iter().copied() {
        while let Some(result) = parser.next(&mut input).transpose() {
            match result {
                Ok(document) => seen.push(text(document.bytes())),
                Err(error) => return [seen, vec![error.to_string()]].concat(),
            }
        }
    }
    seen.extend(
        parser.finish().map(|cut| format!("cut at {}: {}", cut.offset(), text(cut.bytes()))),
    );
    seen
}

#[test]
fn lines_are_not_looked_into() {
    let stream = "\u{FEFF}{\"a\":\r\n\r\n \t\n  not json \n{} {}\n";
    assert_reads(Parser::lines(), stream, &["{\"a\":", "not json ", "{} {}"]);
}

#[test]
fn a_last_line_with_no_newline_is_left_over() {
    assert_reads(Parser::lines().with_offset(10), "{}\n{}", &["{}", "cut at 13: {}"]);
    assert_reads(Parser::lines(), "{}\n ", &["{}"]);
    assert_reads(Parser::lines(), "", &[]);
}

#[test]
fn an_array_gives_each_kind_of_element() {
    let elements = [r#"{"a":["]",{}]}"#, r#""\\""#, r#""\",""#, "-1e3", "[[]]", "null"];
    assert_reads(Parser::array(), &format!(" [{}]\n", elements.join(",\r\n")), &elements);
    assert_reads(Parser::array(), "[ ]", &[]);
}

#[test]
fn an_array_with_no_closing_bracket_is_left_over() {
    assert_reads(Parser::array(), "[{},{\"a", &["{}", "cut at 4: {\"a"]);
    assert_reads(Parser::array(), "[{}", &["{}", "cut at 3: "]);
    assert_reads(Parser::array(), "[12", &["cut at 1: 12"]);
    assert_reads(Parser::array(), "", &["cut at 0: "]);
}

#[test]
fn anything_around_an_array_is_an_error() {
    assert_reads(Parser::array(), " {}", &["expected the `[` of a JSON array at byte 1"]);
    assert_reads(
        Parser::array(),
        "[1] [",
        &["1", "data after the end of the JSON array at byte 4"],
    );
}

#[test]
fn documents_of_a_sequence_may_span_or_share_lines() {
    let stream = "{\n  \"a\": 1\n}\n[]\"b\" 2 3";
    let expected = ["{\n  \"a\": 1\n}", "[]", "\"b\"", "2", "cut at 21: 3"];
    assert_reads(Parser::sequence(), stream, &expected);
}

#[test]
fn an_escape_may_lie_anywhere_in_a_long_string() {
    for len in 0..140 {
        for escapes in [r"\\", r#"\"]"#, r#"\\\"]"#] {
            let document = format!("[\"{}{escapes}\"]", "x".repeat(len));
            assert_reads(Parser::sequence(), &format!("{document:200}"), &[&document]);
        }
    }
}
