use std::hint::black_box;
use std::time::{Duration, Instant};

/// Dropping the result is not timed.
pub fn time<T>(work: impl Fn() -> T) -> Duration {
    let start = Instant::now();
    let _result = black_box(work());
    start.elapsed()
}
