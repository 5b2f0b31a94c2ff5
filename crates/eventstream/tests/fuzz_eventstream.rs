//! The parser, at any cuts, against a plain reading of the whole buffer.

use arbitrary::Unstructured;
use eventstream::{ErrorKind, Header, Message, Parser, Value, is_prelude, write_message};
use testkit::Cuts;

/// The input is four bytes of cuts, one that picks the limit, then the stream.
pub fn check(data: &[u8]) {
    let mut data = Unstructured::new(data);
    let (cuts, limit): (Cuts, u8) = data.arbitrary().unwrap();
    let limit = if limit < 128 { usize::from(limit) } else { usize::MAX };
    let bytes = data.take_rest();
    for stream in [bytes, &seal(bytes)] {
        agree(stream, &cuts.split(stream), limit);
    }
}

/// Makes messages with right CRCs, which a fuzzer would never find, and then some damage.
///
/// Each part of `recipe` up to a `;` is headers, then `|` and a payload. With no `|` it is a
/// payload under the headers before it. A `!` in a payload makes the byte after it the header
/// length, and a `?` makes it the total length.
fn seal(recipe: &[u8]) -> Vec<u8> {
    let (mut stream, mut headers) = (Vec::new(), &[][..]);
    for part in recipe.split(|&byte| byte == b';') {
        let mut pieces = part.rsplitn(2, |&byte| byte == b'|');
        let payload = pieces.next().unwrap();
        headers = pieces.next().unwrap_or(headers);
        let after = |mark| payload.windows(2).find(|pair| pair[0] == mark).map(|pair| pair[1]);
        let total_len = (16 + headers.len() + payload.len()) as u32;
        let start = stream.len();
        stream.extend(after(b'?').map_or(total_len, u32::from).to_be_bytes());
        stream.extend(after(b'!').map_or(headers.len() as u32, u32::from).to_be_bytes());
        stream.extend(crc32fast::hash(&stream[start..]).to_be_bytes());
        stream.extend([headers, payload].concat());
        stream.extend(crc32fast::hash(&stream[start..]).to_be_bytes());
    }
    stream
}

#[derive(Debug, PartialEq)]
enum End {
    Clean,
    Cut,
    Failed(ErrorKind),
}

struct Expected<'a> {
    raw: &'a [u8],
    headers: Vec<Header<'a>>,
    payload: &'a [u8],
}

fn agree(stream: &[u8], chunks: &[&[u8]], limit: usize) {
    let (mut parser, mut at) = (Parser::new().with_max_frame(limit), 0);
    for mut input in chunks.iter().copied() {
        loop {
            match parser.next(&mut input) {
                Ok(Some(message)) => {
                    assert_eq!(message.range(), at as u64..(at + message.raw().len()) as u64);
                    compare(message, &oracle(&stream[at..], limit).unwrap());
                    at += message.raw().len();
                }
                Ok(None) => break assert!(input.is_empty()),
                Err(error) => {
                    assert_eq!(oracle(&stream[at..], limit).err(), Some(End::Failed(error.kind())));
                    assert_eq!((error.offset(), parser.offset()), (at as u64, at as u64));
                    assert_eq!(parser.next(&mut &seal(b"")[..]).unwrap_err(), error);
                    return assert_eq!(parser.finish(), None);
                }
            }
        }
    }
    assert_eq!(parser.offset(), stream.len() as u64);
    let end = parser.finish().map_or(End::Clean, |leftover| {
        assert_eq!((leftover.offset(), leftover.bytes()), (at as u64, &stream[at..]));
        End::Cut
    });
    assert_eq!(oracle(&stream[at..], limit).err(), Some(end));
}

fn compare(message: Message<'_>, Expected { raw, headers, payload }: &Expected<'_>) {
    assert_eq!((message.raw(), message.payload()), (*raw, *payload));
    assert_eq!(message.header_bytes(), &raw[12..raw.len() - payload.len() - 4]);
    assert_eq!(&message.headers().collect::<Vec<_>>(), headers);
    assert!(is_prelude(raw.first_chunk().unwrap()));
    if let Some(last) = headers.last() {
        let first_of_name = headers.iter().find(|header| header.name == last.name).unwrap();
        assert_eq!(message.header(last.name), Some(first_of_name.value));
    }
    let mut written = Vec::new();
    match write_message(&mut written, message.headers(), payload) {
        Ok(()) => assert_eq!(written, *raw),
        Err(_) => {
            assert!(raw.len() > 32_767 || headers.iter().any(|header| header.name.is_empty()))
        }
    }
}

/// The message that starts `bytes`, or why there is none.
fn oracle(bytes: &[u8], limit: usize) -> Result<Expected<'_>, End> {
    let word = |at: usize| u32::from_be_bytes(bytes[at..at + 4].try_into().unwrap());
    let require = |holds: bool, otherwise: End| if holds { Ok(()) } else { Err(otherwise) };
    require(!bytes.is_empty(), End::Clean)?;
    require(bytes.len() >= 12, End::Cut)?;
    require(crc32fast::hash(&bytes[..8]) == word(8), End::Failed(ErrorKind::PreludeChecksum))?;
    let (total, headers_end) = (word(0) as usize, 12 + word(4) as usize);
    require(headers_end + 4 <= total, End::Failed(ErrorKind::InvalidLength))?;
    require(total <= limit, End::Failed(ErrorKind::FrameTooLarge))?;
    require(total <= bytes.len(), End::Cut)?;
    let crc = crc32fast::hash(&bytes[..total - 4]);
    require(crc == word(total - 4), End::Failed(ErrorKind::MessageChecksum))?;
    let (mut section, mut headers) = (&bytes[12..headers_end], Vec::new());
    while !section.is_empty() {
        headers.push(read_header(&mut section).map_err(End::Failed)?);
    }
    Ok(Expected { raw: &bytes[..total], headers, payload: &bytes[headers_end..total - 4] })
}

fn read_header<'a>(section: &mut &'a [u8]) -> Result<Header<'a>, ErrorKind> {
    let mut take = |len: usize| section.split_off(..len).ok_or(ErrorKind::HeaderOverrun);
    let number = |bytes: &[u8]| bytes.iter().fold(0, |sum, &byte| sum << 8 | i64::from(byte));
    let text = |bytes| str::from_utf8(bytes).or(Err(ErrorKind::HeaderNotUtf8));
    let name_len = number(take(1)?);
    let name = take(name_len as usize)?;
    let value = match take(1)?[0] {
        0 => Value::Bool(true),
        1 => Value::Bool(false),
        2 => Value::Byte(number(take(1)?) as i8),
        3 => Value::Short(number(take(2)?) as i16),
        4 => Value::Int(number(take(4)?) as i32),
        5 => Value::Long(number(take(8)?)),
        tag @ (6 | 7) => {
            let len = number(take(2)?);
            let bytes = take(len as usize)?;
            if tag == 6 { Value::Bytes(bytes) } else { Value::String(text(bytes)?) }
        }
        8 => Value::Timestamp(number(take(8)?)),
        9 => Value::Uuid(take(16)?.try_into().unwrap()),
        _ => return Err(ErrorKind::UnknownHeaderType),
    };
    Ok(Header::new(text(name)?, value))
}

#[test]
fn seeded() {
    let words: [&[u8]; 9] = [
        b";\x01a\x07\x00\x02hi\x01b\x00|",
        b";\x01a\x07\x00\x02ho\x01b\x01|",
        b";\x01c\x02\xFF\x01d\x03\x80\x00\x01e\x04four\x01f\x05\xFFseven..|",
        b";\x01g\x06\x00\x01\xFF\x01h\x08eight...\x01i\x09sixteen bytes...|",
        b";\x00\x00|",
        b";",
        b";",
        b"a payload of some length",
        b"\x01a\x07\x00",
    ];
    testkit::run_seeded(3000, &words, check);
}

#[test]
fn each_fault_behind_right_crcs_at_every_cut() {
    // The section as a whole is UTF-8, but its first value ends inside a character.
    let split_character = [&b"\x01a\x07\x00\x01\xC3\xA9"[..], &[b'n'; 0xA9], b"\x00|"].concat();
    let cases: [(&[u8], ErrorKind); 10] = [
        (&split_character, ErrorKind::HeaderNotUtf8),
        (b"?\x0F", ErrorKind::InvalidLength),
        (b"!\x09", ErrorKind::InvalidLength),
        (b"\x05ab|payload", ErrorKind::HeaderOverrun),
        (b"\x01a|payload", ErrorKind::HeaderOverrun),
        (b"\x01a\x07\x00\x03hi|payload", ErrorKind::HeaderOverrun),
        (b"\x01a\x04\x00|payload", ErrorKind::HeaderOverrun),
        (b"\x01a\x0A|", ErrorKind::UnknownHeaderType),
        (b"\x01\xFF\x00|", ErrorKind::HeaderNotUtf8),
        (b"\x01a\x07\x00\x02h\xFF|", ErrorKind::HeaderNotUtf8),
    ];
    for (recipe, kind) in cases {
        assert_eq!(oracle(&seal(recipe), usize::MAX).err(), Some(End::Failed(kind)));
        let stream = [seal(b"\x01a\x07\x00\x02hi|one;two"), seal(recipe)].concat();
        testkit::every_cut(&stream).for_each(|chunks| agree(&stream, &chunks, usize::MAX));
    }
}
