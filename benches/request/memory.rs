//! The most memory that checking or translating a request takes, over the request's size.
//!
//! It is a program of its own, since counting allocations would slow the peer, which makes more.

mod agent;
mod images;

use std::thread;

use wirefold_request::{Limits, Provider, check};

fn main() {
    let is_measuring = std::env::args().any(|arg| arg == "--bench");
    println!("{:<44} {:>9} {:>13}", "work", "bytes", "peak/request");
    let limits = Limits::new(Provider::OpenAi);
    for (name, request) in images::cases(if is_measuring { images::FULL_SIZE } else { 1 << 20 }) {
        row(name, &request, || drop(check(request.as_bytes(), &limits).unwrap()));
    }
    let sizes = if is_measuring { &agent::SIZES[..] } else { &agent::SIZES[..1] };
    for case in sizes.iter().flat_map(|&size| agent::cases(size)) {
        row(&case.name, &case.request, || drop(case.translate()));
    }
}

fn row(name: &str, request: &str, work: impl FnOnce() + Send) {
    // A new thread has no buffers to reuse.
    let measure = || allocation_counter::measure(work).bytes_max;
    let held = thread::scope(|scope| scope.spawn(measure).join().unwrap());
    let peak = request.len() as f64 + held as f64;
    println!("{name:<44} {:>9} {:>13.2}", request.len(), peak / request.len() as f64);
}
