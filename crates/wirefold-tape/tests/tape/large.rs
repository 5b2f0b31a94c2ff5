//! Masks, and strings that are stored as digests.

use serde_json::json;
use wirefold_tape::{Library, Mask};

use super::*;

const DATE: &str = r"\d{4}-\d\d-\d\d";

fn masks(patterns: &[&str]) -> Vec<Mask> {
    patterns.iter().map(|pattern| pattern.parse().unwrap()).collect()
}

fn saying(text: &str) -> Request {
    post(&json!({"text": text}).to_string())
}

fn large(start: &str) -> String {
    format!("{start}{}", "x".repeat(70_000))
}

fn plays(patterns: &[&str], tape: &Tape, request: &Request) -> bool {
    let mut library = Library::with_masks(&[], &masks(patterns));
    library.insert("t", tape.clone());
    library.play(request).is_ok()
}

/// A tape with the string in full, however large.
fn whole_tape(text: &str) -> Tape {
    let request = json!({"method": "POST", "path": "/chat", "body": {"text": text}});
    let response = json!({"status": 200, "frames": [], "end": "normal"});
    let file = json!({"wirefold_tape": 1, "request": request, "response": response});
    Tape::from_json(file.to_string().as_bytes()).unwrap()
}

#[test]
fn a_string_over_64_kib_is_stored_as_its_length_and_sha256() {
    let stored = |length| tape(recorder(saying(&"a".repeat(length))), b"").to_json();
    assert!(stored(65_536).contains(&"a".repeat(65_536)));
    assert!(stored(65_537).contains("<65537 bytes, sha256:"));
    // The example in the standard.
    let million = "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0";
    assert!(stored(1_000_000).contains(&format!("\"<1000000 bytes, sha256:{million}>\"")));
}

#[test]
fn a_digest_matches_as_the_whole_string_does() {
    let text = large("1 ");
    for tape in [tape(recorder(saying(&text)), b""), whole_tape(&text)] {
        assert_eq!(tape.request().key(&[]), saying(&text).key(&[]));
        assert!(plays(&[], &tape, &saying(&text)) && !plays(&[], &tape, &saying(&large("2 "))));
        // This mask matches in the string, and in any digest.
        assert!(plays(&["[0-9a-f]+"], &tape, &saying(&text)));
        assert!(!plays(&["[0-9a-f]+"], &tape, &saying(&large("z "))));
    }
}

#[test]
fn a_mask_leaves_out_parts_of_the_body_the_query_and_the_path() {
    let ask = |day: &str, city: &str| {
        let body = json!({"m": [format!("On {day}, in {city}, from /tmp/t{day}/a")]}).to_string();
        request(&format!("/files/{day}?since={day}"), &[], body.as_bytes(), &[])
    };
    let tape = tape(recorder(ask("2025-01-02", "Oslo")), b"");
    for patterns in [[DATE, r"/tmp/t[^/]*"], [r"/tmp/t[^/]*", DATE], [DATE, "q*"]] {
        assert!(plays(&patterns, &tape, &ask("2031-12-30", "Oslo")));
        assert!(!plays(&patterns, &tape, &ask("2031-12-30", "Bergen")));
    }
    assert!(!plays(&[], &tape, &ask("2031-12-30", "Oslo")));
    assert_eq!("(".parse::<Mask>().unwrap_err().kind(), wirefold_tape::ErrorKind::InvalidMask);
}

#[test]
fn a_mask_reaches_into_a_large_string_that_is_whole_or_was_recorded_with_it() {
    let (then, now) = (large("2025-01-02"), large("2031-12-30"));
    let recorded = tape(recorder(saying(&then).with_digests(&masks(&[DATE, "unused"]))), b"");
    assert!(!recorded.to_json().contains("unused"));
    assert!(plays(&[DATE], &whole_tape(&then), &saying(&now)));
    for patterns in [&[DATE][..], &[]] {
        assert!(plays(patterns, &recorded, &saying(&now)));
        assert!(!plays(patterns, &recorded, &saying(&large("2031-12-30 and more"))));
    }
}
