//! Reads one HTTP response with no I/O: its head, then its chunks, then how it ended.

#[cfg(feature = "decompress")]
mod decompressor;
mod head;
mod inflater;
mod reader;

#[cfg(feature = "decompress")]
pub use self::decompressor::Decompressor;
pub(crate) use self::head::ResponseHead;
pub use self::reader::BodyEnd;
pub(crate) use self::reader::BodyReader;
