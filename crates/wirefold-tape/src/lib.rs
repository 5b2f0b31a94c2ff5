//! Timed, byte-exact recordings of LLM exchanges, and their matching.

#![forbid(unsafe_code)]
