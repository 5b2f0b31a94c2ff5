use markup_lexer::Tools;

use super::filter::Onward;
use super::relay::Relay;
use super::stream_encoder::StreamEncoder;
use super::transcoded::Transcoded;
use crate::body::{BodyEnd, BodyReader, ResponseHead};
use crate::{Builder, Delta, Dialect, Truncation, TruncationKind};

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
    reader: BodyReader,
    relay: Relay,
}

impl Builder {
    /// Makes a [`Transcoder`] that writes the dialect `target`. It needs the content, so
    /// [`metadata_only`](Self::metadata_only) is ignored.
    pub fn build_transcoder(self, target: Dialect) -> Transcoder {
        let collapser = self.metadata_only(false).build();
        let mut relay = Relay::new(StreamEncoder::unlimited(target), self.markup_rules());
        collapser.dialect().into_iter().for_each(|source| relay.set_source(source));
        Transcoder { reader: BodyReader::new(collapser, &ResponseHead::default()), relay }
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

    /// Makes the ids that have to be made up, such as those of tool calls, the same in every run. Give
    /// each request a different seed, or they can repeat within a conversation.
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

    /// Sets the tools that the request declared, as [`Collapser::with_tools`](crate::Collapser::with_tools) does.
    pub fn with_tools(mut self, tools: impl Into<Option<Tools>>) -> Self {
        self.relay.context.rules.tools = tools.into();
        self.reader.collapser =
            self.reader.collapser.with_tools(self.relay.context.rules.tools.clone());
        self
    }

    /// Sets whether the model's prompt template ends in an opening reasoning tag such as `<think>`.
    /// If so, and [markup](Builder::markup) is on, the text counts as reasoning from its first
    /// byte.
    pub fn with_open_reasoning(mut self, is_open: bool) -> Self {
        self.relay.context.rules.open_reasoning = is_open;
        self.reader.collapser = self.reader.collapser.with_open_reasoning(is_open);
        self
    }

    /// Shows `filter` each delta before it is written, and after markup has been parsed. Only what it
    /// sends [`Onward`] is written. Several filters run in the order in which they were added.
    ///
    /// ```
    /// use wirefold::{Delta, Dialect, Kind, Transcoder};
    ///
    /// let mut transcoder = Transcoder::new(Dialect::Anthropic).with_filter(|delta, onward| match delta {
    ///     Delta::Start { kind: Kind::Reasoning, .. } => {} // and so all of that block
    ///     Delta::Start { name: Some("rm"), .. } => onward.stop("that tool is not allowed"),
    ///     _ => onward.send(delta),
    /// });
    /// let mut out = Vec::new();
    /// transcoder.push(br#"{"thinking":"Hm.","response":"Hi","done":true}"#, &mut out);
    /// transcoder.finish(&mut out);
    /// let written = wirefold::collapse(&out);
    /// assert_eq!((&*written.reasoning(), &*written.text()), ("", "Hi"));
    /// ```
    pub fn with_filter(
        mut self,
        filter: impl FnMut(Delta<'_>, &mut Onward<'_>) + Send + Sync + 'static,
    ) -> Self {
        self.relay.encoder.filters.chain.push(Box::new(filter));
        self
    }

    /// Sets the source's HTTP status. With 400 or above, its body is read as an error whatever it
    /// holds.
    pub fn with_status(self, status: u16) -> Self {
        self.with_head(status, [("", ""); 0])
    }

    /// Sets the source's status and headers, of which `Content-Encoding` and `Retry-After` count. A
    /// compressed body is read only with the feature `decompress`.
    pub fn with_head<N: AsRef<[u8]>, V: AsRef<[u8]>>(
        self,
        status: u16,
        headers: impl IntoIterator<Item = (N, V)>,
    ) -> Self {
        let mut head = ResponseHead::default();
        head.set_status(status);
        head.set_headers(headers);
        Self { reader: BodyReader::new(self.reader.collapser, &head), ..self }
    }

    /// The value for the output's `Content-Type` header.
    pub fn content_type(&self) -> &'static str {
        self.relay.encoder.content_type()
    }

    /// The source's dialect, once it is known.
    pub fn dialect(&self) -> Option<Dialect> {
        self.reader.collapser.dialect()
    }

    /// Whether a limit, corrupt framing or a filter has ended decoding. Further chunks are then ignored, so
    /// call [`finish`](Self::finish).
    pub fn has_stopped(&self) -> bool {
        self.reader.has_stopped() || self.relay.encoder.live.is_halted()
    }

    /// Whether any text, reasoning, call or other content has been written, or a successful ending.
    pub fn has_answered(&self) -> bool {
        self.relay.encoder.live.has_answered()
    }

    /// Takes the next chunk of the source's body, and appends the output for it to `out`. That is
    /// zero or more frames, never part of one.
    #[inline]
    pub fn push(&mut self, chunk: &[u8], out: &mut Vec<u8>) {
        self.relay.writing_to(out, |relay| self.reader.push(chunk, Some(relay)));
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
        self.finish_as(BodyEnd::Ended, out)
    }

    /// Like [`finish`](Self::finish), for a caller who knows how the body ended. A connection that
    /// fails before the source's end marker then counts as a cut.
    pub fn finish_as(self, end: BodyEnd, out: &mut Vec<u8>) -> Transcoded {
        let Self { reader, mut relay } = self;
        let mut result = relay.writing_to(out, |relay| reader.finish(end, relay));
        if end == BodyEnd::Failed && result.integrity.end_marker_missing {
            let cut = || Truncation::new(TruncationKind::Cut, "the connection failed", 0);
            result.integrity.truncation.get_or_insert_with(cut);
        }
        relay.finish(result, out)
    }

    pub(super) fn target(&self) -> Dialect {
        self.relay.encoder.target()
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
}
