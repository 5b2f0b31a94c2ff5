//! All three layouts, at any cuts, against a plain reading of the whole buffer.

use std::ops::Range;

use arbitrary::Unstructured;
use json_frame::{ErrorKind, Parser};
use testkit::Cuts;

/// The input is four bytes of cuts, one that picks the limit, then the stream.
pub fn check(data: &[u8]) {
    let mut data = Unstructured::new(data);
    let (cuts, limit): (Cuts, u8) = data.arbitrary().unwrap();
    let limit = if limit < 128 { usize::from(limit) + 2 } else { usize::MAX };
    let stream = data.take_rest();
    agree(stream, &cuts.split(stream), limit);
    // Most inputs are no array, and would end at their first byte.
    let array = [b"[", stream].concat();
    agree_as(Layout::Array, &array, &cuts.split(&array), limit);
    agree_with_serde(&array);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Lines,
    Array,
    Sequence,
}

#[derive(Debug, PartialEq)]
enum End {
    Clean,
    Cut(usize),
    Failed(ErrorKind, usize),
}

const WHITESPACE: &[u8] = b" \t\r\n";

fn agree(stream: &[u8], chunks: &[&[u8]], limit: usize) {
    for layout in [Layout::Lines, Layout::Array, Layout::Sequence] {
        agree_as(layout, stream, chunks, limit);
    }
}

fn agree_as(layout: Layout, stream: &[u8], chunks: &[&[u8]], limit: usize) {
    let mut expected = Vec::new();
    let end = oracle(layout, stream, limit, &mut expected);
    let parser = match layout {
        Layout::Lines => Parser::lines(),
        Layout::Array => Parser::array(),
        Layout::Sequence => Parser::sequence(),
    };
    // The second pass steps over every other document.
    for known in [&[], &expected[..]] {
        let mut seen = Vec::new();
        let seen_end = run(parser.clone().with_max_frame(limit), stream, chunks, known, &mut seen);
        assert_eq!((&seen, &seen_end), (&expected, &end), "{layout:?} {chunks:?}");
    }
}

/// The elements of a valid array are the ones that serde_json finds.
fn agree_with_serde(array: &[u8]) {
    let Ok(elements) = serde_json::from_slice::<Vec<&serde_json::value::RawValue>>(array) else {
        return;
    };
    let (mut parser, mut input) = (Parser::array(), array);
    for element in elements {
        assert_eq!(parser.next(&mut input).unwrap().unwrap().bytes(), element.get().as_bytes());
    }
    assert!(parser.next(&mut input).unwrap().is_none());
    assert_eq!(parser.finish(), None);
}

fn oracle(layout: Layout, stream: &[u8], limit: usize, found: &mut Vec<Range<usize>>) -> End {
    let skip = |at: usize, filler: &[u8]| {
        at + stream[at..].iter().take_while(|byte| filler.contains(byte)).count()
    };
    let bom = "\u{FEFF}".as_bytes();
    let mut at = match stream.len() {
        1 | 2 if bom.starts_with(stream) => return End::Cut(0),
        _ => skip(if stream.starts_with(bom) { 3 } else { 0 }, WHITESPACE),
    };
    let is_array = layout == Layout::Array;
    match stream.get(at) {
        Some(b'[') if is_array => at += 1,
        Some(_) if is_array => return End::Failed(ErrorKind::NotAnArray, at),
        _ => {}
    }
    loop {
        at = skip(at, if is_array { b" \t\r\n," } else { WHITESPACE });
        let rest = &stream[at..];
        let len = match rest {
            [] => return if is_array { End::Cut(at) } else { End::Clean },
            [b']', ..] if is_array => break,
            _ if layout == Layout::Lines => (1..=rest.len()).find(|&len| rest[len - 1] == b'\n'),
            [b'{' | b'[' | b'"', ..] => nested_len(rest),
            _ => (1..rest.len()).find(|&len| b" \t\r\n,\"[]{}".contains(&rest[len])),
        };
        if len.unwrap_or(rest.len()) > limit {
            return End::Failed(ErrorKind::FrameTooLarge, at);
        }
        let Some(len) = len else { return End::Cut(at) };
        found.push(at..at + len);
        at += len;
    }
    at = skip(at + 1, WHITESPACE);
    if at == stream.len() { End::Clean } else { End::Failed(ErrorKind::TrailingData, at) }
}

fn nested_len(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut in_string, mut escaped) = (0, false, false);
    let last = bytes.iter().position(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        depth == 0 && !in_string
    });
    last.map(|at| at + 1)
}

fn run(
    mut parser: Parser,
    stream: &[u8],
    chunks: &[&[u8]],
    known: &[Range<usize>],
    seen: &mut Vec<Range<usize>>,
) -> End {
    for mut input in chunks.iter().copied() {
        loop {
            if let Some(range) = known.get(seen.len())
                && parser.align(&mut input)
            {
                assert_eq!(parser.offset(), range.start as u64);
                if seen.len().is_multiple_of(2) && range.len() <= input.len() {
                    input = &input[range.len()..];
                    parser.skip_to(range.end as u64);
                    seen.push(range.clone());
                    continue;
                }
            }
            match parser.next(&mut input) {
                Ok(Some(document)) => {
                    let range = document.range().start as usize..document.range().end as usize;
                    let raw = &stream[range.clone()];
                    let bytes = raw.strip_suffix(b"\r\n").or(raw.strip_suffix(b"\n"));
                    assert_eq!((document.raw(), document.bytes()), (raw, bytes.unwrap_or(raw)));
                    seen.push(range);
                }
                Ok(None) => break assert!(input.is_empty()),
                Err(error) => {
                    assert_eq!(parser.next(&mut &b"[{}]\n"[..]).unwrap_err(), error);
                    assert_eq!((parser.offset(), parser.finish()), (error.offset(), None));
                    return End::Failed(error.kind(), error.offset() as usize);
                }
            }
        }
    }
    assert_eq!(parser.offset(), stream.len() as u64);
    parser.finish().map_or(End::Clean, |leftover| {
        assert_eq!(leftover.bytes(), &stream[leftover.offset() as usize..]);
        End::Cut(leftover.offset() as usize)
    })
}

#[test]
fn seeded() {
    let marks = ["{", "}", "[", "]", "\"", "\\", ",", " ", "\n", "\r\n", "12", "\u{FEFF}"];
    let runs = [r#"{"a":[1,"}"]}"#, "a run that is long enough to fill a whole vector or two"];
    let words: Vec<_> = marks.into_iter().chain(runs).map(str::as_bytes).collect();
    testkit::run_seeded(3000, &words, check);
}

#[test]
fn awkward_streams_at_every_cut_and_limit() {
    let streams: [&[u8]; 7] = [
        b"\xEF\xBB\xBF [1,\"\\\\\",[[]],{\"]\":\"\\\"\"} ,true] \n",
        b"\xEF\xBB{}\n",
        b"\xEF\xBB",
        b"{\"a\":1}\r\n\r\n \t\n  {\"b\":\r2}\n{\"c\"",
        b"[12,,345}6\"7\"] x",
        b"[{},",
        b"{\n \"a\": \"a long string, with \\\"}\\\\\\\" in it\\\\\"\n}{} 1234",
    ];
    for stream in streams {
        for limit in 2..=stream.len() {
            testkit::every_cut(stream).for_each(|chunks| agree(stream, &chunks, limit));
        }
    }
}

#[test]
fn elements_are_the_ones_serde_json_finds() {
    let array = br#"[ -1.5e3,null , "a\\" ,"\"]",{"k":[{"}":"{"}]},[[],[1]],true]"#;
    assert!(serde_json::from_slice::<serde_json::Value>(array).is_ok());
    agree_with_serde(array);
}
