//! All the ratios from one run.

use std::time::{Duration, Instant};

use crate::rows::{self, Chunking, Row};

const ROUNDS: usize = 21;
const TURN: Duration = Duration::from_millis(6);

pub fn print(filter: &str) {
    println!("| Work | Peer | 16 KiB chunks | One event a chunk | GB/s | Times the floor |");
    println!("|---|---|--:|--:|--:|--:|");
    let per_event = rows::all(Chunking::PerEvent);
    for row in rows::all(Chunking::SixteenKib).iter().filter(|row| row.name.contains(filter)) {
        let Times { ours, peer, peer_name, floor } = measure(row);
        let live = per_event.iter().find(|other| other.name == row.name).map(ratio);
        let live = live.map(|ratio| format!("{ratio:.2}x")).unwrap_or_default();
        let speed = row.bytes as f64 / ours / 1e9;
        println!(
            "| {} | {peer_name} | {:.2}x | {live} | {speed:.1} | {:.1} |",
            row.name,
            peer / ours,
            ours / floor
        );
    }
}

/// How many times as fast as the faster peer.
pub fn ratio(row: &Row) -> f64 {
    let times = measure(row);
    times.peer / times.ours
}

/// Seconds for one pass, with the faster peer.
struct Times {
    ours: f64,
    peer: f64,
    peer_name: &'static str,
    floor: f64,
}

/// Everyone takes turns, so that a busy moment on the machine is shared, and the median turn counts.
fn measure(row: &Row) -> Times {
    let all: Vec<_> = [&row.ours, &row.floor].into_iter().chain(&row.peers).collect();
    let rounds: Vec<Vec<_>> =
        (0..ROUNDS).map(|_| all.iter().map(|(_, run)| turn(run)).collect()).collect();
    let median = |who: usize| {
        let mut times: Vec<f64> = rounds.iter().map(|round| round[who]).collect();
        *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1
    };
    let (peer, peer_name) = (2..all.len())
        .map(|who| (median(who), all[who].0))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .unwrap();
    Times { ours: median(0), peer, peer_name, floor: median(1) }
}

fn turn(run: &dyn Fn()) -> f64 {
    let (start, mut passes) = (Instant::now(), 0);
    while start.elapsed() < TURN {
        run();
        passes += 1;
    }
    start.elapsed().as_secs_f64() / f64::from(passes)
}
