//! Byte chunks to whole UTF-8 characters, strict or lossy.

#![forbid(unsafe_code)]
