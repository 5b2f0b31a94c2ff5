//! Real streams as a proxy meets them: each one once, in no order, one event a chunk.
//!
//! Meeting a stream twice would only measure a warm cache. So each pass is a fresh process, and each
//! stream's least time over the passes counts.

use std::env;
use std::hint::black_box;
use std::ops::RangeInclusive;
use std::process::Command;
use std::time::Instant;

use wirefold::{Collapser, Dialect};

use crate::captures;
use crate::peers::PEERS;
use crate::streams::Frames;

const PASSES: usize = 25;
const OURS: [&str; 2] = ["wirefold", "detecting"];
const LENGTHS: [(&str, RangeInclusive<usize>); 3] = [
    ("over 50 events", 51..=usize::MAX),
    ("11 to 50 events", 11..=50),
    ("up to 10 events", 0..=10),
];

/// Gives each dialect's ratio for its median stream too.
pub fn print() -> Vec<(Dialect, f64)> {
    let (streams, names) = (load(), OURS.into_iter().chain(PEERS.map(|peer| peer.0)));
    let mut least = vec![vec![f64::INFINITY; streams.len()]; OURS.len() + PEERS.len()];
    for _ in 0..PASSES {
        for (name, least) in names.clone().zip(&mut least) {
            let output =
                Command::new(env::current_exe().unwrap()).args(["pass", name]).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let times =
                str::from_utf8(&output.stdout).unwrap().lines().map(|line| line.parse().unwrap());
            least
                .iter_mut()
                .zip(times)
                .for_each(|(least, time): (_, f64)| *least = time.min(*least));
        }
    }
    let (ours, peers) = least.split_at(OURS.len());
    let row = |name: &str, ours: &[f64], is_chosen: &dyn Fn(Dialect, usize) -> bool| {
        let is_chosen = |&at: &usize| is_chosen(streams[at].0, streams[at].1.len());
        let chosen: Vec<_> = (0..streams.len()).filter(is_chosen).collect();
        if chosen.is_empty() {
            return None;
        }
        let sum = |times: &[f64]| chosen.iter().map(|&at| times[at]).sum::<f64>();
        // Each figure is against whichever peer makes it lowest.
        let lowest = |ratio: &dyn Fn(&[f64]) -> f64| {
            peers.iter().map(|it| ratio(it)).fold(f64::INFINITY, f64::min)
        };
        let middle = lowest(&|theirs| median(chosen.iter().map(|&at| theirs[at] / ours[at])));
        let total = lowest(&|theirs| sum(theirs) / sum(ours));
        let micros = median(chosen.iter().map(|&at| ours[at])) / 1e3;
        println!("| {name} | {} | {middle:.2}x | {total:.2}x | {micros:.1} |", chosen.len());
        Some(middle)
    };
    println!("| Streams | Count | Median stream | Total time | Median µs |\n|---|--:|--:|--:|--:|");
    row("all", &ours[0], &|_, _| true);
    row("all, with detection", &ours[1], &|_, _| true);
    for (name, lengths) in LENGTHS {
        row(name, &ours[0], &|_, events| lengths.contains(&events));
    }
    let of = |&it: &Dialect| Some((it, row(it.name(), &ours[0], &|dialect, _| dialect == it)?));
    Dialect::ALL.iter().filter_map(of).collect()
}

/// Prints each stream's time in nanoseconds.
pub fn pass(who: &str, only: Option<Dialect>) {
    let ours = |dialect: Option<Dialect>, chunks: &Frames| {
        let mut collapser = Collapser::builder().dialect(dialect).build();
        chunks.iter().for_each(|chunk| collapser.push(chunk));
        black_box(collapser.finish());
    };
    let mut streams = load();
    streams.retain(|stream| only.is_none_or(|it| it == stream.0));
    let times = match PEERS.iter().find(|peer| peer.0 == who) {
        Some(peer) => profiled(&streams, &|dialect, chunks| _ = black_box(peer.1(dialect, chunks))),
        None if who == "detecting" => profiled(&streams, &|_, chunks| ours(None, chunks)),
        None => profiled(&streams, &|dialect, chunks| ours(Some(dialect), chunks)),
    };
    println!("{}", times.iter().map(u128::to_string).collect::<Vec<_>>().join("\n"));
}

/// A name for a profiler to start at.
#[inline(never)]
fn profiled(streams: &[(Dialect, Frames)], run: &dyn Fn(Dialect, &Frames)) -> Vec<u128> {
    let time = |(dialect, chunks): &(Dialect, Frames)| {
        // Bytes that were just received are in the processor's cache.
        black_box(chunks.iter().flat_map(|chunk| chunk.iter().step_by(32)).max());
        let start = Instant::now();
        run(*dialect, black_box(chunks));
        start.elapsed().as_nanos()
    };
    streams.iter().map(time).collect()
}

/// The order is the same in each pass, so that no stream can pick its luckiest place.
fn load() -> Vec<(Dialect, Frames)> {
    let folder = captures::folder().expect("CAPTURES names a folder of streams");
    let of = |&dialect| {
        captures::load(&folder, dialect).into_iter().map(move |frames| (dialect, frames))
    };
    let mut streams: Vec<_> =
        Dialect::ALL.iter().flat_map(of).filter(|it| !it.1.is_empty()).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut streams);
    streams
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
