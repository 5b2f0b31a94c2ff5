use testkit::every_cut;
use wirefold_tape::ErrorKind;

use super::*;

/// However the joined frames are cut, they come back, each at the time of its last byte.
fn assert_frames(media_type: &str, expected: &[impl AsRef<[u8]>]) {
    let expected: Vec<&[u8]> = expected.iter().map(AsRef::as_ref).collect();
    for chunks in every_cut(&expected.concat()) {
        let headers = headers(&[("content-type", media_type)]);
        let mut recorder = Recorder::new(post("{}"), StatusCode::OK, &headers, ms(0));
        let mut time_of_byte = Vec::new();
        for (at, chunk) in (1..).map(ms).zip(chunks) {
            recorder.push(chunk, at);
            time_of_byte.extend(chunk.iter().map(|_| at));
        }
        let tape = recorder.finish(Ending::Normal, ms(0)).unwrap();
        assert_eq!(tape.frames().iter().map(|f| &f.bytes[..]).collect::<Vec<_>>(), expected);
        let mut end = 0;
        for frame in tape.frames() {
            end += frame.bytes.len();
            assert_eq!(frame.at, time_of_byte[end - 1]);
        }
    }
}

#[test]
fn sse_blocks_keep_any_line_ending() {
    let blocks = ["\u{feff}data: é\n\n", "event: a\r\ndata: 🦀\r\n\r\n", "data: c\r\r", "data: cu"];
    assert_frames("text/event-stream", &blocks);
}

#[test]
fn a_comment_is_a_block_only_with_its_blank_line() {
    let blocks = [": ping\r\n\r\n", ":a\n:b\n\n", ": c\ndata: 1\n\n", "\ndata: 2\n\n", ": d\n"];
    assert_frames("text/event-stream", &blocks);
}

#[test]
fn ndjson_lines_keep_their_endings() {
    assert_frames("application/x-ndjson", &["{\"a\":\"é\"}\r\n", "{broken\n", "\n{}\n", "{\"cu"]);
}

#[test]
fn array_elements_take_the_separator_before_them() {
    assert_frames("application/json", &["[{\n \"a\": \"]\"\n}", "\n,\r\n{}", "\n]"]);
}

#[test]
fn eventstream_messages_are_frames_until_one_is_corrupt() {
    let mut corrupt = [message(b"3"), message(b"4")].concat();
    corrupt[20] ^= 1;
    assert_frames("application/vnd.amazon.eventstream", &[message(b"1"), message(b"2"), corrupt]);
}

#[test]
fn a_body_that_is_no_stream_is_one_frame() {
    assert_frames("application/json", &["{\n  \"a\": [1, 2]\n}\n"]);
    assert_frames("text/html", &["<p>\n\nbad gateway\n\n</p>"]);
    assert_frames("audio/mpeg", &[b"\xFF\xFB\n\n\x00"]);
}

#[test]
fn a_mislabelled_stream_is_framed_by_its_bytes() {
    assert_frames("application/json", &["data: 1\n\n", "data: 2\n\n"]);
    assert_frames("text/event-stream", &["{\"a\":1}\r\n", "{\"a\":2}\n"]);
}

#[test]
fn times_never_go_backwards() {
    let mut recorder = recorder(post("{}"));
    recorder.push(b"data: 1\n\n", ms(9));
    recorder.push(b"data: 2\n\n", ms(3));
    let tape = recorder.finish(Ending::Cut, ms(1)).unwrap();
    assert_eq!((tape.frames()[1].at, tape.ended_at()), (ms(9), ms(9)));
}

#[test]
fn the_limit_counts_bytes_and_frames() {
    let finish = |limit| {
        let mut recorder = recorder(post("{}")).with_limit(limit);
        recorder.push(b"data: 1\n\ndata: 2", ms(1));
        recorder.finish(Ending::Normal, ms(1)).map(|_| ()).map_err(|error| error.kind())
    };
    assert_eq!(finish(16 + 2 * 64), Ok(()));
    assert_eq!(finish(16 + 2 * 64 - 1), Err(ErrorKind::TooLarge));
}

#[test]
fn a_body_that_never_ends_is_let_go() {
    let mut recorder = recorder(post("{}")).with_limit(1000);
    (0..10_000).for_each(|at| recorder.push(b"data: again\n\n", ms(at)));
    assert!(format!("{recorder:?}").contains("bytes: 0"));
    assert_eq!(recorder.finish(Ending::Left, ms(0)).unwrap_err().kind(), ErrorKind::TooLarge);
}
