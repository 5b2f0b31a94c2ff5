//! The dialects. To add one, write its module and give it a line in the list below.

mod foreign;
mod openai_usage;
mod provider_error;
mod rest;
mod step;
mod vocabulary;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use json_shape::Value;

pub(crate) use self::bedrock_invoke::{unwrap, unwrap_known};
pub(crate) use self::foreign::read_foreign_usage;
pub(crate) use self::provider_error::reported_error;
pub(crate) use self::step::{State, Step};
pub(crate) use self::vocabulary::Ops;
use crate::frame::Transport;

/// What the rest of the crate needs to know about a dialect.
pub(crate) struct Spec {
    pub name: &'static str,
    pub transport: Transport,
    /// What a complete stream has, as in "the stream ended without …".
    pub ending: &'static str,
    pub end_marker: EndMarker,
    /// Whether a model's own markup, such as gpt-oss control tokens, leaks into its text.
    pub harmony: bool,
}

impl Spec {
    /// A dialect sent as server-sent events, with no end marker and no harmony.
    const fn sse(name: &'static str, ending: &'static str) -> Self {
        Self {
            name,
            transport: Transport::Sse,
            ending,
            end_marker: EndMarker::None,
            harmony: false,
        }
    }
}

/// What follows the usage, so that a stream without it may have lost some.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EndMarker {
    None,
    /// `[DONE]`, which is an ending too.
    Done,
    /// An event of the dialect's own.
    Event,
}

/// One JSON object from a stream.
#[derive(Clone, Copy)]
pub(crate) struct Payload<'a> {
    pub json: Value<'a>,
    /// The SSE event name or the `:event-type` header, if any.
    pub label: &'a [u8],
    /// Whether it came with no framing, as the body of a response that is not streamed does.
    pub is_bare: bool,
}

impl<'a> Payload<'a> {
    /// The event's type, from the member `key` or else from its frame.
    #[inline(always)]
    pub fn event_type(self, key: &str) -> Cow<'a, str> {
        let own = self.json.get(key);
        if own.has_text() { own.tag() } else { String::from_utf8_lossy(self.label) }
    }
}

macro_rules! dialects {
    ($($(#[$doc:meta])* $variant:ident => $module:ident,)*) => {
        /// A provider's way of streaming a response.
        ///
        /// It parses from and prints as its name, such as `openai-chat`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Dialect {
            $($(#[$doc])* $variant,)*
        }

        impl Dialect {
            /// Every dialect.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            #[inline]
            pub(crate) fn spec(self) -> &'static Spec {
                match self { $(Self::$variant => &$module::SPEC,)* }
            }

            /// The dialect that alone would send this payload.
            pub(crate) fn of(payload: Payload<'_>) -> Option<Self> {
                None$(.or_else(|| $module::read::recognises(payload).then_some(Self::$variant)))*
            }

            /// A pure function of the payload, whose `error` key has been seen to already.
            pub(crate) fn read(self, payload: Payload<'_>, ops: &mut Ops) {
                match self { $(Self::$variant => $module::read::read(payload, ops),)* }
            }

            #[cfg(feature = "encode")]
            pub(crate) fn layout(self) -> &'static crate::encode::Layout {
                match self { $(Self::$variant => &$module::write::LAYOUT,)* }
            }
        }
    };
}

mod anthropic;
mod bedrock_converse;
mod bedrock_invoke;
mod cohere;
mod gemini;
mod gemini_interactions;
mod ollama;
mod openai_chat;
mod openai_responses;

dialects! {
    /// `openai-chat`: OpenAI's Chat Completions, and the many servers that imitate it.
    OpenAiChat => openai_chat,
    /// `openai-responses`: OpenAI's Responses API.
    OpenAiResponses => openai_responses,
    /// `anthropic`: Anthropic's Messages API.
    Anthropic => anthropic,
    /// `gemini`: Google's `streamGenerateContent`, as events or as one JSON array.
    Gemini => gemini,
    /// `gemini-interactions`: Google's Interactions API.
    GeminiInteractions => gemini_interactions,
    /// `ollama`: Ollama's own chat and generate endpoints.
    Ollama => ollama,
    /// `cohere`: version 2 of Cohere's chat.
    Cohere => cohere,
    /// `bedrock-converse`: Amazon Bedrock's `ConverseStream`.
    BedrockConverse => bedrock_converse,
    /// `bedrock-invoke`: Amazon Bedrock's `InvokeModelWithResponseStream`.
    BedrockInvoke => bedrock_invoke,
}

impl Dialect {
    /// Its name, such as `openai-chat`.
    pub fn name(self) -> &'static str {
        self.spec().name
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Dialect {
    type Err = UnknownDialect;

    fn from_str(name: &str) -> Result<Self, UnknownDialect> {
        let known = Self::ALL.iter().find(|dialect| dialect.name() == name);
        known.copied().ok_or_else(|| UnknownDialect(name.to_owned()))
    }
}

/// The error from parsing a string that is not the name of a [`Dialect`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownDialect(String);

impl fmt::Display for UnknownDialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Dialect::ALL.iter().map(|dialect| dialect.name()).collect();
        write!(f, "unknown dialect {:?}; the dialects are {}", self.0, names.join(", "))
    }
}

impl std::error::Error for UnknownDialect {}
