//! Any bytes are refused with an error, or are a tape that survives being written and read again.

use wirefold_tape::{Library, Request, Tape, http};

/// The input is the file.
pub fn check(data: &[u8]) {
    let tape = match Tape::from_json(data) {
        Ok(tape) => tape,
        Err(error) => return assert!(error.offset() <= data.len() as u64),
    };
    let file = tape.to_json();
    let again = Tape::from_json(file.as_bytes()).unwrap();
    assert_eq!(again.to_json(), file);
    assert_eq!(again.frames(), tape.frames());
    assert_eq!(again.request().key(&[]), tape.request().key(&[]));
    assert!(tape.frames().is_sorted_by_key(|frame| frame.at));

    let mut library = Library::new(&["/*/0".parse().unwrap()]);
    library.insert("tape", again);
    let (head, ()) = http::Request::post("/").body(()).unwrap().into_parts();
    match library.play(&Request::new(&head, "{\"a\":[\"é\"]}".as_bytes(), &[])) {
        Ok((name, _)) => assert_eq!(name, "tape"),
        Err(miss) => assert!(miss.to_string().contains("the nearest is tape")),
    }
}

#[test]
fn seeded() {
    const TAPE: &[u8] = br#"{"wirefold_tape":1,"request":{"method":"POST","path":"/","rank":1,
        "redacted":["/a/*"],"body":{"a":["x",2.5]}},"response":{"status":200,"headers":{"a":"b"},
        "frames":[{"ms":9,"text":"data: 1\n\n"},{"ms":2,"base64":"/w=="}],"end":"left"}}"#;
    assert!(Tape::from_json(TAPE).is_ok());
    let words: [&[u8]; 6] = [b"0", b"9999999999", b"\"", b"\\u0000", b"\xC3\xA9", b"null"];
    // Random bytes are never a tape, so a few of them are spliced into one.
    testkit::run_seeded(5000, &words, |data| {
        let at = usize::from(data[0]) % TAPE.len();
        let end = TAPE.len().min(at + usize::from(data[1] % 4));
        let patch = &data[4..data.len().min(4 + usize::from(data[2] % 12))];
        check(&[&TAPE[..at], patch, &TAPE[end..]].concat());
    });
}
