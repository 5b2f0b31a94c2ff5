use crate::Tools;
use crate::cursor::WHITESPACE;

/// What is known about a turn besides its text.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) tools: Option<Tools>,
    pub(crate) leaves_calls: bool,
    /// Trimmed, and empty if none was sent.
    pub(crate) reasoning_field: String,
    pub(crate) open_reasoning: bool,
}

impl Options {
    /// The defaults: calls to any tool are read, and the text does not start inside reasoning.
    pub fn new() -> Self {
        Self::default()
    }

    /// Accepts only calls to these tools, and gives their arguments the types in each tool's schema.
    pub fn with_tools(self, tools: impl Into<Option<Tools>>) -> Self {
        Self { tools: tools.into(), ..self }
    }

    /// Sets whether calls in the text are read, as they are by default. Turn it off if the server
    /// sent calls in its API's own field. Reasoning is then still parsed, and all the rest is
    /// prose.
    pub fn with_calls(self, read: bool) -> Self {
        Self { leaves_calls: !read, ..self }
    }

    /// Sets the reasoning that the server sent separately from the text, as in `reasoning_content`.
    /// If the markup repeats it, that copy is dropped. A closing tag with no opening one after any
    /// other text is then prose. A blank string means that there was none.
    pub fn with_reasoning_field(self, reasoning: &str) -> Self {
        Self { reasoning_field: reasoning.trim_matches(WHITESPACE).to_owned(), ..self }
    }

    /// Sets whether the prompt ended in an opening tag such as `<think>`. If so, the text is
    /// reasoning from its first byte, and none has to be [relabelled](crate::Event::Relabel) later.
    /// It is ignored if [`with_reasoning_field`](Self::with_reasoning_field) is set, since the
    /// server has then taken the reasoning out already.
    pub fn with_open_reasoning(self, open: bool) -> Self {
        Self { open_reasoning: open, ..self }
    }
}

/// How the model's output ended, which decides what an unfinished tag means.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Ending {
    /// It ended with any finish reason but the token limit. A `<tool_call>` at the very end is
    /// prose.
    Complete,
    /// It reached the token limit, so reasoning needs no closing tag.
    Length,
    /// The stream broke off with no finish reason.
    Cut,
}
