//! wirefold beside its peers.
//!
//! - `cargo bench --bench speed` runs every row under criterion.
//! - `cargo bench --bench speed -- table [FILTER]` prints all the ratios in about a minute.
//! - `cargo bench --bench speed -- repeat ROW WHO PASSES` only does the work, for a profiler.
//! - `CAPTURES=DIR cargo bench --bench speed -- real` measures real streams, from a subfolder for each
//!   dialect. `pass WHO [DIALECT]` is one pass of that.
//! - `CAPTURES=DIR cargo bench --bench speed -- busy [DIALECT]` keeps thousands of them open at once.
//!   `serve WHO DIALECT OPEN` is one pass of that.
//! - `CAPTURES=DIR cargo bench --bench speed -- chart` does both, and draws `docs/speed.svg`.
//! - `cargo bench --bench speed -- sharing` shows what sharing the cache can cost.

mod busy;
mod captures;
mod chart;
mod framers;
mod peers;
mod real;
mod rows;
mod sharing;
mod streams;
mod table;
mod typed;

use std::time::Duration;

use criterion::{Criterion, Throughput};
use wirefold::Dialect;

use crate::chart::Line;
use crate::rows::Chunking;

fn main() {
    let arguments: Vec<_> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["real"] => _ = real::print(),
        ["busy"] => _ = busy::print(None),
        ["busy", dialect] => _ = busy::print(dialect.parse().ok()),
        ["serve", who, dialect, open] => {
            busy::pass(who, dialect.parse().expect("a dialect"), open.parse().expect("a number"))
        }
        ["chart"] => draw_chart(),
        ["pass", who] => real::pass(who, None),
        ["pass", who, dialect] => real::pass(who, dialect.parse().ok()),
        ["sharing"] => sharing::print(),
        ["table"] => table::print(""),
        ["table", filter] => table::print(filter),
        ["repeat", name, who, passes] => {
            repeat(name, who, passes.parse().expect("a number of passes"))
        }
        _ => run_criterion(),
    }
}

fn draw_chart() {
    let (busy, real, rows) = (busy::print(None), real::print(), rows::all(Chunking::PerEvent));
    let line = |&(dialect, [_, thousand, ten_thousand]): &(Dialect, [f64; 3])| {
        let long = rows.iter().find(|row| row.name == format!("long {dialect}"));
        let first_sight = real.iter().find(|it| it.0 == dialect).map(|it| it.1);
        let ratios = [Some(thousand), Some(ten_thousand), long.map(table::ratio), first_sight];
        Line { name: dialect.name(), ratios }
    };
    let lines: Vec<_> = busy.iter().map(line).collect();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/speed.svg");
    std::fs::write(path, chart::draw(&lines)).expect("a writable docs folder");
}

fn repeat(name: &str, who: &str, passes: usize) {
    let row = rows::all(Chunking::PerEvent)
        .into_iter()
        .find(|row| row.name == name)
        .expect("a row's name");
    let (_, run) = row
        .peers
        .into_iter()
        .chain([row.ours])
        .find(|work| work.0 == who)
        .expect("wirefold or a peer");
    profiled(&run, passes);
}

/// A name for a profiler to start at.
#[inline(never)]
fn profiled(run: &dyn Fn(), passes: usize) {
    (0..passes).for_each(|_| run());
}

fn run_criterion() {
    let brief = Criterion::default().warm_up_time(Duration::from_millis(200));
    let mut criterion =
        brief.measurement_time(Duration::from_secs(1)).sample_size(30).configure_from_args();
    for (chunking, label) in [(Chunking::SixteenKib, "16 KiB"), (Chunking::PerEvent, "per event")] {
        for row in rows::all(chunking) {
            let mut group = criterion.benchmark_group(format!("{}, {label}", row.name));
            group.throughput(Throughput::Bytes(row.bytes as u64));
            for (name, run) in [&row.ours].into_iter().chain(&row.peers) {
                group.bench_function(*name, |bencher| bencher.iter(run));
            }
        }
    }
    criterion.final_summary();
}
