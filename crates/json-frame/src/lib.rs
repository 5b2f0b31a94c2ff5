//! One JSON document at a time out of NDJSON or a streamed array.

#![forbid(unsafe_code)]
