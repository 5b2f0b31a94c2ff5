//! What a response's frames mean.

use std::time::Duration;

use http::{HeaderMap, StatusCode};
use wirefold::{Collapsed, Collapser, Dialect};

use crate::frames::FrameIndex;

/// A frame up to this size is always read.
const SMALL_FRAME: usize = 128 << 10;
/// Hours of keep-alives. A body that has shown no dialect by then has none.
const MAX_UNKNOWN_FRAMES: usize = 10_000;
/// About what one JSON value costs the collapser, in bytes.
const VALUE_COST: usize = 64;

/// What a tape's response says, and how soon it began to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The collapsed response. It is empty if reading it would take many times the body's size, as
    /// for one large document of tiny values.
    pub result: Collapsed,
    /// When the first frame with any text, reasoning, tool call or data in it arrived.
    pub first_token_at: Option<Duration>,
}

impl Summary {
    pub(crate) fn of(
        status: StatusCode,
        headers: &HeaderMap,
        body: &[u8],
        frames: &FrameIndex,
    ) -> Self {
        let mut large = frames.ranges().filter(|frame| frame.len() > SMALL_FRAME);
        if large.any(|frame| count_values(&body[frame]) > body.len() / VALUE_COST) {
            return Self::default();
        }
        let mut collapser = Collapser::detect().with_head(status.as_u16(), headers);
        let mut first_token_at = None;
        for (number, (frame, at)) in frames.iter().enumerate() {
            if number == MAX_UNKNOWN_FRAMES && collapser.dialect().is_none() {
                break;
            }
            match first_token_at {
                Some(_) => collapser.push(&body[frame]),
                None => collapser.push_with(&body[frame], |delta| {
                    first_token_at = first_token_at.or(delta.is_token().then_some(at));
                }),
            }
        }
        let result = collapser.finish_with(|delta| {
            first_token_at = first_token_at.or(delta.is_token().then(|| frames.latest()));
        });
        Self { result, first_token_at }
    }

    /// Whether the stream's last event had come. `last` is its last frame.
    pub(crate) fn has_end_marker(&self, last: &[u8]) -> bool {
        let data = last.trim_ascii().strip_prefix(b"data:");
        let is_done = data.is_some_and(|data| data.trim_ascii() == b"[DONE]");
        let (result, integrity) = (&self.result, &self.result.integrity);
        // A failed result never counts as truncated, so only a finish reason shows its ending.
        let has_ended = result.error.is_none()
            || result.dialect != Some(Dialect::OpenAiChat)
                && result.choices.iter().any(|choice| choice.finish_reason.is_some());
        is_done
            || result.dialect.is_some()
                && has_ended
                && integrity.truncation.is_none()
                && !integrity.end_marker_missing
    }
}

/// About how many values there are in JSON.
fn count_values(json: &[u8]) -> usize {
    let (mut count, mut in_string, mut is_escaped) = (0, false, false);
    for &byte in json {
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        count += usize::from(!in_string && matches!(byte, b',' | b':' | b'[' | b'{'));
    }
    count
}
