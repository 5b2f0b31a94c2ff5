//! The frame limit, and what the parser copies, allocates and keeps.

use allocation_counter::measure;
use eventstream::{Error, ErrorKind, Header, Parser, Value, write_message};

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

/// A message of `len` bytes, with one header whose value has `value_len`.
fn message_of(len: usize, value_len: usize) -> Vec<u8> {
    let (mut out, value) = (Vec::new(), vec![0; value_len]);
    let payload = vec![0; len - 21 - value_len];
    write_message(&mut out, [Header::new("a", Value::Bytes(&value))], &payload).unwrap();
    out
}

fn prelude_of(len: usize) -> Vec<u8> {
    let lengths = [(len as u32).to_be_bytes(), [0; 4]].concat();
    [&lengths[..], &crc32fast::hash(&lengths).to_be_bytes()].concat()
}

#[test]
fn a_message_of_exactly_the_limit_passes() {
    let stream = [message_of(100, 0), message_of(101, 0)].concat();
    for chunk_size in 1..=stream.len() {
        assert_eq!(count(&mut Parser::new().with_max_frame(101), &stream, chunk_size), Ok(2));
        let error = count(&mut Parser::new().with_max_frame(100), &stream, chunk_size).unwrap_err();
        assert_eq!((error.kind(), error.offset()), (ErrorKind::FrameTooLarge, 100));
    }
}

#[test]
fn the_default_limit_of_32_mib_is_judged_from_the_prelude_which_reserves_nothing() {
    let too_large = Err(ErrorKind::FrameTooLarge);
    for (len, expected) in [(32 * MIB, Ok(0)), (32 * MIB + 1, too_large), (usize::MAX, too_large)] {
        for chunk_size in [1, 12] {
            let memory = measure(|| {
                let result = count(&mut Parser::new(), &prelude_of(len), chunk_size);
                assert_eq!(result.map_err(|error| error.kind()), expected);
            });
            assert!(memory.bytes_max < 1024, "{memory:?}");
        }
    }
}

#[test]
fn endless_bytes_after_a_prelude_stop_at_its_length() {
    let mut parser = Parser::new().with_max_frame(5000);
    let memory = measure(|| {
        count(&mut parser, &prelude_of(5000), 12).unwrap();
        let error = (0..5000).find_map(|_| count(&mut parser, b"x", 1).err()).unwrap();
        assert_eq!((error.kind(), error.offset()), (ErrorKind::MessageChecksum, 0));
    });
    // The counter sees the old and the new buffer of a reallocation together.
    assert!(memory.bytes_max <= 2 * 5000 && memory.bytes_current == 0, "{memory:?}");
}

/// Quadratic work would take hours here.
#[test]
fn a_large_message_may_come_a_byte_at_a_time() {
    assert_eq!(count(&mut Parser::new(), &message_of(MIB, 30_000), 1), Ok(1));
}

#[test]
fn messages_within_a_chunk_are_lent_in_place() {
    let stream = message_of(200, 90).repeat(2);
    let mut parser = Parser::new();
    let mut input = &stream[5..];
    count(&mut parser, &stream[..5], 5).unwrap();
    assert_eq!(parser.next(&mut input).unwrap().unwrap().raw(), &stream[..200]);
    assert!(std::ptr::eq(parser.next(&mut input).unwrap().unwrap().raw(), &stream[200..]));

    let memory = measure(|| assert_eq!(count(&mut Parser::new(), &stream, 200), Ok(2)));
    assert_eq!(memory.count_total, 0);
}

#[test]
fn a_steady_stream_allocates_nothing() {
    let stream = [message_of(3000, 300), message_of(4096, 2000), message_of(30, 1)].concat();
    let mut parser = Parser::new();
    count(&mut parser, &stream, 700).unwrap();
    for chunk_size in [1, 13, 1500] {
        let memory = measure(|| assert_eq!(count(&mut parser, &stream, chunk_size), Ok(3)));
        assert_eq!(memory.count_total, 0);
    }
}

#[test]
fn an_idle_parser_does_not_keep_a_large_buffer() {
    let (mut parser, stream) = (Parser::new(), message_of(100_000, 30_000));
    let memory = measure(|| assert_eq!(count(&mut parser, &stream, 1000), Ok(1)));
    assert_eq!(memory.bytes_current, 0);
}
