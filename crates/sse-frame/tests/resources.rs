//! The frame limit, and what the parser copies, allocates and keeps.

use allocation_counter::measure;
use sse_frame::{Error, ErrorKind, Parser};

const MIB: usize = 1 << 20;

fn count_frames(parser: &mut Parser, stream: &[u8], chunk_size: usize) -> Result<usize, Error> {
    let mut count = 0;
    for mut input in stream.chunks(chunk_size) {
        while parser.next_frame(&mut input)?.is_some() {
            count += 1;
        }
    }
    Ok(count)
}

fn event_of(len: usize) -> Vec<u8> {
    [b"data:", &b"x".repeat(len - 7)[..], b"\n\n"].concat()
}

#[test]
fn the_default_limit_is_exactly_32_mib() {
    for chunk_size in [MIB, usize::MAX] {
        assert_eq!(count_frames(&mut Parser::new(), &event_of(32 * MIB), chunk_size), Ok(1));
        let error = count_frames(&mut Parser::new(), &event_of(32 * MIB + 1), chunk_size);
        assert_eq!(error.unwrap_err().to_string(), "event over the size limit at byte 0");
    }
}

#[test]
fn a_frame_that_never_ends_stops_at_the_limit() {
    for (start, more) in [("data:", "x"), (":", "x"), ("", "data\n"), ("id\n", ":\r\n")] {
        let mut parser = Parser::new().with_max_frame(5000);
        count_frames(&mut parser, format!("\n{start}").as_bytes(), 1).unwrap();
        let memory = measure(|| {
            let error = (0..5001).find_map(|_| count_frames(&mut parser, more.as_bytes(), 9).err());
            assert_eq!(error.map(|e| (e.kind(), e.offset())), Some((ErrorKind::FrameTooLarge, 1)));
        });
        // The counter sees the old and the new buffer of a reallocation together.
        assert!(memory.bytes_max <= 2 * 5000 && memory.bytes_current <= 0, "{memory:?}");
    }
}

#[test]
fn keep_alives_never_add_up_to_the_limit() {
    let stream = [": ping\r\n".repeat(5000), "\r\n".repeat(5000)].concat();
    assert_eq!(count_frames(&mut Parser::new().with_max_frame(7), stream.as_bytes(), 3), Ok(5000));
}

/// Quadratic work would take hours here.
#[test]
fn a_large_frame_may_come_a_byte_at_a_time() {
    for stream in [event_of(MIB), ["data\n".repeat(MIB / 5), "\n".into()].concat().into()] {
        assert_eq!(count_frames(&mut Parser::new(), &stream, 1), Ok(1));
    }
}

#[test]
fn frames_within_a_chunk_are_lent_in_place() {
    let (head, chunk) = (b"data:a", b"\n\ndata:b\n\n");
    let mut parser = Parser::new();
    count_frames(&mut parser, head, 6).unwrap();
    let mut input = &chunk[..];
    assert_eq!(parser.next(&mut input).unwrap().unwrap().data(), b"a");
    assert!(std::ptr::eq(parser.next_frame(&mut input).unwrap().unwrap().raw(), &chunk[2..]));

    let stream = "\u{FEFF}event:a\ndata:b\n\n:c\n".as_bytes();
    let memory = measure(|| assert_eq!(count_frames(&mut Parser::new(), stream, 99), Ok(2)));
    assert_eq!(memory.count_total, 0);
}

#[test]
fn a_steady_stream_allocates_nothing() {
    let stream = [event_of(3000), event_of(4096), b"id:1\ndata:a\ndata:b\n\n".into()].concat();
    let mut parser = Parser::new();
    count_frames(&mut parser, &stream, 700).unwrap();
    for chunk_size in [1, 13, 1500] {
        let memory = measure(|| assert_eq!(count_frames(&mut parser, &stream, chunk_size), Ok(3)));
        assert_eq!(memory.count_total, 0);
    }
}

#[test]
fn an_idle_parser_does_not_keep_a_large_buffer() {
    let stream = [b"data\n", &event_of(100_000)[..]].concat();
    for chunk_size in [1000, usize::MAX] {
        let mut parser = Parser::new();
        let memory = measure(|| assert_eq!(count_frames(&mut parser, &stream, chunk_size), Ok(1)));
        assert_eq!(memory.bytes_current, 0);
    }
}
