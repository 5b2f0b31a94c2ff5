//! Push-based parser for the harmony control tokens of gpt-oss models.

#![forbid(unsafe_code)]
