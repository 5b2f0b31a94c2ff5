use std::mem;

use stream_collapse::Delta;

use crate::encode::{Form, Frames, Live};
use crate::encoder::fitter;
use crate::limits::Limits;
use crate::{Dialect, Report};

/// Turns live [`Delta`]s into a stream in one dialect. A [`Transcoder`](crate::Transcoder) is in
/// effect a [`Decoder`](crate::Decoder) joined to one of these. Use the two separately to check or
/// change the deltas in between.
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
/// It keeps a copy of the content, and if that exceeds 256 MiB the output ends in an error.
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

    /// Sets the dialect that the deltas were decoded from. Objects that only one provider
    /// understands, such as citations, are written only if the source and the target are the same
    /// provider's.
    pub fn with_source(mut self, source: Dialect) -> Self {
        self.set_source(source);
        self
    }

    /// Writes this as the model's name, in place of the source's.
    pub fn with_model(mut self, model: impl Into<String>) -> Self {
        self.live.pen.settings.model = Some(model.into());
        self
    }

    /// Mixes `seed` into the ids that have to be made up, such as those of tool calls. If the
    /// source sends no response id, give each request a different seed, or these ids can repeat
    /// within a conversation.
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.live.pen.settings.seed = seed;
        self
    }

    /// Sets the number of input tokens to report at the start of the output, as Anthropic's
    /// `message_start` does. It is used if the source gives its own count only at the end.
    pub fn with_input_estimate(mut self, tokens: u64) -> Self {
        self.live.pen.settings.input_estimate = Some(tokens);
        self
    }

    /// Sets whether `openai-chat` output ends with a chunk that has the usage. It does by default;
    /// turn it off for a client that did not ask for `stream_options.include_usage`.
    pub fn with_usage_chunk(mut self, is_wanted: bool) -> Self {
        self.live.pen.settings.omits_usage = !is_wanted;
        self
    }

    /// The value for the output's `Content-Type` header.
    pub fn content_type(&self) -> &'static str {
        self.live.pen.out.content_type()
    }

    /// Takes the next delta, and appends the output for it to `out`. That is zero or more frames,
    /// never part of one.
    pub fn push(&mut self, delta: Delta<'_>, out: &mut Vec<u8>) {
        self.writing_to(out, |live| {
            live.take(delta);
            live.flush();
        });
    }

    /// Appends a frame with no content, such as a `ping`, so that an idle connection stays open.
    /// Call it from your own timer. For `bedrock-converse`, which has no such frame, it appends
    /// nothing.
    pub fn keep_alive(&mut self, out: &mut Vec<u8>) {
        self.writing_to(out, Live::keep_alive);
    }

    /// Appends the rest of the output, and returns what was left out, changed or made up. The
    /// output ends in an error event if a delta reported an error, a truncation or a dropped chunk,
    /// or if a tool call is [broken](crate::Integrity::broken_calls).
    pub fn finish(mut self, out: &mut Vec<u8>) -> Vec<Report> {
        self.writing_to(out, Live::finish)
    }

    /// An encoder with no size limit, for use behind a collapser that has one.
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
