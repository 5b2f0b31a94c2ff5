//! A request's JSON, indexed once and read in place.
//!
//! `serde_json::Value` copies every payload and loses key order and number digits, and nested
//! `RawValue`s read a payload again at each level above it. So an index records where each value
//! lies. serde_json judges numbers and words the errors, and a fuzzer holds the two to one grammar.

mod document;
mod text;
mod value;

pub(crate) use document::Document;
pub(crate) use text::Text;
pub(crate) use value::{Kind, Value};

/// `text` as a JSON string.
pub(crate) fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string always serialises")
}
