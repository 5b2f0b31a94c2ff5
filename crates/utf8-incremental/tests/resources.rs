//! What the decoders copy, allocate and cost.

use allocation_counter::measure;
use utf8_incremental::{LossyDecoder, StrictDecoder};

#[test]
fn text_is_lent_in_place_and_nothing_is_allocated() {
    let stream = "é, then €".as_bytes();
    let (mut head, mut middle, mut tail) = (&stream[..1], &stream[1..10], &stream[10..]);
    let memory = measure(|| {
        let mut decoder = StrictDecoder::new();
        assert_eq!(decoder.next(&mut head), Ok(None));
        assert_eq!(decoder.next(&mut middle), Ok(Some("é")));
        let text = decoder.next(&mut middle).unwrap().unwrap();
        assert!(std::ptr::eq(text.as_bytes(), &stream[2..9]));
        assert_eq!(decoder.next(&mut middle), Ok(None));
        assert_eq!(decoder.next(&mut tail), Ok(Some("€")));
    });
    assert_eq!(memory.count_total, 0);
}

/// Reading to the end of the chunk after each error would take hours here.
#[test]
fn a_chunk_may_be_full_of_errors() {
    let stream = [&b"\xC3\xA9\xFF".repeat(20_000)[..], &[b'a'; 4 << 20]].concat();
    let (mut decoder, mut input, mut replaced) = (LossyDecoder::new(), &stream[..], 0);
    while let Some(piece) = decoder.next(&mut input) {
        replaced += usize::from(piece == "\u{FFFD}");
    }
    assert_eq!(replaced, 20_000);
}

#[test]
fn a_cut_character_is_named_with_its_offset() {
    let mut decoder = StrictDecoder::new();
    let mut input = &b"ab\xE2\x82"[..];
    while decoder.next(&mut input).unwrap().is_some() {}
    assert_eq!(decoder.finish().unwrap_err().to_string(), "unfinished UTF-8 character at byte 2");
}
