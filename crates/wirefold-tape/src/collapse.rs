//! What a tape's frames mean.

use std::time::Duration;

use serde_json::value::RawValue;
use wirefold::{Collapsed, Collapser, Dialect};

use crate::Tape;
use crate::secrets::Secrets;

impl Tape {
    /// Collapses the recorded response into its message. The result has no dialect if the body is
    /// not an LLM's answer.
    pub fn collapse(&self) -> Collapsed {
        let mut collapser = Collapser::detect().with_head(self.status().as_u16(), self.headers());
        self.frames.iter().for_each(|frame| collapser.push(&frame.bytes));
        collapser.finish()
    }

    /// The time to first token: when the first frame with any text, reasoning, tool call or data in
    /// it arrived.
    pub fn first_token_at(&self) -> Option<Duration> {
        let mut collapser = Collapser::detect();
        let mut seen = false;
        for frame in &self.frames {
            collapser.push_with(&frame.bytes, |delta| seen |= delta.is_token());
            if seen {
                return Some(frame.at);
            }
        }
        collapser.finish_with(|delta| seen |= delta.is_token());
        self.frames.last().filter(|_| seen).map(|frame| frame.at)
    }

    /// Whether the recorded frames include the one that ends the stream.
    pub(crate) fn has_end_marker(&self, result: &Collapsed) -> bool {
        let last = self.frames.last().map_or(&[][..], |frame| frame.bytes.trim_ascii());
        let is_done =
            last.strip_prefix(b"data:").is_some_and(|data| data.trim_ascii() == b"[DONE]");
        let integrity = &result.integrity;
        // A failed result never counts as truncated, so only a finish reason shows its ending.
        let has_ended = result.error.is_none()
            || result.dialect != Some(Dialect::OpenAiChat)
                && result.choices.iter().any(|choice| choice.finish_reason.is_some());
        is_done || has_ended && integrity.truncation.is_none() && !integrity.end_marker_missing
    }
}

/// The result as it stands in a tape's file, if there is anything to show.
pub fn for_people(result: &Collapsed, secrets: &Secrets) -> Option<Box<RawValue>> {
    if result.dialect.is_none() && result.error.is_none() {
        return None;
    }
    let mut json = serde_json::to_string_pretty(result).ok()?.replace('\n', "\n  ").into_bytes();
    // Joining deltas can put together a secret that no frame holds.
    secrets.mask(&mut json);
    RawValue::from_string(String::from_utf8(json).ok()?).ok()
}
