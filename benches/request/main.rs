//! Checking and translating requests, beside what `serde_json::Value` takes for less.
//!
//! `cargo bench --bench request -- FOLDER` prints the ratios. The folder is optional, and holds real
//! requests as `DIALECT/NAME.json`. Without `--bench`, as under `cargo test`, it runs once on small
//! requests.

mod agent;
mod check;
mod images;
mod timing;
mod translate;

fn main() {
    let is_measuring = std::env::args().any(|arg| arg == "--bench");
    if !is_measuring {
        println!("A smoke run: these figures mean nothing.");
    }
    check::run(is_measuring);
    translate::agents(is_measuring);
    let folder = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
    if let Some(folder) = folder.filter(|_| is_measuring) {
        translate::real(folder.as_ref());
    }
}
