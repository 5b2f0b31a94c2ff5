//! Credentials, kept only to find them again wherever else they stand.

mod escapes;
mod finder;
pub mod placeholder;
pub mod split;
mod values;

pub use self::finder::Finder;
pub use self::values::{KnownCredentials, Secrets};
