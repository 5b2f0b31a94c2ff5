//! Writes a stream in another dialect while it arrives.

#[cfg(feature = "http")]
mod body;
mod markup;
mod relay;
mod stream_encoder;

use markup_lexer::{Options, Tools};

#[cfg(feature = "http")]
pub use self::body::Transcoding;
pub use self::relay::Relay;
pub use self::stream_encoder::StreamEncoder;
use crate::{Builder, Collapsed, Collapser, Dialect, Report};

/// Turns the bytes of one response into a stream in another dialect, token by token.
///
/// Chunks may be cut anywhere, and the output is the same. Pushing cannot fail. If the input (the
/// *source*) fails, is cut off or has lost content, the output ends with an error event in the
/// *target* dialect, so the client never takes a partial answer for a complete one.
///
/// ```
/// use wirefold::{Dialect, Transcoder};
///
/// let (mut transcoder, mut out) = (Transcoder::new(Dialect::Anthropic), Vec::new());
/// transcoder.push(b"data: {\"choices\":[{\"delta\":{\"content\":\"Hi\"}}]}\n\ndata: [DO", &mut out);
/// assert!(out.ends_with(b"{\"type\":\"text_delta\",\"text\":\"Hi\"}}\n\n"));
///
/// transcoder.push(b"NE]\n\n", &mut out);
/// let done = transcoder.finish(&mut out);
/// assert!(out.ends_with(b"{\"type\":\"message_stop\"}\n\n"));
/// assert_eq!(done.result.text(), "Hi");
/// ```
#[derive(Debug)]
#[must_use]
pub struct Transcoder {
    collapser: Collapser,
    relay: Relay,
}

/// What a [`Transcoder`] read, and how its output differs from that.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transcoded {
    /// The result of collapsing the input.
    pub result: Collapsed,
    /// What was left out, changed or made up.
    pub reports: Vec<Report>,
}

impl Builder {
    /// Makes a [`Transcoder`] that writes the dialect `target`. It needs the content, so
    /// [`metadata_only`](Self::metadata_only) is ignored.
    pub fn build_transcoder(self, target: Dialect) -> Transcoder {
        let collapser = self.metadata_only(false).build();
        let mut relay = Relay::new(StreamEncoder::unlimited(target), self.live_markup());
        collapser.dialect().into_iter().for_each(|source| relay.set_source(source));
        Transcoder { collapser, relay }
    }
}

impl Transcoder {
    /// A transcoder that detects the input's dialect and writes `target`. To name the input's
    /// dialect, set limits or parse markup, use [`Builder::build_transcoder`].
    pub fn new(target: Dialect) -> Self {
        Builder::default().build_transcoder(target)
    }

    /// Writes this as the model's name, in place of the source's.
    pub fn with_model(self, model: impl Into<String>) -> Self {
        self.with_encoder(|encoder| encoder.with_model(model))
    }

    /// Mixes `seed` into the ids that have to be made up, such as those of tool calls. If the
    /// source sends no response id, give each request a different seed, or these ids can repeat
    /// within a conversation.
    pub fn with_seed(self, seed: u64) -> Self {
        self.with_encoder(|encoder| encoder.with_seed(seed))
    }

    /// Sets the number of input tokens to report at the start of the output, as Anthropic's
    /// `message_start` does. It is used if the source gives its own count only at the end.
    pub fn with_input_estimate(self, tokens: u64) -> Self {
        self.with_encoder(|encoder| encoder.with_input_estimate(tokens))
    }

    /// Sets whether `openai-chat` output ends with a chunk that has the usage. It does by default;
    /// turn it off for a client that did not ask for `stream_options.include_usage`.
    pub fn with_usage_chunk(self, is_wanted: bool) -> Self {
        self.with_encoder(|encoder| encoder.with_usage_chunk(is_wanted))
    }

    /// Sets whether the output's last events wait for [`finish`](Self::finish). By default they are
    /// written as soon as the source's end marker, such as `[DONE]`, arrives. If they wait, an
    /// error or usage that follows the marker still gets into the output.
    pub fn with_ending_at_finish(mut self, waits: bool) -> Self {
        self.relay.waits_for_finish = waits;
        self
    }

    /// Sets the tools that the request declared, as [`Collapser::with_tools`] does.
    pub fn with_tools(mut self, tools: impl Into<Option<Tools>>) -> Self {
        let tools = tools.into();
        self.collapser = self.collapser.with_tools(tools.clone());
        self.with_options(|options| options.with_tools(tools))
    }

    /// Sets whether the model's prompt template ends in an opening reasoning tag such as `<think>`.
    /// If so, and [markup](Builder::markup) is on, the text counts as reasoning from its first
    /// byte.
    pub fn with_open_reasoning(self, is_open: bool) -> Self {
        self.with_options(|options| options.with_open_reasoning(is_open))
    }

    /// Sets the source's HTTP status. With 400 or above, its body is read as an error whatever it
    /// holds.
    pub fn with_status(self, status: u16) -> Self {
        Self { collapser: self.collapser.with_status(status), ..self }
    }

    /// The value for the output's `Content-Type` header.
    pub fn content_type(&self) -> &'static str {
        self.relay.encoder.content_type()
    }

    /// The source's dialect, once it is known.
    pub fn dialect(&self) -> Option<Dialect> {
        self.collapser.dialect()
    }

    /// Whether a limit or corrupt framing has ended decoding. Further chunks are then ignored, so
    /// call [`finish`](Self::finish).
    pub fn has_stopped(&self) -> bool {
        self.collapser.has_stopped()
    }

    /// Takes the next chunk of the source's body, and appends the output for it to `out`. That is
    /// zero or more frames, never part of one.
    #[inline]
    pub fn push(&mut self, chunk: &[u8], out: &mut Vec<u8>) {
        self.relay.writing_to(out, |relay| self.collapser.push_to(chunk, relay));
    }

    /// Appends a frame with no content, such as a `ping`, so that an idle connection stays open.
    /// Call it from your own timer. For `bedrock-converse`, which has no such frame, it appends
    /// nothing.
    pub fn keep_alive(&mut self, out: &mut Vec<u8>) {
        self.relay.encoder.keep_alive(out);
    }

    /// Ends the source's body and appends the rest of the output. Call it also when the source's
    /// connection breaks, so that the client gets an error.
    pub fn finish(self, out: &mut Vec<u8>) -> Transcoded {
        let Self { collapser, mut relay } = self;
        let result = relay.writing_to(out, |relay| collapser.finish_to(Some(relay)));
        Transcoded { reports: relay.finish(&result, out), result }
    }

    /// The writing half alone, for the `wirefold` command, which runs a collapser of its own.
    #[doc(hidden)]
    pub fn into_relay(self) -> Relay {
        self.relay
    }

    fn with_encoder(mut self, change: impl FnOnce(StreamEncoder) -> StreamEncoder) -> Self {
        self.relay.encoder = change(self.relay.encoder);
        self
    }

    fn with_options(mut self, change: impl FnOnce(Options) -> Options) -> Self {
        self.relay.parsers.options = self.relay.parsers.options.map(change);
        self
    }
}
