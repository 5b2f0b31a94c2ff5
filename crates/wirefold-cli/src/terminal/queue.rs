//! Standard error behind a queue, so that a log that nobody reads holds up nothing.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

/// How many lines may wait. Further ones are counted and left out.
const CAPACITY: usize = 8192;
/// With the capacity, this bounds the memory of the queue.
const MAX_LINE: usize = 4096;
/// How long the exit waits for a reader who takes no line.
const PATIENCE: Duration = Duration::from_secs(2);

static QUEUE: OnceLock<mpsc::SyncSender<String>> = OnceLock::new();
static WAITING: AtomicU64 = AtomicU64::new(0);
static LEFT_OUT: AtomicU64 = AtomicU64::new(0);

/// From now on, lines are written by a thread of their own.
pub fn start() {
    let (sender, lines) = mpsc::sync_channel::<String>(CAPACITY);
    thread::spawn(move || {
        for line in lines {
            write(&line);
            if WAITING.load(SeqCst) == 1
                && let count @ 1.. = LEFT_OUT.swap(0, SeqCst)
            {
                write(&format!("wirefold: {count} lines were left out while nobody read the log"));
            }
            WAITING.fetch_sub(1, SeqCst);
        }
    });
    QUEUE.get_or_init(|| sender);
}

/// Queues the line, or writes it at once if the queue was never started.
pub fn send(line: &str) {
    let Some(queue) = QUEUE.get() else { return write(line) };
    let (kept, rest) = line.split_at(line.floor_char_boundary(MAX_LINE));
    WAITING.fetch_add(1, SeqCst);
    if queue.try_send(format!("{kept}{}", if rest.is_empty() { "" } else { "…" })).is_err() {
        LEFT_OUT.fetch_add(1, SeqCst);
        WAITING.fetch_sub(1, SeqCst);
    }
}

/// Waits for the queued lines, for as long as someone takes them.
pub fn drain() {
    let (mut waiting, mut since) = (WAITING.load(SeqCst), Instant::now());
    while waiting > 0 && since.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(2));
        let now_waiting = WAITING.load(SeqCst);
        if now_waiting < waiting {
            since = Instant::now();
        }
        waiting = now_waiting;
    }
}

fn write(line: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
