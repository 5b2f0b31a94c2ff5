//! The frame limit, and what the parser copies, allocates and keeps.

use allocation_counter::measure;
use json_frame::{Error, ErrorKind, Parser};

const MIB: usize = 1 << 20;

fn count(parser: &mut Parser, stream: &[u8], chunk_size: usize) -> Result<usize, Error> {
    let mut count = 0;
    for mut input in stream.chunks(chunk_size) {
        while parser.next(&mut input)?.is_some() {
            count += 1;
        }
    }
    Ok(count)
}

/// A parser of each layout, ready for a document at offset 1.
fn parsers() -> [Parser; 3] {
    [(Parser::lines(), b" "), (Parser::array(), b"["), (Parser::sequence(), b" ")].map(
        |(mut parser, start)| {
            assert_eq!(count(&mut parser, start, 1), Ok(0));
            parser
        },
    )
}

fn line_of(len: usize) -> Vec<u8> {
    [b"\"", &b"x".repeat(len - 3)[..], b"\"\n"].concat()
}

#[test]
fn the_default_limit_is_exactly_32_mib() {
    // Only a line counts its newline.
    for (parser, len) in parsers().into_iter().zip([32 * MIB, 32 * MIB + 1, 32 * MIB + 1]) {
        for chunk_size in [MIB, usize::MAX] {
            assert_eq!(count(&mut parser.clone(), &line_of(len), chunk_size), Ok(1));
            let error = count(&mut parser.clone(), &line_of(len + 1), chunk_size).unwrap_err();
            assert_eq!((error.kind(), error.offset()), (ErrorKind::FrameTooLarge, 1));
        }
    }
}

#[test]
fn a_document_that_never_ends_stops_at_the_limit() {
    for (start, more) in [(b"[", b"["), (b"\"", b"\\"), (b"1", b"1"), (b"{", b" ")] {
        for mut parser in parsers().map(|parser| parser.with_max_frame(5000)) {
            let memory = measure(|| {
                count(&mut parser, start, 1).unwrap();
                let error = (0..5000).find_map(|_| count(&mut parser, more, 1).err()).unwrap();
                assert_eq!((error.kind(), error.offset()), (ErrorKind::FrameTooLarge, 1));
            });
            // The counter sees the old and the new buffer of a reallocation together.
            assert!(memory.bytes_max <= 2 * 5000 && memory.bytes_current == 0, "{memory:?}");
        }
    }
}

#[test]
fn filler_never_adds_up_to_the_limit() {
    let stream = " \r\n".repeat(5000) + "{}\n";
    for parser in parsers() {
        assert_eq!(count(&mut parser.with_max_frame(3), stream.as_bytes(), 7), Ok(1));
    }
}

/// Quadratic work would take hours here, and recursion would overflow the stack.
#[test]
fn a_large_or_deep_document_may_come_a_byte_at_a_time() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000) + "\n";
    for mut parser in parsers() {
        assert_eq!(count(&mut parser, &line_of(MIB / 4), 1), Ok(1));
        assert_eq!(count(&mut parser, deep.as_bytes(), 1), Ok(1));
    }
}

#[test]
fn documents_within_a_chunk_are_lent_in_place() {
    let chunk = b"}\n{}\n";
    for mut parser in parsers() {
        count(&mut parser, b"{", 1).unwrap();
        let mut input = &chunk[..];
        assert_eq!(parser.next(&mut input).unwrap().unwrap().bytes(), b"{}");
        assert!(std::ptr::eq(parser.next(&mut input).unwrap().unwrap().bytes(), &chunk[2..4]));
    }
    let whole = |mut parser| assert_eq!(count(&mut parser, b"{}\n[1]\n", 99), Ok(2));
    assert_eq!(measure(|| parsers().into_iter().for_each(whole)).count_total, 0);
}

#[test]
fn a_steady_stream_allocates_nothing() {
    let stream = [line_of(3000), line_of(4096), line_of(9)].concat();
    for mut parser in parsers() {
        count(&mut parser, &stream, 700).unwrap();
        for chunk_size in [1, 13, 1500] {
            let memory = measure(|| assert_eq!(count(&mut parser, &stream, chunk_size), Ok(3)));
            assert_eq!(memory.count_total, 0);
        }
    }
}

#[test]
fn an_idle_parser_does_not_keep_a_large_buffer() {
    let stream = line_of(100_000);
    for mut parser in parsers() {
        let memory = measure(|| assert_eq!(count(&mut parser, &stream, 1000), Ok(1)));
        assert_eq!(memory.bytes_current, 0);
    }
}
