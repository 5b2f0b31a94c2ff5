//! An exchange with the types of the `http` crate.

mod clock;
mod messages;
mod replying;

pub use self::clock::TimeLimits;
pub use self::replying::Replying;
