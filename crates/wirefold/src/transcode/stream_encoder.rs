use std::hash::{BuildHasher, RandomState};

use stream_collapse::message::At;
use stream_collapse::{Delta, Field};

use super::filter::Filters;
use crate::encode::{Form, Frames, Live};
use crate::encoder::adapter;
use crate::limits::Limits;
use crate::sink::append;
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
    pub(super) filters: Filters,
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
        self.live.settings.model = Some(model.into());
        self
    }

    /// Makes the ids that have to be made up, such as those of tool calls, the same in every run. Give
    /// each request a different seed, or they can repeat within a conversation.
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.live.settings.seed = seed;
        self
    }

    /// Sets the number of input tokens to report at the start of the output, as Anthropic's
    /// `message_start` does. It is used if the source gives its own count only at the end.
    pub fn with_input_estimate(mut self, tokens: u64) -> Self {
        self.live.settings.input_estimate = Some(tokens);
        self
    }

    /// Sets whether `openai-chat` output ends with a chunk that has the usage. It does by default;
    /// turn it off for a client that did not ask for `stream_options.include_usage`.
    pub fn with_usage_chunk(mut self, is_wanted: bool) -> Self {
        self.live.settings.omits_usage = !is_wanted;
        self
    }

    /// The value for the output's `Content-Type` header.
    pub fn content_type(&self) -> &'static str {
        self.live.out.frames.content_type()
    }

    /// Takes the next delta, and appends the output for it to `out`. That is zero or more frames,
    /// never part of one.
    pub fn push(&mut self, delta: Delta<'_>, out: &mut Vec<u8>) {
        self.writing_to(out, |live| {
            if !(live.is_cut() && matches!(delta, Delta::Append { .. })) {
                live.take(delta);
            }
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
        self.writing_to(out, Live::finish).0
    }

    /// An encoder with no size limit, for use behind a collapser that has one.
    pub(super) fn unlimited(target: Dialect) -> Self {
        Self::with_room(target, usize::MAX)
    }

    pub(super) fn target(&self) -> Dialect {
        self.target
    }

    pub(super) fn set_source(&mut self, source: Dialect) {
        self.live.out.adapter.set_source(source.name(), source.layout());
    }

    #[inline(always)]
    pub(super) fn take(&mut self, delta: Delta<'_>) {
        match self.filters.chain[..] {
            [] => self.live.take(delta),
            _ => self.filters.take(delta, &mut self.live),
        }
    }

    /// Takes a token, which is UTF-8.
    #[inline(always)]
    pub(super) fn append(&mut self, at: At, field: Field, text: &[u8]) {
        match self.filters.chain[..] {
            [] => self.live.append(at, field, text),
            _ => self.filters.take(append(at, field, text), &mut self.live),
        }
    }

    fn with_room(target: Dialect, room: usize) -> Self {
        let frames = Frames::live(target.spec().transport);
        let live = Live::new(adapter(target, Form::Stream), frames, room);
        Self { target, live, filters: Filters::default() }
            .with_seed(RandomState::new().hash_one(()))
    }

    fn writing_to<T>(&mut self, out: &mut Vec<u8>, write: impl FnOnce(&mut Live) -> T) -> T {
        self.live.out.swap(out);
        let written = write(&mut self.live);
        self.live.out.swap(out);
        written
    }
}
