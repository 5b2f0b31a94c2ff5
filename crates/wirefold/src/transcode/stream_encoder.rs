use std::mem;

use stream_collapse::Delta;

use crate::encode::{Form, Frames, Live};
use crate::encoder::fitter;
use crate::limits::Limits;
use crate::{Dialect, Report};

/// Turns live [`Delta`]s into a stream in one dialect. It is the second half of a
/// [`Transcoder`](crate::Transcoder), so that a guardrail can sit between a
/// [`Decoder`](crate::Decoder) and it.
///
/// ```
/// use wirefold::{Decoder, Delta, Dialect, StreamEncoder};
///
/// let (mut encoder, mut out) = (StreamEncoder::new(Dialect::Anthropic), Vec::new());
/// let mut guard = |delta: Delta<'_>| match delta {
///     Delta::Append { choice, block, field, text } => {
///         let text = &text.replace("hunter2", "*******");
///         encoder.push(Delta::Append { choice, block, field, text }, &mut out);
///     }
///     _ => encoder.push(delta, &mut out),
/// };
/// let mut decoder = Decoder::detect();
/// decoder.push(br#"{"response":"It is hunter2.","done":true}"#, &mut guard);
/// decoder.finish(&mut guard);
/// encoder.finish(&mut out);
/// assert_eq!(wirefold::collapse(&out).text(), "It is *******.");
/// ```
///
/// It keeps what it is given. Past 256 MiB, the stream ends in an error.
#[derive(Debug)]
#[must_use]
pub struct StreamEncoder {
    target: Dialect,
    pub(super) live: Live,
}

impl StreamEncoder {
    /// An encoder that writes `target`.
    pub fn new(target: Dialect) -> Self {
        Self::with_room(target, Limits::default().result.bytes)
    }

    /// Says where the deltas come from. A provider's own objects, such as citations, are written
    /// only if that is the target's provider.
    pub fn with_source(mut self, source: Dialect) -> Self {
        self.set_source(source);
        self
    }

    /// Writes this as the model's name, in place of the source's.
    pub fn with_model(mut self, model: impl Into<String>) -> Self {
        self.live.pen.settings.model = Some(model.into());
        self
    }

    /// Mixes `seed` into made-up ids. Give each request another if the source has no response ids.
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.live.pen.settings.seed = seed;
        self
    }

    /// The input count for the start of the stream, if the source gives its own only at the end.
    pub fn with_input_estimate(mut self, tokens: u64) -> Self {
        self.live.pen.settings.input_estimate = Some(tokens);
        self
    }

    /// Whether `openai-chat` gets its usage chunk. It does by default.
    pub fn with_usage_chunk(mut self, is_wanted: bool) -> Self {
        self.live.pen.settings.omits_usage = !is_wanted;
        self
    }

    /// The value for the output's `Content-Type` header.
    pub fn content_type(&self) -> &'static str {
        self.live.pen.out.content_type()
    }

    /// Takes the next delta, and appends whole frames to `out`.
    pub fn push(&mut self, delta: Delta<'_>, out: &mut Vec<u8>) {
        self.writing_to(out, |live| {
            live.take(delta);
            live.flush();
        });
    }

    /// Appends a frame that only shows that the stream is alive. `bedrock-converse` has none.
    pub fn keep_alive(&mut self, out: &mut Vec<u8>) {
        self.writing_to(out, Live::keep_alive);
    }

    /// Appends all that is left, and gives what was left out, changed or made up. The ending is an
    /// error if a delta has told of an error, a truncation or a dropped chunk, or a call is broken.
    pub fn finish(mut self, out: &mut Vec<u8>) -> Vec<Report> {
        self.writing_to(out, Live::finish)
    }

    /// An encoder behind a collapser, whose limits bound it.
    pub(super) fn unlimited(target: Dialect) -> Self {
        Self::with_room(target, usize::MAX)
    }

    #[cfg(feature = "http")]
    pub(super) fn target(&self) -> Dialect {
        self.target
    }

    pub(super) fn set_source(&mut self, source: Dialect) {
        self.live.pen.fitter.is_kin = source.layout().family == self.target.layout().family;
        self.live.pen.replaces_start = source.layout().family == "anthropic";
    }

    /// Exchanges the caller's buffer with the empty one that frames are appended to.
    #[inline]
    pub(super) fn swap(&mut self, out: &mut Vec<u8>) {
        mem::swap(&mut self.live.pen.out.bytes, out);
    }

    fn with_room(target: Dialect, room: usize) -> Self {
        let frames = Frames::live(target.spec().transport);
        Self { target, live: Live::new(fitter(target, Form::Stream), frames, room) }
    }

    fn writing_to<T>(&mut self, out: &mut Vec<u8>, write: impl FnOnce(&mut Live) -> T) -> T {
        self.swap(out);
        let written = write(&mut self.live);
        self.swap(out);
        written
    }
}
