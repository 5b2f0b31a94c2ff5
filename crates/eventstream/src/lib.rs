//! Push-based, zero-copy reader and writer of AWS EventStream messages.

#![forbid(unsafe_code)]
