//! The rules of the standard, one at a time and at every cut. Expected values are model-labelled.

use std::time::Duration;

use sse_frame::{Parser, WriteError, write_comment, write_event};
use testkit::every_cut;

/// Each expected event is `name|id|data`.
#[track_caller]
fn assert_events(stream: impl AsRef<[u8]>, expected: &[&str]) {
    for chunks in every_cut(stream.as_ref()) {
        let (mut parser, mut seen) = (Parser::new(), Vec::new());
        for mut input in chunks.iter().copied() {
            while let Some(event) = parser.next(&mut input).unwrap() {
                let id = String::from_utf8_lossy(event.id());
                seen.push([event.name_str(), id, event.data_str()].join("|"));
            }
        }
        assert_eq!(seen, expected, "{chunks:?}");
    }
}

#[test]
fn lines_end_in_cr_lf_or_both() {
    for end in ["\n", "\r", "\r\n"] {
        let stream = "data:a\ndata:b\n\ndata:c\n\n".replace('\n', end);
        assert_events(stream, &["message||a\nb", "message||c"]);
    }
    assert_events(
        "data:a\n\rdata:b\r\n\ndata:c\r\r\n",
        &["message||a", "message||b", "message||c"],
    );
    assert_events("data:a\u{2028}\u{85}\x0B\x0Cb\n\n", &["message||a\u{2028}\u{85}\x0B\x0Cb"]);
}

#[test]
fn one_space_after_the_first_colon_is_dropped() {
    assert_events("data:  a: b \n\ndata:\tc\n\n", &["message|| a: b ", "message||\tc"]);
}

#[test]
fn a_field_needs_no_colon_but_its_exact_name() {
    assert_events("data\n\ndata\ndata\n\n", &["message||", "message||\n"]);
    assert_events("Data:a\ndata :b\n data:c\ndatax:d\n\n", &[]);
}

#[test]
fn the_last_name_counts_and_ends_with_its_block() {
    assert_events("event:a\ndata:1\nevent:b\n\ndata:2\n\n", &["b||1", "message||2"]);
    assert_events("event:a\n\ndata:1\n\nevent:a\nevent\ndata:2\n\n", &["message||1", "message||2"]);
}

#[test]
fn an_id_lasts_until_the_next_one_without_a_nul() {
    let stream = "id:1\n\ndata:a\n\nid:2\nid:3\0\ndata:b\n\nid\ndata:c\n\n";
    assert_events(stream, &["message|1|a", "message|2|b", "message||c"]);
}

#[test]
fn only_one_leading_byte_order_mark_is_dropped() {
    assert_events("\u{FEFF}data:a\n\n\u{FEFF}data:b\n\n", &["message||a"]);
    assert_events("\u{FEFF}\u{FEFF}data:a\n\n", &[]);
}

#[test]
fn invalid_utf8_is_replaced() {
    assert_events(b"event:\xFF\ndata:a\xE2\x82\n\n", &["\u{FFFD}||a\u{FFFD}"]);
}

#[test]
fn comments_and_an_unfinished_block_make_no_event() {
    assert_events(":a\n\ndata:b\n:c\ndata:d\n\ndata:e\nid:1\n", &["message||b\nd"]);
}

#[test]
fn retry_must_be_all_digits() {
    let mut parser = Parser::new();
    let mut input = &b"retry:0250\n\nretry:1s\nretry:+1\nretry:  1\nretry\ndata\n\n"[..];
    assert!(parser.next(&mut input).unwrap().is_some());
    assert_eq!(parser.retry(), Some(Duration::from_millis(250)));
}

#[test]
fn frames_show_what_events_hide() {
    let mut input = &b": ping\r\n\r\n{\"error\":\r\n1}\r\n\r\ndata: {}"[..];
    let mut parser = Parser::new().with_offset(100);

    let comment = parser.next_frame(&mut input).unwrap().unwrap();
    assert!(comment.is_comment());
    assert_eq!((comment.raw(), comment.range()), (&b": ping\r"[..], 100..107));

    let error = parser.next_frame(&mut input).unwrap().unwrap();
    assert_eq!((error.data(), error.range()), (None, 110..126));
    assert_eq!(error.ignored_lines().collect::<Vec<_>>(), [&b"{\"error\":"[..], b"1}"]);

    assert!(parser.next_frame(&mut input).unwrap().is_none());
    let leftover = parser.finish().unwrap();
    assert_eq!((leftover.offset(), leftover.frame().data()), (127, Some(&b"{}"[..])));
}

#[test]
fn written_text_stays_in_its_field() {
    let mut out = Vec::new();
    write_comment(&mut out, "a\rdata: b\n");
    out.extend(b"id:  7\nretry: 2000\n");
    write_event(&mut out, Some(" e:"), " c\r\r\nid: 8\n").unwrap();
    write_event(&mut out, None, "").unwrap();
    assert_events(&out, &[" e:| 7| c\n\nid: 8\n", "message| 7|"]);

    let mut parser = Parser::new();
    parser.next(&mut &out[..]).unwrap();
    assert_eq!(parser.last_event_id(), b" 7");
    assert_eq!(parser.retry(), Some(Duration::from_secs(2)));
}

#[test]
fn a_name_that_cannot_be_carried_writes_nothing() {
    let mut out = Vec::new();
    for text in ["a\nb", "a\r"] {
        assert_eq!(write_event(&mut out, Some(text), "data"), Err(WriteError::InvalidName));
    }
    assert_eq!(out, b"");
}
