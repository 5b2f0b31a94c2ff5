//! Checks, repairs and translates the media in an LLM request.

#![forbid(unsafe_code)]
