//! `record`, `replay` and `export`, as real processes between a client and an upstream on loopback.
#![cfg(unix)]

mod command;
mod credentials;
mod directory;
mod export;
mod failures;
mod log;
mod replaying;
mod requests;
mod streams;
mod support;
mod tls;
