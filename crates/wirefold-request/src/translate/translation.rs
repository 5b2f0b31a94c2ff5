use std::borrow::Cow;

use crate::{Finding, Report};

/// A request for the target, how it differs from the one it was made from, and what the reply needs
/// in order to undo that.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Translation {
    /// The request's body.
    pub request: String,
    /// What to append to the server's base URL, as its SDK takes that: `/chat/completions`, but
    /// `/v1/messages`.
    pub path: Cow<'static, str>,
    /// The headers to send, other than the key.
    pub headers: &'static [(&'static str, &'static str)],
    /// Everything that was dropped, replaced or invented: repairs first, then in input order.
    pub reports: Vec<Report>,
    /// The problems that the check found but that are not [blocking](Finding::is_blocking).
    pub advice: Vec<Finding>,
    /// The model that the server is asked for.
    pub model: Option<String>,
    /// Whether the server is asked for a stream.
    pub stream: bool,
    /// What the client asked for.
    pub asked: Asked,
    /// The tools that the server knows under another name, or as another kind, than the client.
    pub tools: Vec<ToolName>,
    /// All tools, as the JSON of OpenAI's `tools`, [if wanted](crate::Options::with_tool_list).
    pub tool_list: Option<String>,
    /// A number that depends only on the request, to make up ids from.
    pub seed: u64,
    /// A rough count of the request's tokens.
    pub input_estimate: u64,
}

/// What a client expects of the reply.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Asked {
    /// Its name for the model.
    pub model: Option<String>,
    /// Whether it wants a stream.
    pub stream: bool,
    /// Whether it wants the usage chunk of Chat Completions.
    pub usage: bool,
}

/// A tool as the server knows it, and as the client declared it.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct ToolName {
    /// The name that the server will call it by.
    pub upstream: String,
    /// The client's name for it.
    pub name: String,
    /// The client's namespace for it.
    pub namespace: Option<String>,
    /// The kind of call that the client expects.
    pub kind: ToolKind,
}

/// What a client declared a tool to be. The server sees each as a function.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum ToolKind {
    /// A function.
    Function,
    /// A tool that takes free text, which the server passes as the argument `input`.
    Custom,
    /// The client's own search for more tools.
    Search,
}
