//! What any server of ours needs: sockets on both sides, signals, and the command after `--`.
//! Nothing here knows of tapes.

mod allocator;
mod authority;
pub mod bedrock;
pub mod child;
pub mod client;
pub mod coding;
pub mod feed;
pub mod listen;
pub mod proxy;
pub mod refusal;
pub mod request_body;
pub mod roots;
pub mod run;
pub mod signals;
pub mod upstream;
pub mod variables;
