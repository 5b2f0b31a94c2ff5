use std::panic::{self, RefUnwindSafe};

use fastrand::Rng;

/// Runs a fuzz target's body on `runs` inputs that are the same every time.
///
/// An input is random bytes mixed with `words` (a dictionary, or whole samples), so that it gets
/// past a parser's first line. A failure prints the input.
pub fn run_seeded(runs: u64, words: &[&[u8]], check: impl Fn(&[u8]) + RefUnwindSafe) {
    for seed in 0..runs {
        let input = generate(&mut Rng::with_seed(seed), words);
        if let Err(failure) = panic::catch_unwind(|| check(&input)) {
            eprintln!("seed {seed} fails: b\"{}\"", input.escape_ascii());
            panic::resume_unwind(failure);
        }
    }
}

fn generate(rng: &mut Rng, words: &[&[u8]]) -> Vec<u8> {
    // Bodies read their cuts and options from the front.
    let mut input: Vec<u8> = (0..4).map(|_| rng.u8(..)).collect();
    let pieces = if words.is_empty() { 1024 } else { 48 };
    for _ in 0..rng.usize(..pieces) {
        match rng.choice(words) {
            Some(word) if rng.u8(..8) > 0 => input.extend_from_slice(word),
            _ => input.push(rng.u8(..)),
        }
    }
    input
}
