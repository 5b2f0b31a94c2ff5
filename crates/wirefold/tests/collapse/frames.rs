//! What a sink is told of frames, which also shows whether the shape cache is being hit.

use std::ops::Range;

use wirefold::internal::{Frame, Sink};
use wirefold::{Builder, Collapser, Delta, Dialect};

use crate::allocations::event;
use crate::support::{named, sse, text};

#[derive(Default)]
struct Log {
    tokens: Vec<Range<u64>>,
    /// The frames that had to be cut out and parsed.
    parsed: Vec<Range<u64>>,
}

impl Sink for Log {
    fn delta(&mut self, delta: Delta<'_>, frame: Range<u64>) {
        self.tokens.extend(matches!(delta, Delta::Append { .. }).then_some(frame));
    }

    fn frame(&mut self, frame: &Frame<'_>) {
        self.parsed.push(frame.range());
    }
}

fn log(builder: Builder, stream: &[u8], chunk_size: usize) -> Log {
    let (mut collapser, mut log) = (builder.build(), Log::default());
    stream.chunks(chunk_size).for_each(|chunk| collapser.push_to(chunk, &mut log));
    collapser.finish_to(Some(&mut log));
    log
}

#[test]
fn nearly_every_event_of_a_long_stream_hits_the_cache_and_keeps_its_place() {
    for &dialect in Dialect::ALL {
        let events: Vec<_> = (0..500).map(|n| event(dialect, n)).collect();
        let ends = events
            .iter()
            .scan(0, |end, event| Some(std::mem::replace(end, *end + event.len() as u64)..*end));
        let (frames, stream) = (ends.collect::<Vec<_>>(), events.concat());
        for chunk_size in [stream.len(), 61] {
            let Log { tokens, parsed } = log(named(dialect), &stream, chunk_size);
            assert_eq!(tokens, frames, "{dialect}");
            assert!(parsed.len() < 20, "{dialect}: {} frames were parsed", parsed.len());
            assert_eq!(log(named(dialect).shape_cache(false), &stream, chunk_size).parsed, frames);
        }
    }
}

#[test]
fn a_payload_that_waited_for_detection_keeps_its_own_frame() {
    let early = sse([r#"{"response":"a"}"#]);
    let stream = early.clone() + &sse([r#"{"response":"b","done":true}"#]);
    let (middle, end) = (early.len() as u64, stream.len() as u64);
    assert_eq!(log(Collapser::builder(), stream.as_bytes(), 9).tokens, [0..middle, middle..end]);
}

#[test]
fn what_only_the_end_brings_out_has_the_empty_range_there() {
    let stream = sse([text("\\ud83d")]);
    let end = stream.len() as u64;
    assert_eq!(log(Collapser::builder(), stream.as_bytes(), 9).tokens.pop(), Some(end..end));
}
