//! Real answers as a busy proxy meets them: many open at once, and each event for one at random.
//!
//! By its next event a stream's state has left the processor's caches, while the event itself has
//! just been received, and is in them. Each pass is a fresh process, so that nobody inherits a heap.

use std::env;
use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

use fastrand::Rng;
use wirefold::{Collapser, Delta, Dialect};

use crate::captures;
use crate::framers::{Lines, Sse, SseCore};
use crate::peers::{Json, PEERS, SerdeJson, SonicRs, Typed};
use crate::real::median;
use crate::streams::Frames;

const OPEN: [usize; 3] = [1, 1_000, 10_000];
const RUNS: usize = 5;
/// The events that are timed together, since reading the clock takes as long as one of them.
const BATCH: usize = 25;
const BATCHES: usize = 8_000;

/// Gives the ratios too, for each number of open streams.
pub fn print(only: Option<Dialect>) -> Vec<(Dialect, [f64; 3])> {
    println!("| Dialect | Streams | Open | Ratio | ns an event | Time with live deltas |");
    println!("|---|--:|--:|--:|--:|--:|");
    let dialects = Dialect::ALL.iter().filter(|&&it| only.is_none_or(|only| it == only));
    let rows = |&dialect: &Dialect| {
        let count = answers(dialect).len();
        (count > 0).then(|| (dialect, OPEN.map(|open| row(dialect, count, open))))
    };
    dialects.filter_map(rows).collect()
}

fn row(dialect: Dialect, count: usize, open: usize) -> f64 {
    let time = |who: &str| -> f64 {
        let arguments = ["serve", who, dialect.name(), &open.to_string()];
        let output = Command::new(env::current_exe().unwrap()).args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        str::from_utf8(&output.stdout).unwrap().trim().parse().unwrap()
    };
    let names = ["wirefold", "live"].into_iter().chain(PEERS.map(|peer| peer.0));
    let runs: Vec<Vec<_>> = (0..RUNS).map(|_| names.clone().map(time).collect()).collect();
    // Times are compared within a run, since the machine's speed drifts between runs.
    let over_ours = |who: usize| median(runs.iter().map(|run| run[who] / run[0]));
    let ratio = (2..2 + PEERS.len()).map(over_ours).fold(f64::INFINITY, f64::min);
    let (ours, live) = (median(runs.iter().map(|run| run[0])), over_ours(1));
    println!("| {dialect} | {count} | {open} | {ratio:.2}x | {ours:.0} | {live:.2} |");
    ratio
}

/// Prints the nanoseconds that an event takes.
pub fn pass(who: &str, dialect: Dialect, open: usize) {
    let serve = match who {
        "wirefold" => serve::<Ours<false>>,
        "live" => serve::<Ours<true>>,
        "serde_json" => serve::<Typed<SerdeJson, Lines>>,
        "sonic-rs" => serve::<Typed<SonicRs, Lines>>,
        "sse-core, serde_json" => serve::<Typed<SerdeJson, SseCore>>,
        "sse-core, sonic-rs" => serve::<Typed<SonicRs, SseCore>>,
        _ => panic!("{who} is not wirefold, live or a peer"),
    };
    println!("{}", serve(dialect, &answers(dialect), open));
}

/// Streams that are long enough to be answers. Gemini sends a sentence or so in each event.
fn answers(dialect: Dialect) -> Vec<Frames> {
    let folder = captures::folder().expect("CAPTURES names a folder of streams");
    let mut streams = captures::load(&folder, dialect);
    streams.retain(|it| it.len() >= if dialect == Dialect::Gemini { 10 } else { 50 });
    streams
}

fn serve<S: Stream>(dialect: Dialect, answers: &[Frames], open: usize) -> f64 {
    let mut random = Rng::with_seed(1);
    // At any moment, each event of each answer is as likely as any other to be a stream's next.
    let places: Vec<_> =
        answers.iter().flat_map(|it| (0..it.len()).map(move |at| (it, at))).collect();
    let (mut streams, mut to_come) = (Vec::new(), Vec::new());
    for _ in 0..open {
        let (answer, at) = places[random.usize(..places.len())];
        let mut stream = Box::new(S::start(dialect, &answer[0]));
        answer[..at].iter().for_each(|event| stream.push(event));
        streams.push(stream);
        to_come.push(&answer[at..]);
    }

    let (mut received, mut batch, mut times) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..2 * BATCHES {
        received.clear();
        batch.clear();
        for _ in 0..BATCH {
            let (slot, start) = (random.usize(..open), received.len());
            received.extend_from_slice(to_come[slot].split_off_first().unwrap());
            let successor = to_come[slot].is_empty().then(|| {
                to_come[slot] = &answers[random.usize(..answers.len())];
                [to_come[slot][0][0]]
            });
            batch.push((slot, start..received.len(), successor));
        }
        times.push(profiled(|| {
            for (slot, event, successor) in &batch {
                streams[*slot].push(&received[event.clone()]);
                if let Some(first) = successor {
                    let next = Box::new(S::start(dialect, first));
                    std::mem::replace(&mut streams[*slot], next).finish();
                }
            }
        }));
    }
    // The first half only stirs the heap and the caches.
    times[BATCHES..].iter().sum::<Duration>().as_nanos() as f64 / (BATCHES * BATCH) as f64
}

/// A name for a profiler to start at.
#[inline(never)]
fn profiled(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

trait Stream {
    fn start(dialect: Dialect, first: &[u8]) -> Self;
    fn push(&mut self, event: &[u8]);
    fn finish(self);
}

struct Ours<const IS_LIVE: bool>(Collapser);

impl<const IS_LIVE: bool> Stream for Ours<IS_LIVE> {
    fn start(dialect: Dialect, _: &[u8]) -> Self {
        Self(Collapser::new(dialect))
    }

    fn push(&mut self, event: &[u8]) {
        if !IS_LIVE {
            return self.0.push(event);
        }
        self.0.push_with(event, |delta| {
            if let Delta::Append { text, .. } = delta {
                black_box(text);
            }
        });
    }

    fn finish(self) {
        black_box(self.0.finish());
    }
}

impl<J: Json, S: Sse> Stream for Typed<J, S> {
    fn start(dialect: Dialect, first: &[u8]) -> Self {
        Self::new(dialect, first)
    }

    fn push(&mut self, event: &[u8]) {
        self.push(event);
    }

    fn finish(self) {
        black_box(self.finish());
    }
}
