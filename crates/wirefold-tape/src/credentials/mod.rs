//! Where APIs take and give credentials.

mod cleaning;
pub mod issued;
mod names;
mod places;

pub use self::cleaning::Cleaning;
pub use self::places::{clean_url, may_be_in, note_headers};
