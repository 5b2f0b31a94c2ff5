//! Both decoders, at any cuts, against the standard library on the whole buffer.

use arbitrary::Unstructured;
use testkit::Cuts;
use utf8_incremental::{Error, ErrorKind, LossyDecoder, StrictDecoder};

/// The input is four bytes of cuts, then the stream.
pub fn check(data: &[u8]) {
    let mut data = Unstructured::new(data);
    let cuts: Cuts = data.arbitrary().unwrap();
    let stream = data.take_rest();
    agree(stream, &cuts.split(stream));
}

fn agree(stream: &[u8], chunks: &[&[u8]]) {
    assert_eq!(lossy(chunks), String::from_utf8_lossy(stream), "{chunks:?}");

    let expected = str::from_utf8(stream).map(drop).map_err(|error| {
        let kind = error.error_len().map_or(ErrorKind::Truncated, |_| ErrorKind::Invalid);
        (kind, error.valid_up_to() as u64)
    });
    let valid_len = expected.err().map_or(stream.len(), |(_, offset)| offset as usize);
    let (text, end) = strict(chunks);
    assert_eq!(text.as_bytes(), &stream[..valid_len], "{chunks:?}");
    assert_eq!(end.map_err(|error| (error.kind(), error.offset())), expected, "{chunks:?}");
}

fn lossy(chunks: &[&[u8]]) -> String {
    let (mut decoder, mut text) = (LossyDecoder::new(), String::new());
    for mut input in chunks.iter().copied() {
        while let Some(piece) = decoder.next(&mut input) {
            assert!(!piece.is_empty());
            text += piece;
        }
        assert!(input.is_empty());
    }
    text.extend(decoder.finish());
    text
}

fn strict(chunks: &[&[u8]]) -> (String, Result<(), Error>) {
    let (mut decoder, mut text, mut fed) = (StrictDecoder::new(), String::new(), 0);
    for mut input in chunks.iter().copied() {
        fed += input.len();
        loop {
            match decoder.next(&mut input) {
                Ok(Some(piece)) => text += piece,
                Ok(None) => break,
                Err(error) => {
                    assert_eq!(decoder.next(&mut &b"more"[..]), Err(error.clone()));
                    assert_eq!(decoder.finish(), Err(error.clone()));
                    return (text, Err(error));
                }
            }
        }
        assert!(fed - text.len() <= 3, "too much is held back");
    }
    (text, decoder.finish())
}

#[test]
fn seeded() {
    let long = "long enough for the vector path: naïve 日本語 🦀 ".repeat(3);
    let words = ["a", "é", "€", "🦀", "\u{FEFF}", "\u{10FFFF}", &long].map(str::as_bytes);
    testkit::run_seeded(3000, &words, check);
    testkit::run_seeded(300, &[], check);
}

#[test]
fn every_short_sequence_of_edge_bytes_at_every_cut() {
    let edges = *b"a\x80\x8F\x90\x9F\xA0\xBF\xC1\xC2\xE0\xE1\xED\xF0\xF4\xF5";
    for number in 0..edges.len().pow(4) {
        let stream = [0, 1, 2, 3].map(|place| edges[number / edges.len().pow(place) % edges.len()]);
        testkit::every_cut(&stream).for_each(|chunks| agree(&stream, &chunks));
    }
}
