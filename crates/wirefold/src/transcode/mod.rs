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
/// Chunks may be cut anywhere, and the output is the same. Pushing cannot fail: a source that is
/// not whole ends in the target's own error.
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
    /// The source, collapsed.
    pub result: Collapsed,
    /// What was left out, changed or made up.
    pub reports: Vec<Report>,
}

impl Builder {
    /// Makes a transcoder that writes `target`. It always keeps the content.
    pub fn build_transcoder(self, target: Dialect) -> Transcoder {
        let collapser = self.metadata_only(false).build();
        let mut relay = Relay::new(StreamEncoder::unlimited(target), self.live_markup());
        collapser.dialect().into_iter().for_each(|source| relay.set_source(source));
        Transcoder { collapser, relay }
    }
}

impl Transcoder {
    /// A transcoder that detects the source and writes `target`. A [`Builder`] can name the source,
    /// set limits and turn markup on.
    pub fn new(target: Dialect) -> Self {
        Builder::default().build_transcoder(target)
    }

    /// Writes this as the model's name, in place of the source's.
    pub fn with_model(self, model: impl Into<String>) -> Self {
        self.with_encoder(|encoder| encoder.with_model(model))
    }

    /// Mixes `seed` into made-up ids. Give each request another if the source has no response ids.
    pub fn with_seed(self, seed: u64) -> Self {
        self.with_encoder(|encoder| encoder.with_seed(seed))
    }

    /// The input count for the start of the stream, if the source gives its own only at the end.
    pub fn with_input_estimate(self, tokens: u64) -> Self {
        self.with_encoder(|encoder| encoder.with_input_estimate(tokens))
    }

    /// Whether `openai-chat` gets its usage chunk. It does by default.
    pub fn with_usage_chunk(self, is_wanted: bool) -> Self {
        self.with_encoder(|encoder| encoder.with_usage_chunk(is_wanted))
    }

    /// Whether the ending waits for [`finish`](Self::finish), even after the source's end marker.
    /// Then nothing that follows the marker can come too late.
    pub fn with_ending_at_finish(mut self, waits: bool) -> Self {
        self.relay.waits_for_finish = waits;
        self
    }

    /// Gives the request's tools to the parser of [markup](Builder::markup).
    pub fn with_tools(mut self, tools: impl Into<Option<Tools>>) -> Self {
        let tools = tools.into();
        self.collapser = self.collapser.with_tools(tools.clone());
        self.with_options(|options| options.with_tools(tools))
    }

    /// Whether the prompt ends in an opening reasoning tag, so that with [markup](Builder::markup) on,
    /// the text is reasoning from its first byte.
    pub fn with_open_reasoning(self, is_open: bool) -> Self {
        self.with_options(|options| options.with_open_reasoning(is_open))
    }

    /// Gives the source's HTTP status. From 400 on, any body is an error.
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

    /// Whether a limit or corrupt framing has ended decoding, so that it is time to finish.
    pub fn has_stopped(&self) -> bool {
        self.collapser.has_stopped()
    }

    /// Takes the next chunk of the source's body, and appends whole frames to `out`.
    #[inline]
    pub fn push(&mut self, chunk: &[u8], out: &mut Vec<u8>) {
        self.relay.writing_to(out, |relay| self.collapser.push_to(chunk, relay));
    }

    /// Appends a frame that only shows that the stream is alive. `bedrock-converse` has none.
    pub fn keep_alive(&mut self, out: &mut Vec<u8>) {
        self.relay.encoder.keep_alive(out);
    }

    /// Says that the body is over, and appends all that is left.
    pub fn finish(self, out: &mut Vec<u8>) -> Transcoded {
        let Self { collapser, mut relay } = self;
        let result = relay.writing_to(out, |relay| collapser.finish_to(Some(relay)));
        Transcoded { reports: relay.finish(&result, out), result }
    }

    /// The writing half, for the command, which reads more of a file than its body.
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
