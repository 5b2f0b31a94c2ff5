//! The memory that an open collapser holds between chunks, beside its content.
//!
//! `cargo bench --bench idle`. `CAPTURES=DIR` adds real streams, as for the `speed` benchmark.

#[path = "speed/captures.rs"]
mod captures;
#[allow(dead_code)]
#[path = "speed/streams.rs"]
mod streams;

use allocation_counter::measure;
use wirefold::{Collapser, Dialect};

use crate::streams::{Carries, Frames};

fn main() {
    println!("| Dialect | Long stream | Captures, median | Captures, most |\n|---|--:|--:|--:|");
    for &dialect in Dialect::ALL {
        let real =
            captures::folder().map(|folder| captures::load(&folder, dialect)).unwrap_or_default();
        let mut held: Vec<_> = real.iter().map(|frames| held_halfway(dialect, frames)).collect();
        held.sort_unstable();
        let kib = |bytes: Option<&i64>| {
            bytes.map(|&bytes| format!("{:.1} KiB", bytes as f64 / 1024.0)).unwrap_or_default()
        };
        let long = held_halfway(dialect, &streams::long(dialect, Carries::Text));
        println!(
            "| {dialect} | {} | {} | {} |",
            kib(Some(&long)),
            kib(held.get(held.len() / 2)),
            kib(held.last())
        );
    }
}

/// Keeping only metadata leaves exactly what is not content.
fn held_halfway(dialect: Dialect, frames: &Frames) -> i64 {
    let open = || {
        let mut collapser =
            Box::new(Collapser::builder().dialect(dialect).metadata_only(true).build());
        frames[..frames.len().div_ceil(2)].iter().for_each(|frame| collapser.push(frame));
        collapser
    };
    // The first stream on a thread also sets up the buffers that all its streams share.
    drop(open());
    let mut kept = None;
    measure(|| kept = Some(open())).bytes_current
}
