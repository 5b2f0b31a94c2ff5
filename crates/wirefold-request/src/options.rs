use std::fmt;
use std::str::FromStr;

use crate::Limits;

/// How [`repair_with`](crate::repair_with) and [`translate_with`](crate::translate_with) treat a
/// request.
///
/// ```
/// use wirefold_request::{Limits, Options, Provider, Target};
///
/// let options = Options::new(Limits::new(Provider::OpenAi))
///     .with_omit(true)
///     .with_target(Target::Compatible)
///     .with_model("local");
/// let request = br#"{"model": "remote", "max_tokens": 9, "messages": []}"#;
/// let translation = wirefold_request::translate_with(request, &options)?;
/// assert_eq!(translation.request, r#"{"model":"local","max_tokens":9,"messages":[]}"#);
/// # Ok::<(), wirefold_request::Error>(())
/// ```
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Options {
    pub(crate) limits: Limits,
    pub(crate) repair: bool,
    pub(crate) omit: bool,
    pub(crate) target: Target,
    pub(crate) model: Option<String>,
}

/// The kind of server that a translation is for. It parses from and prints as its
/// [name](Self::name).
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// `openai`: OpenAI's own Chat Completions.
    #[default]
    OpenAi,
    /// `compatible`: a server that imitates it, such as vLLM, llama.cpp, Ollama or DeepSeek.
    /// `max_tokens` keeps its name, thinking becomes `reasoning_content`, and a `system` message
    /// inside `messages` becomes a `user` message.
    Compatible,
}

/// The error from parsing a string that is not the name of a [`Target`].
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct UnknownTarget;

impl Options {
    /// Options that check against `limits`, repair nothing before translating, and translate for
    /// [`Target::OpenAi`].
    pub fn new(limits: Limits) -> Self {
        Self { limits, repair: false, omit: false, target: Target::OpenAi, model: None }
    }

    /// Sets whether a request is [repaired](crate::repair()) before it is translated.
    #[must_use]
    pub fn with_repair(self, repair: bool) -> Self {
        Self { repair, ..self }
    }

    /// Sets whether each image or document that would be refused even after repair is replaced by a
    /// short text that says so. This also turns repair on. If there are too many images, the oldest
    /// are replaced first.
    #[must_use]
    pub fn with_omit(self, omit: bool) -> Self {
        Self { omit, ..self }
    }

    /// Sets the kind of server to translate for.
    #[must_use]
    pub fn with_target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// Sets the model that a translation names, in place of the request's own.
    #[must_use]
    pub fn with_model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }
}

impl Target {
    /// Every target.
    pub const ALL: &[Self] = &[Self::OpenAi, Self::Compatible];

    /// The name in lower case, as the command line takes it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Compatible => "compatible",
        }
    }
}

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(name: &str) -> Result<Self, UnknownTarget> {
        Self::ALL.iter().copied().find(|target| target.name() == name).ok_or(UnknownTarget)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for UnknownTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the target is neither openai nor compatible")
    }
}

impl std::error::Error for UnknownTarget {}
