use wirefold_tape::ErrorKind;

use super::*;

const SMALLEST: &str = r#"{
  "wirefold_tape": 1,
  "request": {"method": "GET", "path": "/"},
  "response": {"status": 200, "frames": [{"ms": 7, "text": "a"}], "end": "cut"}
}"#;

#[test]
fn the_file_has_one_frame_on_each_line() {
    let request = request("/p/chat?alt=sse", &[], br#"{"b":1,"a":"x"}"#, &[]);
    let sent = headers(&[("retry-after", "7"), ("server", "any")]);
    let mut recorder = Recorder::new(request, StatusCode::TOO_MANY_REQUESTS, &sent, ms(5))
        .with_upstream(Some("p"), "https://example.com/v1")
        .with_rank(2);
    recorder.push("data: é\n\n".as_bytes(), ms(10));
    recorder.push(b"\xFF", ms(20));
    let json = recorder.finish(Ending::Cut, ms(30)).unwrap().to_json();
    let expected = r#"{
  "wirefold_tape": 1,
  "upstream": {
    "name": "p",
    "url": "https://example.com/v1"
  },
  "request": {
    "method": "POST",
    "path": "/p/chat",
    "query": {
      "alt": "sse"
    },
    "rank": 2,
    "body": {
      "a": "x",
      "b": 1
    }
  },
  "response": {
    "status": 429,
    "headers": {
      "retry-after": "7"
    },
    "headers_ms": 5,
    "frames": [
      {"ms":10,"text":"data: é\n\n"},
      {"ms":20,"base64":"/w=="}
    ],
    "end": "cut",
    "end_ms": 30
  },
  "result": {
    "outcome": "error",
"#;
    assert!(json.starts_with(expected), "{json}");
    assert_eq!(Tape::from_json(json.as_bytes()).unwrap().to_json(), json);
}

#[test]
fn unknown_keys_a_bom_and_crlf_are_ignored() {
    let file = format!("\u{feff}{}", SMALLEST.replace("\"ms\"", "\"new\": [], \"ms\""));
    let file = file.replace('\n', "\r\n");
    let tape = Tape::from_json(file.as_bytes()).unwrap();
    assert_eq!((body(&tape), tape.ending(), tape.ended_at()), (b"a".to_vec(), Ending::Cut, ms(7)));
}

#[test]
fn a_later_version_is_refused_by_name() {
    let error = Tape::from_json(br#"{"wirefold_tape": 2, "request": "changed"}"#).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LaterVersion);
    assert!(error.to_string().contains("version 2"));
    assert_eq!(Tape::from_json(b"{}").unwrap_err().kind(), ErrorKind::NotATape);
}

#[test]
fn damage_is_named() {
    for (from, to, cause) in [
        ("200", "101", "101 is no final status"),
        ("GET", "G T", "no method"),
        ("\"cut\"", "\"over\"", "unknown variant"),
        ("\"text\": \"a\"", "\"base64\": \"!\"", "frame 0 has invalid base64"),
        ("\"text\"", "\"txet\"", "frame 0 needs either"),
        ("\"frames\"", "\"headers\": {\"a\": \"b\\r\\nc: d\"}, \"frames\"", "cannot be sent"),
    ] {
        let error = Tape::from_json(SMALLEST.replace(from, to).as_bytes()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Damaged);
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn an_error_has_the_offset_of_the_damage() {
    let file = SMALLEST.replace("200", "?");
    let error = Tape::from_json(file.as_bytes()).unwrap_err();
    assert_eq!(error.offset(), file.find('?').unwrap() as u64);
}

#[test]
fn no_part_of_a_tape_is_a_tape() {
    for length in 0..SMALLEST.len() {
        assert!(Tape::from_json(&SMALLEST.as_bytes()[..length]).is_err());
    }
}
