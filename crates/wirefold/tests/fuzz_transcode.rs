//! The body of the `transcode` fuzz target: any input, in any target and at any cuts, keeps the
//! transcoder's promise.

#[path = "collapse/lines.rs"]
mod lines;
#[path = "transcode/promise.rs"]
mod promise;

use arbitrary::Unstructured;
use testkit::Cuts;
use wirefold::{Collapser, Dialect};

/// The input is that of the `collapse` target, whose seeds serve here too.
pub fn check(data: &[u8]) {
    let mut data = Unstructured::new(data);
    let Ok((cuts, dialect, options)) = data.arbitrary::<(Cuts, u8, u8)>() else { return };
    let target = Dialect::ALL[usize::from(options >> 3) % Dialect::ALL.len()];
    let dialect = Dialect::ALL.get(usize::from(dialect % 12)).copied();
    let stream = lines::frame(data.take_rest(), dialect, options & 1 == 0, options & 2 != 0);
    // A transcoder takes these for the start of a compressed body, which a collapser knows nothing of.
    if let [0x1f, 0x8b, ..] | [0x28, 0xb5, ..] | [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] = stream[..]
    {
        return;
    }
    let builder = Collapser::builder().dialect(dialect).markup(options & 4 != 0);
    if let Err(difference) = promise::check(builder, target, &stream, &[cuts.split(&stream)]) {
        let (out, done) = promise::transcode(builder, target, &[&stream]);
        let [stream, out] = [&stream, &out].map(|bytes| String::from_utf8_lossy(bytes));
        panic!("as {target}: {difference}\n{stream}\n----\n{out}\n{:#?}", done.reports);
    }
}

#[test]
fn seeded() {
    let seeds = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fuzz/seeds/collapse");
    for path in testkit::files_under(&seeds) {
        let seed = std::fs::read(path).unwrap();
        let events: Vec<_> = seed[6..].split_inclusive(|&byte| byte == b'\n').collect();
        testkit::run_seeded(100, &events, |data| {
            check(&[&data[..4], &[seed[4], data[0] & !1 | seed[5] & 1], &data[4..]].concat())
        });
    }
}

#[test]
fn text_for_a_block_that_a_citation_opened_again_ends_in_an_error() {
    let content = |event: &str, index: u8, text: &str| {
        let content = format!(r#"{{"content":{{"type":"text","text":"{text}"}}}}"#);
        format!(r#"{{"type":"content-{event}","index":{index},"delta":{{"message":{content}}}}}"#)
    };
    let citation = r#"{"citations":{"start":0,"end":1,"text":"a","content_index":0}}"#;
    let events = [
        r#"{"type":"message-start","id":"c1"}"#.to_owned(),
        content("start", 0, "a"),
        r#"{"type":"content-end","index":0}"#.to_owned(),
        content("start", 1, "c"),
        format!(r#"{{"type":"citation-start","index":0,"delta":{{"message":{citation}}}}}"#),
        r#"{"type":"content-end","index":1}"#.to_owned(),
        content("delta", 0, "b"),
        r#"{"type":"message-end","delta":{"finish_reason":"COMPLETE"}}"#.to_owned(),
    ];
    let stream = events.map(|event| format!("data: {event}\n\n")).concat();
    for &target in Dialect::ALL {
        promise::check(Collapser::builder(), target, stream.as_bytes(), &[]).unwrap();
    }
    let (_, done) = promise::transcode(Collapser::builder(), Dialect::Cohere, &[stream.as_bytes()]);
    assert_eq!(done.result.text(), "abc");
    assert!(done.error.is_some());
}
