use serde_json::Value;

use super::*;

fn chunk(delta: &str, finish: &str) -> String {
    format!("data: {{\"choices\":[{{\"delta\":{delta},\"finish_reason\":{finish}}}]}}\n\n")
}

#[test]
fn a_client_that_leaves_after_the_end_marker_is_a_normal_end() {
    let stop = chunk("{}", "\"stop\"");
    let error = "data: {\"error\":{\"message\":\"no\"}}\n\n";
    let failed =
        r#"{"type":"response.failed","response":{"status":"failed","error":{"message":"no"}}}"#;
    for (stream, expected) in [
        (String::new(), Ending::Left),
        (stop.clone(), Ending::Left),
        (format!("{stop}data: [DONE]\r\n\r\n"), Ending::Normal),
        (error.to_owned(), Ending::Left),
        (format!("{}{error}", chunk("{\"content\":\"a\"}", "null")), Ending::Left),
        (format!("{error}data: [DONE]\n\n"), Ending::Normal),
        ("{\"model\":\"m\",\"response\":\"a\",\"done\":false}\n".into(), Ending::Left),
        ("{\"model\":\"m\",\"response\":\"a\",\"done\":true}\n".into(), Ending::Normal),
        (format!("data: {failed}\n\n"), Ending::Normal),
        ("<html>".into(), Ending::Left),
    ] {
        for (ending, expected) in [(Ending::Left, expected), (Ending::Cut, Ending::Cut)] {
            let mut recorder = recorder(post("{}"));
            recorder.push(stream.as_bytes(), ms(1));
            assert_eq!(recorder.finish(ending, ms(2)).unwrap().ending(), expected, "{stream}");
        }
    }
}

#[test]
fn the_first_token_is_not_the_first_frame() {
    let mut recorder = recorder(post("{}"));
    recorder.push(b": ping\n\n", ms(1));
    recorder.push(chunk(r#"{"role":"assistant","content":""}"#, "null").as_bytes(), ms(2));
    recorder.push(chunk(r#"{"content":"Hi"}"#, "null").as_bytes(), ms(30));
    recorder.push(chunk("{}", "\"stop\"").as_bytes(), ms(40));
    assert_eq!(recorder.finish(Ending::Normal, ms(41)).unwrap().first_token_at(), Some(ms(30)));
}

#[test]
fn the_stored_result_is_for_people_and_the_frames_are_the_truth() {
    let stream = chunk(r#"{"content":"Hi"}"#, "\"stop\"");
    let mut file: Value = tape(recorder(post("{}")), stream.as_bytes()).to_json().parse().unwrap();
    let text = file.pointer_mut("/result/choices/0/blocks/0/text").unwrap();
    assert_eq!(text.take(), "Hi");
    assert_eq!(Tape::from_json(file.to_string().as_bytes()).unwrap().collapse().text(), "Hi");
}

#[test]
fn a_credential_spread_over_deltas_stays_out_of_the_result() {
    let request = request("/", &[("x-api-key", "sk-0123456789")], b"", &[]);
    let stream =
        chunk(r#"{"content":"sk-0123"}"#, "null") + &chunk(r#"{"content":"456789"}"#, "null");
    assert!(!tape(recorder(request), stream.as_bytes()).to_json().contains("sk-0123456789"));
}

/// These files are never changed: every later release must go on reading them.
#[test]
fn the_version_1_tapes_open() {
    for file in testkit::files_under(&testkit::corpus("tapes")) {
        if file.extension() != Some("json".as_ref()) {
            continue;
        }
        let json = std::fs::read(&file).unwrap();
        let (tape, stored) =
            (Tape::from_json(&json).unwrap(), serde_json::from_slice::<Value>(&json).unwrap());
        assert_eq!(stored["wirefold_tape"], 1);
        assert_eq!(tape.frames().len(), stored["response"]["frames"].as_array().unwrap().len());
        let text = stored["result"]["choices"][0]["blocks"][0]["text"].as_str();
        assert_eq!(tape.collapse().text(), text.unwrap_or_default(), "{}", file.display());
        assert_eq!(text.is_some(), tape.status().is_success());
    }
}
