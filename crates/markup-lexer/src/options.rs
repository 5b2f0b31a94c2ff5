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
    /// Calls are read, to any tool, and nothing came before the text.
    pub fn new() -> Self {
        Self::default()
    }

    /// Restricts calls to these tools, and gives their values the types that they declare.
    pub fn with_tools(self, tools: impl Into<Option<Tools>>) -> Self {
        Self { tools: tools.into(), ..self }
    }

    /// Whether calls are read. Turn it off if the server sent structured calls: reasoning is still
    /// taken, and the rest is prose whatever it holds.
    pub fn with_calls(self, read: bool) -> Self {
        Self { leaves_calls: !read, ..self }
    }

    /// The reasoning that the server sent in a field of its own. Markup that repeats it gives no
    /// second copy, and a lone closing tag after any other text is prose. Blank means none.
    pub fn with_reasoning_field(self, reasoning: &str) -> Self {
        Self { reasoning_field: reasoning.trim_matches(WHITESPACE).to_owned(), ..self }
    }

    /// Whether the prompt ended in an opening reasoning tag. If so the text is reasoning from its
    /// first byte, and none has to be [relabelled](crate::Event::Relabel). It has no effect beside
    /// a reasoning field, which shows that the server took the reasoning out.
    pub fn with_open_reasoning(self, open: bool) -> Self {
        Self { open_reasoning: open, ..self }
    }
}

/// How the text ended.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Ending {
    /// With any finish reason but the token limit. A `<tool_call>` at the very end is prose.
    Complete,
    /// At the token limit. Reasoning needs no closing tag.
    Length,
    /// With no finish reason.
    Cut,
}
