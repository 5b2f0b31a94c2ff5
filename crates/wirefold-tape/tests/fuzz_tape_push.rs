//! Frames joined equal the bytes pushed, wherever they were cut, and survive their file.

use std::time::Duration;

use arbitrary::{Arbitrary, Unstructured};
use serde_json::Value;
use testkit::Cuts;
use wirefold_tape::http::header::CONTENT_TYPE;
use wirefold_tape::http::{self, StatusCode};
use wirefold_tape::{Ending, ErrorKind, Frame, Library, Recorder, Request, Tape};

const MEDIA_TYPES: [&str; 5] = [
    "text/event-stream",
    "application/x-ndjson",
    "application/json",
    "application/x-www-form-urlencoded",
    "multipart/form-data; boundary=b",
];

/// The input is the cuts, one byte that picks a media type, and the body of both the request and
/// the response.
pub fn check(data: &[u8]) {
    let mut input = Unstructured::new(data);
    let Ok((cuts, pick)) = <(Cuts, u8)>::arbitrary(&mut input) else { return };
    let body = input.take_rest();
    let media_type = MEDIA_TYPES[usize::from(pick) % MEDIA_TYPES.len()];
    let head = http::Request::post("/").header(CONTENT_TYPE, media_type).body(());
    let (head, ()) = head.unwrap().into_parts();
    let request = Request::new(&head, body, &["/a/*".parse().unwrap()]);

    let record = |request: &Request, chunks: Vec<&[u8]>| {
        let mut recorder =
            Recorder::new(request.clone(), StatusCode::OK, &head.headers, Duration::ZERO);
        let mut time_of_byte = Vec::new();
        for (at, chunk) in (0..).map(Duration::from_millis).zip(chunks) {
            recorder.push(chunk, at);
            time_of_byte.extend(chunk.iter().map(|_| at));
        }
        let tape = recorder.finish(Ending::Cut, Duration::ZERO);
        assert!(tape.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Unmaskable));
        Some((tape.ok()?, time_of_byte))
    };

    // With no credential in the request, only a token that the response issues is masked.
    let bare = Request::new(&head, b"", &[]);
    let Some((tape, time_of_byte)) = record(&bare, cuts.split(body)) else { return };
    let kept = bytes(tape.frames()).concat();
    assert!(kept.len() == body.len() && (tape.masked() || kept == body));
    let mut end = 0;
    for frame in tape.frames() {
        assert!(!frame.bytes.is_empty());
        end += frame.bytes.len();
        assert_eq!(frame.at, time_of_byte[end - 1]);
    }

    // Credentials aside, what is kept of a JSON body is what serde_json reads in it.
    let kept = Request::new(&head, body, &[]).json::<Value>();
    if let (Some(kept), Ok(sent)) = (kept, serde_json::from_slice::<Value>(body)) {
        assert!(is_part_of(&kept, &sent), "{kept} from {sent}");
    }

    let Some((whole, _)) = record(&request, vec![body]) else { return };
    assert!(whole.masked() || bytes(whole.frames()) == bytes(tape.frames()));
    let read = Tape::from_json(whole.to_json().as_bytes()).unwrap();
    assert_eq!(read.frames(), whole.frames());

    let mut library = Library::with_masks(&[], &["[0-9]*".parse().unwrap()]);
    library.insert("tape", read);
    library.play(&request).unwrap();
}

fn is_part_of(kept: &Value, sent: &Value) -> bool {
    match (kept, sent) {
        (Value::Object(kept), Value::Object(sent)) => kept
            .iter()
            .all(|(name, kept)| sent.get(name).is_some_and(|sent| is_part_of(kept, sent))),
        (Value::Array(kept), Value::Array(sent)) => {
            kept.len() == sent.len()
                && kept.iter().zip(sent).all(|(kept, sent)| is_part_of(kept, sent))
        }
        (Value::String(_), Value::String(url)) if url.starts_with("http") => true,
        _ => kept == sent,
    }
}

fn bytes(frames: &[Frame]) -> Vec<&[u8]> {
    frames.iter().map(|frame| &frame.bytes[..]).collect()
}

#[test]
fn seeded() {
    let words = [
        "data: ",
        "\n",
        "\r",
        "\r\n\r\n",
        ":",
        "{",
        "}",
        "[",
        "]",
        ",",
        "\"",
        "é",
        "{\"a\":[1.5]}",
        "\"\\ud83d\"",
        "--b",
        "\r\n--b--",
        "key=",
        "\"api_key\":\"abc/1234\"",
        "abc\\/1234",
        "&",
    ];
    testkit::run_seeded(3000, &words.map(str::as_bytes), check);
}
