//! Writing results as streams and as native bodies.

mod across;
mod generate;
mod round_trip;
mod rules;

use std::fs;

use round_trip::{check, collapse, streams_under};

#[test]
fn every_stream_in_the_corpus_survives_the_round_trip() {
    let streams = streams_under(&testkit::corpus(""));
    assert!(streams.len() > 100, "only {} streams", streams.len());
    let failures: Vec<_> = streams
        .iter()
        .filter_map(|path| {
            let difference = check(&collapse(None, &fs::read(path).unwrap())).err()?;
            Some(format!("{}: {difference}", path.display()))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn so_does_every_stream_that_is_cut_short() {
    let mut failures = Vec::new();
    for path in streams_under(&testkit::corpus("cases")) {
        let bytes = fs::read(&path).unwrap();
        let dialect = collapse(None, &bytes).dialect;
        for len in (0..bytes.len()).step_by(bytes.len() / 25) {
            let difference = check(&collapse(dialect, &bytes[..len])).err();
            failures.extend(difference.map(|it| format!("{}, {len} bytes: {it}", path.display())));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
