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
