//! Reads a response as people save it, as it arrives and in bounded memory.

pub mod archive;
mod body;
mod chunked;
mod compressed;
mod document;
mod file;
mod file_kind;
mod http;
mod reading;
mod responses;
mod source;
mod tape;
#[cfg(test)]
mod tests;
mod utf16;

pub use self::body::Input;
pub use self::document::{read_document, read_tools};
pub use self::file::{MAX_BYTES, name, open};
pub use self::reading::{Finished, Reading};
pub use self::responses::{for_each_response, unusable};
pub use self::source::Position;
