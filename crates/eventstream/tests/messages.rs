//! Writing, reading and damage. Expected values are model-labelled.

use eventstream::{ErrorKind, Header, Parser, Value, WriteError, is_prelude, write_message};
use testkit::every_cut;

const EVERY_TYPE: [Header; 10] = [
    Header::new("t", Value::Bool(true)),
    Header::new("f", Value::Bool(false)),
    Header::new("b", Value::Byte(-1)),
    Header::new("s", Value::Short(-2)),
    Header::new("i", Value::Int(3)),
    Header::new("l", Value::Long(4)),
    Header::new("y", Value::Bytes(b"\xFF")),
    Header::new("é", Value::String("ü")),
    Header::new("m", Value::Timestamp(256)),
    Header::new("u", Value::Uuid(*b"0123456789abcdef")),
];

fn message(headers: &[Header], payload: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    write_message(&mut out, headers.iter().copied(), payload).unwrap();
    out
}

#[test]
fn an_empty_message_has_known_bytes() {
    // Both CRCs are from zlib.
    assert_eq!(message(&[], b""), b"\0\0\0\x10\0\0\0\0\x05\xC2\x48\xEB\x7D\x98\xC8\xFF");
}

#[test]
fn every_header_type_round_trips_at_every_cut() {
    let section = b"\x01t\x00\x01f\x01\x01b\x02\xFF\x01s\x03\xFF\xFE\x01i\x04\0\0\0\x03\
        \x01l\x05\0\0\0\0\0\0\0\x04\x01y\x06\0\x01\xFF\x02\xC3\xA9\x07\0\x02\xC3\xBC\
        \x01m\x08\0\0\0\0\0\0\x01\0\x01u\x090123456789abcdef";
    let one = message(&EVERY_TYPE, b"payload");
    let len = one.len() as u64;
    for chunks in every_cut(&one.repeat(2)) {
        let (mut parser, mut ranges) = (Parser::new().with_offset(5), Vec::new());
        for mut input in chunks {
            while let Some(message) = parser.next(&mut input).unwrap() {
                assert_eq!(message.header_bytes(), section);
                assert_eq!(message.headers().collect::<Vec<_>>(), EVERY_TYPE);
                assert_eq!(message.header("é").unwrap().as_str(), Some("ü"));
                assert_eq!(message.header("y").unwrap().as_str(), None);
                assert_eq!(message.header("T"), None);
                assert_eq!(message.payload(), b"payload");
                ranges.push(message.range());
            }
        }
        assert_eq!(ranges, [5..5 + len, 5 + len..5 + 2 * len]);
        assert_eq!(parser.finish(), None);
    }
}

#[test]
fn every_flipped_bit_is_an_error_at_its_message() {
    let one = message(&EVERY_TYPE, b"payload");
    for bit in 0..3 * one.len() * 8 {
        let mut stream = one.repeat(3);
        stream[bit / 8] ^= 1 << (bit % 8);
        let (index, place) = (bit / 8 / one.len(), bit / 8 % one.len());
        let kind = if place < 12 { ErrorKind::PreludeChecksum } else { ErrorKind::MessageChecksum };
        for chunk_size in [1, 50, usize::MAX] {
            let (mut parser, mut lent) = (Parser::new(), 0);
            let result = stream.chunks(chunk_size).try_for_each(|mut input| {
                while parser.next(&mut input)?.is_some() {
                    lent += 1;
                }
                Ok::<_, eventstream::Error>(())
            });
            let error = result.unwrap_err();
            assert_eq!((lent, error.kind()), (index, kind));
            assert_eq!(error.offset(), (index * one.len()) as u64);
        }
    }
}

#[test]
fn every_cut_off_message_is_left_over() {
    let one = message(&EVERY_TYPE, b"payload");
    for len in 1..one.len() {
        let mut parser = Parser::new();
        assert!(parser.next(&mut &one[..]).unwrap().is_some());
        assert!(parser.next(&mut &one[..len]).unwrap().is_none());
        let leftover = parser.finish().unwrap();
        assert_eq!((leftover.offset(), leftover.bytes()), (one.len() as u64, &one[..len]));
    }
}

#[test]
fn text_and_zeros_are_no_prelude() {
    assert!(is_prelude(message(&[], b"").first_chunk().unwrap()));
    assert!(!is_prelude(b"data: {\"id\":"));
    assert!(!is_prelude(&[0; 12]));
    // The CRC of eight zeros is right, but no message is that short.
    assert!(!is_prelude(b"\0\0\0\0\0\0\0\0\x65\x22\xDF\x69"));
}

#[test]
fn the_writer_refuses_what_does_not_fit_and_leaves_no_trace() {
    let text = "x".repeat(32_768);
    let cases = [
        ("", Value::Bool(true), Err(WriteError::InvalidName)),
        (&text[..255], Value::Bool(true), Ok(())),
        (&text[..256], Value::Bool(true), Err(WriteError::InvalidName)),
        ("a", Value::String(&text[1..]), Ok(())),
        ("a", Value::String(&text), Err(WriteError::ValueTooLong)),
        ("a", Value::Bytes(text.as_bytes()), Err(WriteError::ValueTooLong)),
    ];
    for (name, value, expected) in cases {
        let mut out = b"before".to_vec();
        assert_eq!(write_message(&mut out, [Header::new(name, value)], b""), expected);
        let mut written = out.strip_prefix(b"before").unwrap();
        match expected {
            Ok(()) => {
                let mut parser = Parser::new();
                assert_eq!(parser.next(&mut written).unwrap().unwrap().header(name), Some(value));
            }
            Err(_) => assert_eq!(written, b""),
        }
    }
}
