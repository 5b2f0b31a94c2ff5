//! The parser, at any cuts, against the standard's algorithm on the whole buffer.

use std::ops::Range;
use std::time::Duration;

use arbitrary::Unstructured;
use sse_frame::{Error, Frame, Parser, write_comment, write_event};
use testkit::Cuts;

/// The input is four bytes of cuts, one that picks the limit, then the stream.
pub fn check(data: &[u8]) {
    let mut data = Unstructured::new(data);
    let (cuts, limit): (Cuts, u8) = data.arbitrary().unwrap();
    let limit = if limit < 128 { usize::from(limit) + 2 } else { usize::MAX };
    let stream = data.take_rest();
    agree(stream, &cuts.split(stream), limit);
    round_trip(&String::from_utf8_lossy(stream));
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Block {
    range: Range<u64>,
    is_comment: bool,
    name: Option<Vec<u8>>,
    data: Vec<Vec<u8>>,
    id: Option<Vec<u8>>,
    retry: Option<Duration>,
    ignored: Vec<Vec<u8>>,
}

#[derive(Debug, PartialEq)]
enum End {
    Clean,
    Cut(Block),
    TooLarge(u64),
}

fn agree(stream: &[u8], chunks: &[&[u8]], limit: usize) {
    let (mut blocks, mut end) = oracle(stream, limit);
    let mut events = events(&blocks).into_iter();
    // These two show in the events, and not in a frame.
    let cut = if let End::Cut(block) = &mut end { Some(block) } else { None };
    blocks.iter_mut().chain(cut).for_each(|block| (block.id, block.retry) = (None, None));
    let parser = Parser::new().with_max_frame(limit);

    let mut seen = Vec::new();
    let seen_end = drive(parser.clone(), stream, chunks, |parser, input| {
        Ok(parser.next_frame(input)?.map(|frame| seen.push(describe(frame, stream))))
    });
    assert_eq!((&seen, &seen_end), (&blocks, &end), "{chunks:?}");

    let seen_end = drive(parser.clone(), stream, chunks, |parser, input| {
        let Some(event) = parser.next(input)? else { return Ok(None) };
        let [name, data, id] = [event.name(), event.data(), event.id()].map(Vec::from);
        assert_eq!(event.data_str(), String::from_utf8_lossy(&data));
        let range = event.range();
        assert_eq!(Some((name, data, id, parser.retry(), range)), events.next());
        Ok(Some(()))
    });
    assert_eq!((events.next(), &seen_end), (None, &end));

    // Stepping over every other frame leaves the rest as they were.
    let mut index = 0;
    let seen_end = drive(parser, stream, chunks, |parser, input| {
        if parser.align(input)
            && let Some(Block { range, .. }) = blocks.get(index)
        {
            assert_eq!(parser.offset(), range.start);
            let len = (range.end - range.start) as usize;
            if index % 2 == 0 && len <= input.len() {
                *input = &input[len..];
                parser.skip_to(range.end);
                index += 1;
                return Ok(Some(()));
            }
        }
        Ok(parser.next_frame(input)?.map(|frame| {
            assert_eq!(describe(frame, stream), blocks[index]);
            index += 1;
        }))
    });
    assert_eq!((index, seen_end), (blocks.len(), end));
}

fn oracle(stream: &[u8], limit: usize) -> (Vec<Block>, End) {
    let (mut blocks, mut open) = (Vec::new(), None::<Block>);
    let mut at = if stream.starts_with("\u{FEFF}".as_bytes()) { 3 } else { 0 };
    while at < stream.len() {
        let line = stream[at..].split(|byte| b"\r\n".contains(byte)).next().unwrap();
        let end = at + line.len();
        if !line.is_empty() {
            let (range, is_comment) = (at as u64..stream.len() as u64, line[0] == b':');
            read_line(open.get_or_insert(Block { range, is_comment, ..Block::default() }), line);
        }
        let ends = |block: &mut Block| end < stream.len() && (line.is_empty() || block.is_comment);
        if let Some(block) = open.take_if(ends) {
            blocks.push(Block { range: block.range.start..end as u64 + 1, ..block });
        }
        at = end + if stream[end..].starts_with(b"\r\n") { 2 } else { 1 };
    }
    let too_large = |block: &&Block| block.range.end - block.range.start > limit as u64;
    match blocks.iter().chain(&open).find(too_large).map(|block| block.range.start) {
        Some(start) => {
            blocks.retain(|block| block.range.start < start);
            (blocks, End::TooLarge(start))
        }
        None => (blocks, open.map_or(End::Clean, End::Cut)),
    }
}

fn read_line(block: &mut Block, line: &[u8]) {
    let mut parts = line.splitn(2, |&byte| byte == b':');
    let (field, value) = (parts.next().unwrap(), parts.next().unwrap_or_default());
    let value = value.strip_prefix(b" ").unwrap_or(value).to_vec();
    match field {
        b"event" => block.name = Some(value),
        b"data" => block.data.push(value),
        b"id" if !value.contains(&0) => block.id = Some(value),
        b"retry" if !value.is_empty() && value.iter().all(u8::is_ascii_digit) => {
            let millis = str::from_utf8(&value).unwrap().parse().unwrap_or(u64::MAX);
            block.retry = Some(Duration::from_millis(millis));
        }
        b"" | b"id" | b"retry" => {}
        _ => block.ignored.push(line.to_vec()),
    }
}

/// Name, data, last ID, reconnection time and range.
type Dispatched = (Vec<u8>, Vec<u8>, Vec<u8>, Option<Duration>, Range<u64>);

fn events(blocks: &[Block]) -> Vec<Dispatched> {
    let (mut events, mut id, mut retry) = (Vec::new(), Vec::new(), None);
    for block in blocks.iter().cloned() {
        id = block.id.unwrap_or(id);
        retry = block.retry.or(retry);
        if !block.data.is_empty() {
            let name = block.name.filter(|name| !name.is_empty()).unwrap_or("message".into());
            events.push((name, block.data.join(&b'\n'), id.clone(), retry, block.range));
        }
    }
    events
}

fn drive(
    mut parser: Parser,
    stream: &[u8],
    chunks: &[&[u8]],
    mut step: impl FnMut(&mut Parser, &mut &[u8]) -> Result<Option<()>, Error>,
) -> End {
    for mut input in chunks.iter().copied() {
        let last = std::iter::repeat_with(|| step(&mut parser, &mut input))
            .find(|result| *result != Ok(Some(())));
        if let Some(Err(error)) = last {
            assert_eq!(parser.next(&mut &b"\n\ndata\n\n"[..]).unwrap_err(), error);
            assert_eq!(parser.offset(), error.offset());
            assert!(parser.finish().is_none());
            return End::TooLarge(error.offset());
        }
        assert!(input.is_empty());
    }
    assert_eq!(parser.offset(), stream.len() as u64);
    parser.finish().map_or(End::Clean, |leftover| {
        assert_eq!(leftover.bytes(), &stream[leftover.offset() as usize..]);
        End::Cut(describe(leftover.frame(), stream))
    })
}

fn describe(frame: Frame<'_>, stream: &[u8]) -> Block {
    let range = frame.range();
    assert_eq!(frame.raw(), &stream[range.start as usize..range.end as usize]);
    let own = |part: &[u8]| {
        let (raw, ends) = (frame.raw().as_ptr_range(), part.as_ptr_range());
        assert!(raw.start <= ends.start && ends.end <= raw.end, "not a subslice of raw");
        part.to_vec()
    };
    let data: Vec<_> = frame.data_lines().map(own).collect();
    let ignored: Vec<_> = frame.ignored_lines().map(own).collect();
    assert_eq!(frame.data_line_count(), data.len());
    assert_eq!(frame.has_ignored_lines(), !ignored.is_empty());
    match &data[..] {
        [] => assert_eq!(frame.data(), None),
        [line] => assert_eq!(frame.data().map(own).as_ref(), Some(line)),
        lines => assert_eq!(frame.data().unwrap(), lines.join(&b'\n')),
    }
    let name = frame.name().map(own);
    Block { range, is_comment: frame.is_comment(), name, data, ignored, ..Block::default() }
}

/// Whatever the text, as a comment, a name and data, it makes exactly one event.
fn round_trip(text: &str) {
    let mut written = Vec::new();
    write_comment(&mut written, text);
    let name = write_event(&mut written, Some(text), text).is_ok().then_some(text);
    assert_eq!(name.is_none(), text.contains(['\r', '\n']));
    if name.is_none() {
        write_event(&mut written, None, text).unwrap();
    }
    let (mut blocks, end) = oracle(&written, usize::MAX);
    blocks.retain(|block| !block.is_comment);
    let data = text.replace("\r\n", "\n").split(['\r', '\n']).map(Vec::from).collect();
    let (name, range) = (name.map(Vec::from), blocks[0].range.clone());
    assert_eq!((blocks, end), (vec![Block { range, name, data, ..Block::default() }], End::Clean));
}

#[test]
fn seeded() {
    let words = ["data", "data: ", "event:", "id: ", "retry:", "15", ":", " ", "\0", "\u{FEFF}"];
    let long = "text that fills most of a vector search's block\tof 64";
    let more = [long, "\n", "\n", "\n\n", "\r", "\r\n", "\r\n\r\n"];
    let words: Vec<_> = words.into_iter().chain(more).map(str::as_bytes).collect();
    testkit::run_seeded(5000, &words, check);
}

#[test]
fn awkward_streams_at_every_cut_and_limit() {
    let streams: [&[u8]; 6] = [
        b"\xEF\xBB\xBFdata:a\r\r\n\xEF\xBB\xBFdata:b\n\r",
        b"\xEF\xBBdata:a\n\ndata\n\n",
        b"\xEF\n\n\xEF\xBB",
        b"\xEF\xBB",
        b":a\r\n:\rid:1\n:b\r\nretry:2\r\n\r\ndata:a\r\ndata:b\r\n\r\n:c",
        b"event: e\ndata:1\n\n{\n \"error\": 1\n}\n\ndata:a\ndata:b\r\n",
    ];
    for stream in streams {
        for limit in 2..=stream.len() {
            testkit::every_cut(stream).for_each(|chunks| agree(stream, &chunks, limit));
        }
    }
}
