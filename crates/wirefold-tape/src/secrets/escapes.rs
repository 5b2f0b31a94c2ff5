//! One layer of the ways in which JSON, URLs and HTML escape an ASCII character.

const ENTITIES: &[(&str, u8)] = &[
    ("&amp;", b'&'),
    ("&apos;", b'\''),
    ("&equals;", b'='),
    ("&gt;", b'>'),
    ("&lt;", b'<'),
    ("&plus;", b'+'),
    ("&quot;", b'"'),
    ("&sol;", b'/'),
];

/// The bytes with each escape replaced by its character. None if there is no escape.
pub fn undo(bytes: &[u8]) -> Option<Vec<u8>> {
    let (mut plain, mut copied) = (Vec::new(), 0);
    for (at, length, character) in escapes(bytes) {
        plain.extend_from_slice(&bytes[copied..at]);
        plain.push(character);
        copied = at + length;
    }
    (copied > 0).then(|| [&plain, &bytes[copied..]].concat())
}

/// Turns offsets into what [`undo`] gave into offsets into `bytes`.
pub fn trace_back(bytes: &[u8], mut offsets: Vec<&mut usize>) {
    offsets.sort_unstable();
    let (mut escapes, mut saved) = (escapes(bytes).peekable(), 0);
    for offset in offsets {
        while let Some((_, length, _)) = escapes.next_if(|(at, ..)| *at < *offset + saved) {
            saved += length - 1;
        }
        *offset += saved;
    }
}

/// Where each escape starts, how long it is, and what it stands for.
fn escapes(bytes: &[u8]) -> impl Iterator<Item = (usize, usize, u8)> {
    let mut end = 0;
    memchr::memchr3_iter(b'\\', b'%', b'&', bytes).filter_map(move |at| {
        let (length, character) = (at >= end).then(|| escape(&bytes[at..]))??;
        end = at + length;
        Some((at, length, character))
    })
}

fn escape(bytes: &[u8]) -> Option<(usize, u8)> {
    let number = |start: usize, end: usize, radix| {
        u8::from_str_radix(str::from_utf8(bytes.get(start..end)?).ok()?, radix).ok()
    };
    let entity = |start, radix| {
        let end = bytes.iter().take(12).position(|&byte| byte == b';')?;
        Some((end + 1, number(start, end, radix)?))
    };
    match bytes {
        [b'\\', b'u', ..] => Some((6, number(2, 6, 16)?)),
        [b'\\', b'x', ..] => Some((4, number(2, 4, 16)?)),
        [b'\\', character, ..] if character.is_ascii_punctuation() => Some((2, *character)),
        [b'%', ..] => Some((3, number(1, 3, 16)?)),
        [b'&', b'#', b'x' | b'X', ..] => entity(3, 16),
        [b'&', b'#', ..] => entity(2, 10),
        _ => {
            let named = ENTITIES.iter().find(|(name, _)| bytes.starts_with(name.as_bytes()));
            named.map(|(name, character)| (name.len(), *character))
        }
    }
}
