//! The transcoder beside a hand-written translator, on a long stream with one event in each chunk.
//!
//! - `cargo bench --bench transcode` prints the best time of each, and their ratio.
//! - `cargo bench --bench transcode -- cost` gives its memory on a huge text, and its time on many usage keys.
//! - `cargo bench --bench transcode -- repeat ROW wirefold|peer PASSES` only does the work, for a
//!   profiler. Rows count from 0.

mod cost;
mod peer;
#[expect(dead_code, reason = "the streams of other benchmarks")]
#[path = "../speed/streams.rs"]
mod streams;

use std::hint::black_box;
use std::time::{Duration, Instant};

use wirefold::{Dialect, Transcoder};

use crate::streams::Carries;

type Translate<'a> = &'a dyn Fn(&[Vec<u8>], &mut Vec<u8>);

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    match &arguments[..] {
        [word] if word == "cost" => return cost::print(),
        [word, target] if word == "hold" => return cost::hold(target.parse().expect("a dialect")),
        _ => {}
    }
    let rows: [(_, _, _, Translate<'_>); 3] = [
        ("text", Dialect::OpenAiChat, Dialect::Anthropic, &peer::chat_to_anthropic),
        ("text", Dialect::Anthropic, Dialect::OpenAiChat, &peer::anthropic_to_chat),
        ("a call", Dialect::OpenAiChat, Dialect::Anthropic, &peer::chat_to_anthropic),
    ];
    for (row, (what, source, target, peer)) in rows.into_iter().enumerate() {
        let carries = if what == "text" { Carries::Text } else { Carries::Arguments };
        let (chunks, mut out) = (streams::long(source, carries), Vec::new());
        let ours: Translate<'_> = &|chunks, out| {
            let mut transcoder = Transcoder::new(target);
            chunks.iter().for_each(|chunk| transcoder.push(chunk, out));
            black_box(transcoder.finish(out));
        };
        let mut time = |translate: Translate<'_>| {
            out.clear();
            let start = Instant::now();
            translate(black_box(&chunks), &mut out);
            start.elapsed()
        };
        if let [_, name, who, passes] = &arguments[..] {
            let passes =
                if *name == row.to_string() { passes.parse().expect("a number") } else { 0 };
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
            assert_eq!(content(&out), content(&chunks.concat()));
        }
        let [ours, peer] = best.map(|it| it.as_secs_f64() * 1e9 / streams::EVENTS as f64);
        println!(
            "{what}, {source} to {target}: {ours:.0} ns an event, the peer {peer:.0} ns, {:.2} times as fast",
            peer / ours
        );
    }
}

fn content(stream: &[u8]) -> String {
    let result = wirefold::collapse(stream).into_whole().expect("a whole stream");
    result.tool_calls().fold(result.text().into_owned(), |all, call| all + call.arguments)
}
