//! Shows that a tap in metadata-only mode holds no more for 1 GB than for 1 MB.
//!
//! `cargo run --release -p wirefold --example tap_memory`

#[path = "../tests/tap/long_stream.rs"]
mod long_stream;

fn main() {
    let peaks = [1 << 20, 1 << 30].map(|len| {
        let (seen, peak) = long_stream::tap_with_peak(len);
        let output = seen.result.usage.as_ref().and_then(|usage| usage.output_tokens);
        let (len, outcome) = (seen.len, seen.result.outcome());
        println!("{len} bytes: {outcome}, output tokens {output:?}, peak heap {peak} bytes");
        peak
    });
    assert!(peaks[1] <= peaks[0], "memory grew with the stream");
}
