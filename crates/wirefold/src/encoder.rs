use crate::encode::{Adapted, Adapter, Encoded, Form, Frames, Reports, seed, write_all};
use crate::{Choice, Collapsed, Dialect};

/// Writes a finished result as a response in one dialect, which need not be the one that it was
/// read from. To convert a stream while it arrives, use a [`Transcoder`](crate::Transcoder).
///
/// The same result always gives the same bytes. Encoding cannot fail: [`Encoded::reports`] lists
/// what the dialect cannot carry, and what had to be made up because the dialect requires it.
///
/// ```
/// use wirefold::{Collapser, Dialect, Encoder};
///
/// let mut collapser = Collapser::detect();
/// collapser.push(r#"{"model":"m","response":"Tromsø","done":true}"#.as_bytes());
/// let encoded = Encoder::new(Dialect::OpenAiChat).with_piece_size(6).encode(&collapser.finish());
///
/// let frames: Vec<_> = encoded.frames().map(String::from_utf8_lossy).collect();
/// assert!(frames[1].contains(r#""delta":{"content":"Troms"}"#));
/// assert!(frames[2].contains(r#""delta":{"content":"ø"}"#));
/// assert_eq!(frames[4], "data: [DONE]\n\n");
/// assert_eq!(encoded.reports()[0].path, "id"); // Ollama sends none, so one was made
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Encoder {
    dialect: Dialect,
    piece_size: usize,
}

impl Encoder {
    /// The default for [`with_piece_size`](Self::with_piece_size), in bytes. It is a few tokens.
    pub const DEFAULT_PIECE_SIZE: usize = 16;

    /// An encoder that writes `dialect`.
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, piece_size: Self::DEFAULT_PIECE_SIZE }
    }

    /// Sets the most bytes of text, reasoning or tool arguments that one event carries. A character
    /// is never split, so an event has at least one character however small this is.
    pub fn with_piece_size(self, piece_size: usize) -> Self {
        Self { piece_size, ..self }
    }

    /// Writes the result as a stream. A provider's error becomes this dialect's error event, and a
    /// truncated result gives a stream that is truncated too.
    pub fn encode(&self, result: &Collapsed) -> Encoded {
        let (adapted, mut reports) = self.adapt(result, Form::Stream);
        let mut frames = Frames::new(self.dialect.spec().transport, self.piece_size);
        write_all(&adapted, &mut *(self.dialect.layout().writer)(), &mut frames);
        frames.finish(&mut reports).with_reports(reports)
    }

    /// Writes the body that the provider would have returned without streaming, as one line of
    /// JSON.
    pub fn encode_native(&self, result: &Collapsed) -> Encoded {
        let (adapted, reports) = self.adapt(result, Form::Native);
        let body = (self.dialect.layout().native)(&adapted);
        let (status, headers) =
            adapted.error.map_or((200, Vec::new()), |it| (it.status, it.headers));
        Encoded::body(body.to_string(), status, headers).with_reports(reports)
    }

    fn adapt(&self, result: &Collapsed, form: Form) -> (Adapted, Reports) {
        let mut adapter = adapter(self.dialect, form);
        adapter.is_kin = true;
        result.dialect.into_iter().for_each(|it| adapter.set_source(it.name(), it.layout()));
        (adapter.seed, adapter.is_own) = (seed(result), adapter.is_same());
        adapter.has_broken_calls = result.integrity.broken_calls > 0;
        (adapter.adapt(result.response.clone()), adapter.reports)
    }
}

/// An adapter to `target` that takes its input to come from another provider.
pub(crate) fn adapter(target: Dialect, form: Form) -> Adapter {
    Adapter::new(target.name(), target.layout(), form)
}

impl Collapsed {
    /// The body that the provider would have returned without streaming, as one line of JSON.
    ///
    /// A result with no dialect gives `{"error": …}`.
    pub fn to_native(&self) -> Encoded {
        if let Some(dialect) = self.dialect {
            return Encoder::new(dialect).encode_native(self);
        }
        let mut result = self.clone();
        result.error.get_or_insert_default();
        result.dialect = Some(Dialect::OpenAiChat);
        result.to_native()
    }

    /// The assistant's turn, ready to be added to the conversation in the next request to the same
    /// API. It is one line of JSON: one message, or a list of items for `openai-responses` and
    /// `gemini-interactions`.
    ///
    /// It is made from the first choice, and keeps the signatures, encrypted reasoning and item ids
    /// that providers want back. It does not check that the result is
    /// [whole](crate::Response::is_whole). A result with no dialect is written as `openai-chat`.
    pub fn to_message(&self) -> Encoded {
        let dialect = self.dialect.unwrap_or(Dialect::OpenAiChat);
        let (mut turn, mut choice) =
            (Self::new(self.dialect, Default::default()), Choice::default());
        choice.blocks = self.choices.first().map(|first| first.blocks.clone()).unwrap_or_default();
        turn.integrity.broken_calls = self.integrity.broken_calls;
        (turn.id, turn.choices) = (self.id.clone(), vec![choice]);
        let (adapted, mut reports) = Encoder::new(dialect).adapt(&turn, Form::Native);
        reports.list.retain(|report| report.path.starts_with("choices[0].blocks"));
        if self.choices.len() > 1 {
            reports.lost("choices[1]", "a turn is one choice");
        }
        Encoded::body((dialect.layout().message)(&adapted).0, 200, Vec::new()).with_reports(reports)
    }
}
