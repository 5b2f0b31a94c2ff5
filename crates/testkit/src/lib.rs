//! What wirefold's tests and fuzz targets share: ways to cut input, the corpus, and a seeded
//! stand-in for the fuzzer.

mod corpus;
mod cuts;
mod seeded;

pub use corpus::{corpus, files_under};
pub use cuts::{Cuts, every_cut};
pub use seeded::run_seeded;
