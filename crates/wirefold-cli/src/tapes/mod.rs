//! A directory of tapes: how they are named, read and replaced. Nothing here opens a socket.

pub mod change;
mod listing;
mod matching;
pub mod outcome;
pub mod providers;
mod scope_name;
pub mod store;

pub use self::listing::{TapeFile, list, read, read_if_tape};
pub use self::matching::Matching;
pub use self::scope_name::ScopeName;
