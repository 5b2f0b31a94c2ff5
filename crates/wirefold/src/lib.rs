//! Turns any LLM provider's streamed response back into its message.

#![forbid(unsafe_code)]
