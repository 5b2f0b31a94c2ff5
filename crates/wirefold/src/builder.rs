use stream_collapse::message::Room;

use crate::apply::Retention;
use crate::decode::{Progress, Reader};
use crate::limits::Limits;
use crate::markup::Wanted;
use crate::{Collapser, Decoder, Dialect};

/// Sets up a [`Collapser`] or a [`Decoder`]. It is `Copy`, so one serves any number of streams.
///
/// Passing a limit ends decoding at once: the result keeps what came before, is truncated, and
/// names the limit.
///
/// ```
/// use wirefold::{Collapser, Dialect};
///
/// let builder = Collapser::builder().dialect(Dialect::Anthropic).max_frame(1 << 20);
/// let collapser = builder.metadata_only(true).build();
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Builder {
    dialect: Option<Dialect>,
    limits: Limits,
    harmony: bool,
    markup: bool,
    shape_cache: bool,
    metadata_only: bool,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            dialect: None,
            limits: Limits::default(),
            harmony: true,
            markup: false,
            shape_cache: true,
            metadata_only: false,
        }
    }
}

impl Builder {
    /// Names the dialect. With `None`, the default, it is detected.
    pub fn dialect(self, dialect: impl Into<Option<Dialect>>) -> Self {
        Self { dialect: dialect.into(), ..self }
    }

    /// Limits one SSE event, JSON document or EventStream message. The default is 32 MiB.
    pub fn max_frame(self, frame: usize) -> Self {
        Self { limits: Limits { frame, ..self.limits }, ..self }
    }

    /// Limits the bytes of everything that the result holds. The default is 256 MiB.
    pub fn max_result(self, result: usize) -> Self {
        self.room(Room { bytes: result, ..self.limits.result })
    }

    /// Limits the number of choices. The default is 128.
    pub fn max_choices(self, choices: usize) -> Self {
        self.room(Room { choices, ..self.limits.result })
    }

    /// Limits the number of blocks in all choices together. The default is 65,536.
    pub fn max_blocks(self, blocks: usize) -> Self {
        self.room(Room { blocks, ..self.limits.result })
    }

    /// Limits the nesting of a payload. A deeper one is dropped, and decoding goes on. The default is
    /// 128.
    pub fn max_depth(self, depth: usize) -> Self {
        Self { limits: Limits { depth, ..self.limits }, ..self }
    }

    /// Whether gpt-oss control tokens in the text are parsed at the end. They are by default.
    pub fn harmony(self, harmony: bool) -> Self {
        Self { harmony, ..self }
    }

    /// Whether the reasoning and tool calls that other open models write in markup of their own are
    /// parsed at the end. By default the text is left alone, and the result only names the family.
    pub fn markup(self, markup: bool) -> Self {
        Self { markup, ..self }
    }

    /// Whether events that repeat an earlier one skip the JSON reader. They do by default. This
    /// changes the speed and nothing else.
    pub fn shape_cache(self, shape_cache: bool) -> Self {
        Self { shape_cache, ..self }
    }

    /// Keeps ids, usage, finish reasons, tool names and the outcome, but no content, so that memory
    /// does not grow with the text.
    ///
    /// The result's only blocks are its tool calls, with empty arguments. Live deltas still show all
    /// that needs no holding back: everything but other content, web searches and the arguments that
    /// Gemini streams by path.
    pub fn metadata_only(self, metadata_only: bool) -> Self {
        Self { metadata_only, ..self }
    }

    /// Makes a collapser.
    #[inline]
    pub fn build(self) -> Collapser {
        let retention = if self.metadata_only { Retention::Nothing } else { Retention::Everything };
        Collapser::with(
            self.reader(retention),
            Wanted { harmony: self.harmony, others: self.markup, tools: None },
        )
    }

    /// Makes a decoder.
    pub fn build_decoder(self) -> Decoder {
        let retention = if self.metadata_only { Retention::Nothing } else { Retention::UntilSent };
        Decoder(Collapser::with(self.reader(retention), Wanted::default()))
    }

    /// Whether harmony and the other families are parsed.
    #[cfg(feature = "encode")]
    pub(crate) fn live_markup(self) -> (bool, bool) {
        (self.harmony, self.markup)
    }

    #[inline]
    fn reader(self, retention: Retention) -> Reader {
        Reader::new(Progress::new(self.dialect, self.limits, retention), self.shape_cache)
    }

    fn room(self, result: Room) -> Self {
        Self { limits: Limits { result, ..self.limits }, ..self }
    }
}
