//! What a tape is worth keeping for.

use wirefold_tape::Tape;

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Success,
    /// The key was wrong, had expired or had no credit, which says nothing about the request.
    Denial,
    OtherFailure,
}

impl Standing {
    pub fn of(tape: &Tape) -> Self {
        let says = |word: &[u8]| {
            tape.frames().iter().any(|frame| memchr::memmem::find(&frame.bytes, word).is_some())
        };
        match tape.status().as_u16() {
            ..400 => Self::Success,
            401..=403 => Self::Denial,
            // Gemini's answer to a key that is wrong or has expired.
            400 if says(b"API_KEY_INVALID") => Self::Denial,
            _ => Self::OtherFailure,
        }
    }
}
