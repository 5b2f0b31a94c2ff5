//! Classification: the corpus, and both sides of each threshold.

use std::fs;

use media_sniff::{Attachment, Encoding, Progress, classify, classify_prefix};
use serde_json::{Map, Value, json};

fn text(file: &[u8]) -> Option<(Encoding, String)> {
    match classify("file", file) {
        Attachment::Text { encoding, text, .. } => Some((encoding, text.into_owned())),
        _ => None,
    }
}

fn hint(name: &str, file: &[u8]) -> Option<&'static str> {
    match classify(name, file) {
        Attachment::Binary { hint, .. } => Some(hint),
        _ => None,
    }
}

#[test]
fn corpus() {
    let folder = testkit::corpus("attachments");
    let cases: Map<String, Value> =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert!(!cases.is_empty());
    for (name, expected) in cases {
        let file = fs::read(folder.join(&name)).unwrap();
        let actual = match classify(&name, &file) {
            Attachment::Image { media_type, dimensions: Some(size), .. } => json!({
                "kind": "image", "mime": media_type.mime(), "width": size.width, "height": size.height
            }),
            Attachment::Text { encoding, text, .. } => {
                json!({"kind": "text", "encoding": encoding.name(), "text": text})
            }
            Attachment::Binary { media_type: Some(media_type), .. } => {
                json!({"kind": "binary", "mime": media_type.mime()})
            }
            Attachment::Binary { .. } => json!({"kind": "binary"}),
            other => panic!("{name}: {other:?}"),
        };
        assert_eq!(actual, expected, "{name}");
    }
}

#[test]
fn only_the_final_extension_counts() {
    assert!(hint("a.tar.GZ", b"words").unwrap().starts_with("This file is binary"));
    for name in ["a.zip.txt", "a.zip/notes", "zip", "a"] {
        assert_eq!(hint(name, b"words"), None, "{name}");
    }
}

#[test]
fn a_pdf_by_name_or_by_content_gets_its_own_hint() {
    let expected = "This PDF cannot be included as text. \
        Read it by pages, a few at a time (for example pages 1-5).";
    assert_eq!(hint("a.PDF", b"words"), Some(expected));
    assert_eq!(hint("a.txt", b"%PDF-1.7"), Some(expected));
}

#[test]
fn a_nul_is_binary_anywhere_but_settles_a_prefix_only_early() {
    for (at, early) in [(8191, true), (8192, false)] {
        let file = [&vec![b'a'; at][..], b"\0"].concat();
        assert_eq!(text(&file), None);
        assert_eq!(matches!(classify_prefix("file", &file), Progress::Done(_)), early);
    }
}

#[test]
fn one_mark_is_consumed() {
    assert_eq!(text(b"\xef\xbb\xbf\xef\xbb\xbfa"), Some((Encoding::Utf8, "\u{feff}a".into())));
    assert_eq!(text(b"\xff\xfe"), Some((Encoding::Utf16Le, String::new())));
}

#[test]
fn a_cut_off_unit_is_one_replacement() {
    let expected = "a".repeat(40) + "\u{fffd}";
    let utf16 = [&b"\xfe\xff"[..], &b"\0a".repeat(40), b"\0"].concat();
    assert_eq!(text(&utf16), Some((Encoding::Utf16Be, expected.clone())));
    let utf32 = [&b"\xff\xfe\0\0"[..], &b"a\0\0\0".repeat(40), b"a\0\0"].concat();
    assert_eq!(text(&utf32), Some((Encoding::Utf32Le, expected)));
}

#[test]
fn windows_1252_needs_every_condition() {
    let encoding = |tail: &[u8]| text(&[&[b'a'; 99], tail].concat()).map(|(encoding, _)| encoding);
    assert_eq!(encoding(b"\xe9\x1b\x0c\t"), Some(Encoding::Windows1252));
    for tail in [&b"\xe9 \xc3\xa9"[..], b"\xe9\x0b", b"\xe9 \x81"] {
        assert_eq!(encoding(tail), Some(Encoding::Utf8));
    }
    assert_eq!(text(b"\x80\x9f\xffaaaaaaa"), Some((Encoding::Windows1252, "€Ÿÿaaaaaaa".into())));
    assert_eq!(text(b"\x80\x9f\xffaaaaaa"), None);
}
