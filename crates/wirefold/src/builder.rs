use stream_collapse::message::Room;

use crate::apply::Retention;
use crate::decode::{Progress, Reader};
use crate::limits::Limits;
use crate::markup::Rules;
use crate::{Collapser, Decoder, Dialect};

/// Sets up a [`Collapser`], a [`Decoder`] or a transcoder. It is `Copy`, so one builder serves any
/// number of streams.
///
/// A stream that exceeds a size or count limit is read no further. Its result keeps what came
/// before, is truncated, and names the limit.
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
    /// Sets the dialect that the stream is read as. With `None`, the default, the dialect is
    /// detected from the bytes.
    pub fn dialect(self, dialect: impl Into<Option<Dialect>>) -> Self {
        Self { dialect: dialect.into(), ..self }
    }

    /// Limits the size in bytes of one frame: an SSE event, a JSON document or an AWS EventStream
    /// message. The default is 32 MiB.
    pub fn max_frame(self, frame: usize) -> Self {
        Self { limits: Limits { frame, ..self.limits }, ..self }
    }

    /// Limits the size in bytes of everything that the result holds. The default is 256 MiB.
    pub fn max_result(self, result: usize) -> Self {
        self.room(Room { bytes: result, ..self.limits.result })
    }

    /// Limits the number of [choices](crate::Choice). The default is 128.
    pub fn max_choices(self, choices: usize) -> Self {
        self.room(Room { choices, ..self.limits.result })
    }

    /// Limits the number of [blocks](crate::Block) in all choices together. The default is 65,536.
    pub fn max_blocks(self, blocks: usize) -> Self {
        self.room(Room { blocks, ..self.limits.result })
    }

    /// Limits how deeply the JSON in one frame may nest. A deeper frame counts as a [dropped
    /// chunk](crate::Integrity::dropped_chunks), and decoding goes on. The default is 128.
    pub fn max_depth(self, depth: usize) -> Self {
        Self { limits: Limits { depth, ..self.limits }, ..self }
    }

    /// Sets whether to parse harmony, the control tokens of gpt-oss models (such as `<|channel|>`),
    /// which some servers leave in the text. It is on by default. After prose the tokens count only
    /// if the model's name says gpt-oss or [`markup`](Self::markup) is on, since any model can quote them.
    ///
    /// A [`Collapser`] turns them into reasoning, text and tool calls when it finishes, so its live
    /// deltas still show the raw text. A transcoder parses them as they arrive, and a [`Decoder`]
    /// never does.
    pub fn harmony(self, harmony: bool) -> Self {
        Self { harmony, ..self }
    }

    /// Sets whether to parse the markup of other open models, such as `<think>` and `<tool_call>`,
    /// into reasoning and tool calls. It is parsed at the same points as [harmony](Self::harmony).
    ///
    /// It is off by default: the text is left alone, and
    /// [`Integrity::markup`](crate::Integrity::markup) only says which kind was seen.
    pub fn markup(self, markup: bool) -> Self {
        Self { markup, ..self }
    }

    /// Sets whether to use the shape cache, which lets a frame skip JSON parsing if it differs from
    /// an earlier one only in its values. It is on by default, and changes nothing but the speed.
    pub fn shape_cache(self, shape_cache: bool) -> Self {
        Self { shape_cache, ..self }
    }

    /// Sets whether to keep only ids, usage, finish reasons, tool names and the outcome, so that
    /// memory does not grow with the text. It is off by default.
    ///
    /// The result's only blocks are then its tool calls, with empty arguments. Live deltas still
    /// carry the content, except for what has to be collected before it can be sent:
    /// [`Content::Other`](crate::Content::Other), web searches, and the tool arguments that Gemini
    /// streams one JSON path at a time.
    pub fn metadata_only(self, metadata_only: bool) -> Self {
        Self { metadata_only, ..self }
    }

    /// Makes a [`Collapser`], which builds the complete result.
    #[inline]
    pub fn build(self) -> Collapser {
        let retention = if self.metadata_only { Retention::Nothing } else { Retention::Everything };
        Collapser::with(self.reader(retention), self.markup_rules())
    }

    /// Makes a [`Decoder`], which gives live deltas and no result.
    pub fn build_decoder(self) -> Decoder {
        let retention = if self.metadata_only { Retention::Nothing } else { Retention::UntilSent };
        Decoder(Collapser::with(self.reader(retention), Rules::default()))
    }

    #[inline]
    pub(crate) fn markup_rules(self) -> Rules {
        Rules { harmony: self.harmony, is_on: self.markup, ..Rules::default() }
    }

    #[inline]
    fn reader(self, retention: Retention) -> Reader {
        Reader::new(Progress::new(self.dialect, self.limits, retention), self.shape_cache)
    }

    fn room(self, result: Room) -> Self {
        Self { limits: Limits { result, ..self.limits }, ..self }
    }
}
