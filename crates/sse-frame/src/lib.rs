//! Push-based, zero-copy reader and writer of server-sent events.

#![forbid(unsafe_code)]
