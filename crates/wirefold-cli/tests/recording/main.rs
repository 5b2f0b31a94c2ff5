//! `record`, `replay`, `import` and `export`, as real processes between a client and an upstream on loopback.
#![cfg(unix)]

mod answers;
mod archives;
mod codings;
mod command;
mod credentials;
mod directory;
mod export;
mod failures;
mod import;
mod load;
mod log;
mod offline;
mod proxy;
mod replacing;
mod replaying;
mod requests;
mod scopes;
mod streams;
mod support;
mod tls;
