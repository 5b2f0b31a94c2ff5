//! What a file really is: image type and size, text encoding, or binary.

#![forbid(unsafe_code)]
