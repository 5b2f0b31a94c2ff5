use wirefold_tape::Library;

use super::*;

fn library(ignore: &[&str], tapes: Vec<(&str, Request)>) -> Library {
    let mut library = Library::new(&pointers(ignore));
    tapes
        .into_iter()
        .for_each(|(name, request)| library.insert(name, tape(recorder(request), b"")));
    library
}

fn matches(recorded: Request, sent: Request) -> bool {
    library(&[], vec![("t", recorded)]).play(&sent).is_ok()
}

#[test]
fn json_is_compared_as_values() {
    assert!(matches(post(r#"{"a":1,"b":["é",-0.0]}"#), post(r#"{ "b":["\u00e9",0], "a":1.0 }"#)));
    for (a, b) in [
        ("[1,2]", "[2,1]"),
        ("[1]", "[\"1\"]"),
        ("[[],[]]", "[[[]]]"),
        ("{}", "{\"a\":null}"),
        ("[9007199254740992]", "[9007199254740993]"),
        (r#"["\ud83d"]"#, r#"["\ud83e"]"#),
    ] {
        assert!(!matches(post(a), post(b)), "{a} {b}");
    }
}

#[test]
fn awkward_bodies_match_their_own_tapes() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let plain = ["", "null", "text", "[2.2250738585072011e-308, 1e999]", "[0.30000000000000004]"];
    for body in plain.map(String::from).into_iter().chain((115..135).map(nested)) {
        assert!(matches(post(&body), post(&body)), "{body}");
    }
}

#[test]
fn the_query_counts_but_not_its_order_or_credentials() {
    let get = |target| request(target, &[], b"", &[]);
    assert!(matches(get("/m?a=1&b=x%20y&key=real"), get("/m?b=x+y&a=1")));
    assert!(!matches(get("/m?a=1"), get("/m?a=2")));
    assert!(!matches(get("/m?a=1&a=2"), get("/m?a=2")));
}

#[test]
fn multipart_boundaries_do_not_count() {
    let upload = |boundary: &str, audio: &[u8]| {
        let head = format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"model\"\r\n\r\nw\r\n\
             --{boundary}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a;b\"\r\n\r\n"
        );
        let body = [head.as_bytes(), audio, format!("\r\n--{boundary}--\r\n").as_bytes()].concat();
        let media_type = format!("multipart/form-data; boundary=\"{boundary}\"");
        request("/", &[("content-type", &media_type)], &body, &[])
    };
    assert!(matches(upload("a", b"\xFFa"), upload("other", b"\xFFa")));
    assert!(!matches(upload("a", b"\xFFa"), upload("a", b"\xFFb")));
}

#[test]
fn an_ignored_field_may_change_or_go() {
    let mut library = library(&["/m/*/at"], vec![("t", post(r#"{"m":[{"at":1,"x":1}]}"#))]);
    assert!(library.play(&post(r#"{"m":[{"at":2,"x":1}]}"#)).is_ok());
    assert!(library.play(&post(r#"{"m":[{"x":1}]}"#)).is_ok());
    assert!(library.play(&post(r#"{"m":[{"at":1,"x":2}]}"#)).is_err());
}

#[test]
fn a_tape_remembers_what_was_redacted_from_it_alone() {
    let redacted = request("/chat", &[], br#"{"q":1,"pin":"a"}"#, &["/pin"]);
    let mut library = library(&[], vec![("r", redacted), ("p", post(r#"{"q":2,"pin":"a"}"#))]);
    assert_eq!(library.play(&post(r#"{"q":1,"pin":"b"}"#)).unwrap().0, "r");
    assert!(library.play(&post(r#"{"q":2,"pin":"b"}"#)).is_err());
}

#[test]
fn equal_requests_play_in_rank_order_and_the_last_repeats() {
    let mut library = library(&[], vec![("other", post("[]"))]);
    for (name, rank) in [("c", 10), ("a", 0), ("b", 2)] {
        library.insert(name, tape(recorder(post("{}")).with_rank(rank), b""));
    }
    let played: Vec<_> = (0..4).map(|_| library.play(&post("{}")).unwrap().0).collect();
    assert_eq!(played, ["a", "b", "c", "c"]);
}

#[test]
fn a_miss_names_the_nearest_tape_and_the_first_difference() {
    let ask = |text: &str| format!(r#"{{"messages":[{{"content":"{text}"}}],"model":"m"}}"#);
    let elsewhere = request("/other", &[], ask("Weather in Bergen?").as_bytes(), &[]);
    let tapes =
        vec![("a", elsewhere), ("b", post(&ask("A joke"))), ("c", post(&ask("Weather in Oslo?")))];
    let miss = library(&[], tapes).play(&post(&ask("Weather in Bergen?"))).unwrap_err();
    assert_eq!(
        miss.to_string(),
        "no tape matches POST /chat; the nearest is c, which differs at /messages/0/content: \
         the tape has \"Weather in Oslo?\" and the request has \"Weather in Bergen?\""
    );
    let miss = library(&[], vec![]).play(&post("")).unwrap_err();
    assert!(miss.to_string().ends_with("there are no tapes"));
}

#[test]
fn of_two_members_with_one_name_the_last_counts() {
    assert!(matches(post(r#"{"a":1, "b" : {"é":1} ,"\u0061":2}"#), post(r#"{"a":2,"b":{"é":1}}"#)));
}

#[test]
fn a_file_that_holds_a_nested_key_still_matches_and_still_tells_keys_apart() {
    let body = |key| format!(r#"{{"fallbacks":[{{"api_key":{key}}}]}}"#);
    let mut library = Library::new(&[]);
    let (good, bad) = ("\"good\"", "0");
    for key in [good, bad] {
        let file = format!(
            r#"{{"wirefold_tape":1,"request":{{"method":"POST","path":"/chat","body":{}}},
                "response":{{"status":200,"frames":[],"end":"normal"}}}}"#,
            body(key)
        );
        library.insert(key, Tape::from_json(file.as_bytes()).unwrap());
    }
    for (key, name) in [(bad, bad), (bad, bad), ("\"other\"", good), (good, good)] {
        assert_eq!(library.play(&post(&body(key))).unwrap().0, name);
    }
}

#[test]
fn a_key_is_still_the_one_in_the_names_of_released_tapes() {
    let files = testkit::files_under(&testkit::corpus("tapes"));
    let files: Vec<_> = files.iter().filter(|file| file.extension().unwrap() == "json").collect();
    assert!(!files.is_empty());
    for file in files {
        let json = std::fs::read_to_string(file).unwrap();
        let tape = Tape::from_json(json.as_bytes()).unwrap();
        let ending = format!("-{:.10}-{}.json", tape.request().key(&[]), tape.rank());
        assert!(file.to_str().unwrap().ends_with(&ending), "{file:?}");
        assert_eq!(tape.to_json(), json);
    }
}

#[test]
fn a_host_counts_unless_the_tape_was_imported_and_one_side_has_none() {
    let at = |host| post("{}").with_address(host, "/chat");
    let (a, b) = (Some("a.test"), Some("b.test"));
    for (is_imported, recorded, sent, is_hit) in [
        (false, a, a, true),
        (false, a, b, false),
        (false, a, None, false),
        (false, None, a, false),
        (true, a, b, false),
        (true, a, None, true),
        (true, None, a, true),
    ] {
        let mut library = Library::new(&[]);
        library.insert("t", tape(recorder(at(recorded)).with_imported(is_imported), b""));
        match library.play(&at(sent)) {
            Ok(_) => assert!(is_hit, "{recorded:?} {sent:?}"),
            Err(miss) => assert!(!is_hit && miss.to_string().contains("differs at the host")),
        }
    }
}

#[test]
fn the_empty_pointer_ignores_any_body() {
    let mut library = library(&[""], vec![("t", post(r#"{"a":1}"#))]);
    for body in ["", "text", "[2]"] {
        library.play(&post(body)).unwrap();
    }
    assert!(library.play(&request("/other", &[], b"", &[])).is_err());
}

#[test]
fn tapes_with_and_without_a_digest_in_an_ignored_field_take_turns() {
    let large = format!("[{:?}]", "x".repeat(100_000));
    let mut library =
        library(&[""], vec![("a", post("[1]")), ("b", post(&large)), ("c", post("[2]"))]);
    assert_eq!([(); 3].map(|()| library.play(&post("")).unwrap().0), ["a", "b", "c"]);
}
