//! The transcoder beside a hand-written translator, on a long stream with one event in each chunk.
//!
//! - `cargo bench --bench transcode` prints the best time of each, and their ratio.
//! - `cargo bench --bench transcode -- repeat TARGET wirefold|peer PASSES` only does the work, for a
//!   profiler.

mod peer;
#[expect(dead_code, reason = "the streams of other benchmarks")]
#[path = "../speed/streams.rs"]
mod streams;

use std::hint::black_box;
use std::time::{Duration, Instant};

use wirefold::{Dialect, Transcoder};

type Translate<'a> = &'a dyn Fn(&[Vec<u8>], &mut Vec<u8>);

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    let rows: [(_, _, Translate<'_>); 2] = [
        (Dialect::OpenAiChat, Dialect::Anthropic, &peer::chat_to_anthropic),
        (Dialect::Anthropic, Dialect::OpenAiChat, &peer::anthropic_to_chat),
    ];
    for (source, target, peer) in rows {
        let (chunks, mut out) = (streams::long(source, streams::Carries::Text), Vec::new());
        let ours: Translate<'_> = &|chunks, out| {
            let mut transcoder = Transcoder::new(target);
            chunks.iter().for_each(|chunk| transcoder.push(chunk, out));
            black_box(transcoder.finish(out));
        };
        let text = wirefold::collapse(&chunks.concat()).text().into_owned();
        let mut time = |translate: Translate<'_>| {
            out.clear();
            let start = Instant::now();
            translate(black_box(&chunks), &mut out);
            start.elapsed()
        };
        if let [_, name, who, passes] = &arguments[..] {
            let passes = if name == target.name() { passes.parse().expect("a number") } else { 0 };
            (0..passes).for_each(|_| _ = time(if who == "peer" { peer } else { ours }));
            continue;
        }
        let mut best = [Duration::MAX; 2];
        for _ in 0..2000 {
            best = [best[0].min(time(ours)), best[1].min(time(peer))];
        }
        for translate in [ours, peer] {
            out.clear();
            translate(&chunks, &mut out);
            assert_eq!(wirefold::collapse(&out).into_whole().expect("whole").text(), text);
        }
        let [ours, peer] = best.map(|it| it.as_secs_f64() * 1e9 / streams::EVENTS as f64);
        println!(
            "{source} to {target}: {ours:.0} ns an event, the peer {peer:.0} ns, {:.2} times as fast",
            peer / ours
        );
    }
}
