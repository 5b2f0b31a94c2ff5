//! Folds provider-neutral LLM stream deltas into a message and an integrity report.

#![forbid(unsafe_code)]
