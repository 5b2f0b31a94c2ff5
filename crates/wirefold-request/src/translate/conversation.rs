//! A request in no provider's terms. It borrows the input, and each piece has the value that it
//! came from, `at`, for a report to name.

use super::json::{Str, unescaped};
use super::schema::Schema;
use super::translation::{ToolKind, ToolName};
use crate::envelope::Opened;
use crate::lookup::Value;

pub(super) struct Conversation<'a> {
    pub root: Value<'a>,
    pub system: Vec<Part<'a>>,
    pub turns: Vec<Turn<'a>>,
    pub tools: Vec<Tool<'a>>,
    /// Tools that the client's own provider would have run. After the passes, at most a web search.
    pub server_tools: Vec<ServerTool<'a>>,
    pub choice: Option<Choice<'a>>,
    pub settings: Settings<'a>,
}

pub(super) struct Turn<'a> {
    pub at: Value<'a>,
    pub role: Role,
    pub parts: Vec<Part<'a>>,
    /// Whether it is text that is best written as one string, and not as a list.
    pub is_plain: bool,
    pub author: Author,
}

wirefold_kit::named! {
    pub(super) enum Role as name {
        System = "system",
        Developer = "developer",
        User = "user",
        Assistant = "assistant",
    }
}

/// Who made an assistant's turn, as far as its signatures tell.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Author {
    Unknown,
    Target,
    Other,
}

pub(super) struct Part<'a> {
    pub at: Value<'a>,
    pub body: Body<'a>,
    pub mark: Option<Mark>,
    /// What the target issued with this block.
    pub state: Option<Box<Opened<'a>>>,
}

pub(super) enum Body<'a> {
    Text(Str<'a>),
    Media(Box<Media<'a>>),
    Reasoning(Str<'a>),
    /// Encrypted reasoning, which is all in the part's state.
    Redacted,
    /// A signature or an envelope. No writer sees one.
    Signature(Value<'a>),
    Call(Call<'a>),
    Result(Outcome<'a>),
}

/// The end of a prefix that the client wants cached, and for how long if it says.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Default,
    FiveMinutes,
    Hour,
}

pub(super) const UNKNOWN_TYPE: &str = "application/octet-stream";

pub(super) struct Media<'a> {
    /// In lower case. For a URL it may be a guess.
    pub mime: Str<'a>,
    pub source: Source<'a>,
    pub filename: Option<&'a str>,
    /// OpenAI's resolution for an image.
    pub detail: Option<&'static str>,
}

pub(super) enum Source<'a> {
    Base64(&'a str),
    /// Base64 that may be URL-safe or unpadded. It has no escapes.
    LooseBase64(Str<'a>),
    Url(&'a str),
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum MediaKind {
    Image,
    Audio,
    Video,
    Pdf,
    OtherFile,
}

pub(super) struct Call<'a> {
    /// Empty if it has none.
    pub id: Str<'a>,
    pub name: Str<'a>,
    pub namespace: Option<&'a str>,
    pub arguments: Arguments<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Arguments<'a> {
    Empty,
    Value(Value<'a>),
    /// A string that should hold a JSON object.
    Json(&'a str),
    /// A custom tool's free text.
    Input(&'a str),
}

pub(super) struct Outcome<'a> {
    /// The call's id and name, either of which may be empty until the two are paired.
    pub id: Str<'a>,
    pub name: Str<'a>,
    pub is_error: bool,
    pub parts: Vec<Part<'a>>,
}

pub(super) struct Tool<'a> {
    pub at: Value<'a>,
    pub kind: ToolKind,
    pub name: Str<'a>,
    pub namespace: Option<&'a str>,
    /// The target's name for it, if that differs.
    pub renamed: Option<String>,
    pub description: Option<Str<'a>>,
    pub schema: Option<Schema<'a>>,
    pub strict: Option<bool>,
    pub mark: Option<Mark>,
}

pub(super) struct ServerTool<'a> {
    pub at: Value<'a>,
    pub is_web_search: bool,
    /// A list of the only domains to search, if there is one.
    pub domains: Option<Value<'a>>,
}

pub(super) struct Choice<'a> {
    pub at: Value<'a>,
    pub mode: Mode,
    /// The tools that it is limited to, each with its namespace. None means all.
    pub among: Vec<(Option<&'a str>, Str<'a>)>,
}

wirefold_kit::named! {
    pub(super) enum Mode as name {
        Auto = "auto",
        None = "none",
        Required = "required",
    }
}

#[derive(Default)]
pub(super) struct Settings<'a> {
    pub model: Option<String>,
    pub stream: bool,
    pub max_tokens: Option<Number<'a>>,
    pub temperature: Option<Number<'a>>,
    pub top_p: Option<Number<'a>>,
    pub top_k: Option<Number<'a>>,
    pub seed: Option<Number<'a>>,
    pub frequency_penalty: Option<Number<'a>>,
    pub presence_penalty: Option<Number<'a>>,
    pub stop: Vec<Value<'a>>,
    /// Where the client asked for one call at a time.
    pub serial_calls: Option<Value<'a>>,
    pub format: Option<Format<'a>>,
    pub wish: Option<Wish<'a>>,
    /// What the passes made of the wish.
    pub reasoning: Option<Reasoning>,
    /// Whether to ask for reasoning in its encrypted form.
    pub encrypts_reasoning: bool,
    /// Whether to ask for the whole prompt to be cached.
    pub caches: bool,
}

#[derive(Clone)]
pub(super) struct Number<'a> {
    pub at: Value<'a>,
    pub json: Str<'a>,
    pub value: f64,
}

/// A wish for an answer in JSON.
pub(super) struct Format<'a> {
    pub at: Value<'a>,
    pub schema: Option<Schema<'a>>,
    pub name: Option<&'a str>,
    pub description: Option<Value<'a>>,
    pub strict: Option<bool>,
}

pub(super) struct Wish<'a> {
    pub at: Value<'a>,
    /// A second setting that had a say in it.
    pub also_at: Option<Value<'a>>,
    pub reasoning: Reasoning,
    /// Whether the client wants to see the reasoning.
    pub is_shown: bool,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Reasoning {
    Off,
    /// As much as the model sees fit.
    Adaptive,
    Budget(u64),
    Effort(Effort),
}

wirefold_kit::named! {
    #[derive(Ord, PartialOrd)]
    pub(super) enum Effort as name {
        Minimal = "minimal",
        Low = "low",
        Medium = "medium",
        High = "high",
        XHigh = "xhigh",
        Max = "max",
    }
}

impl<'a> Conversation<'a> {
    pub fn new(root: Value<'a>) -> Self {
        Self {
            root,
            system: Vec::new(),
            turns: Vec::new(),
            tools: Vec::new(),
            server_tools: Vec::new(),
            choice: None,
            settings: Settings::default(),
        }
    }

    pub fn has_tools(&self) -> bool {
        !self.tools.is_empty() || !self.server_tools.is_empty()
    }
}

impl<'a> Turn<'a> {
    pub fn new(at: Value<'a>, role: Role, parts: Vec<Part<'a>>) -> Self {
        Self { at, role, parts, is_plain: false, author: Author::Unknown }
    }

    pub fn calls(&self) -> impl Iterator<Item = (&Part<'a>, &Call<'a>)> {
        self.parts.iter().filter_map(|part| match &part.body {
            Body::Call(call) => Some((part, call)),
            _ => None,
        })
    }
}

impl Role {
    pub fn is_system(self) -> bool {
        matches!(self, Self::System | Self::Developer)
    }
}

impl<'a> Part<'a> {
    pub fn new(at: Value<'a>, body: Body<'a>) -> Self {
        Self { at, body, mark: None, state: None }
    }

    pub fn text(at: Value<'a>, text: impl Into<Str<'a>>) -> Self {
        Self::new(at, Body::Text(text.into()))
    }

    /// Stands for something that cannot be sent, of the type `kind`.
    pub fn omitted(at: Value<'a>, kind: &str) -> Self {
        Self::text(at, format!("[unsupported content omitted: {kind}]"))
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Body::Text(text) = &self.body { Some(text) } else { None }
    }

    pub fn as_media(&self) -> Option<&Media<'a>> {
        if let Body::Media(media) = &self.body { Some(media) } else { None }
    }

    pub fn is_reasoning(&self) -> bool {
        matches!(self.body, Body::Reasoning(_) | Body::Redacted)
    }

    pub fn signature(&self) -> Option<&str> {
        self.state.as_ref()?.signature
    }

    pub fn issued_id(&self) -> Option<&str> {
        self.state.as_ref()?.id
    }

    pub fn extra(&self, key: &str) -> Option<&str> {
        self.state.as_ref()?.extra(key)
    }
}

/// The texts among `parts` that are not empty.
pub(super) fn texts<'p>(parts: &'p [Part<'_>]) -> impl Iterator<Item = &'p str> {
    parts.iter().filter_map(Part::as_text).filter(|text| !text.is_empty())
}

impl Mark {
    pub fn ttl(self) -> Option<&'static str> {
        match self {
            Self::Default => None,
            Self::FiveMinutes => Some("5m"),
            Self::Hour => Some("1h"),
        }
    }
}

impl<'a> Media<'a> {
    pub fn new(mime: impl Into<Str<'a>>, source: Source<'a>) -> Self {
        Self { mime: mime.into(), source, filename: None, detail: None }
    }

    pub fn kind(&self) -> MediaKind {
        match self.mime.split_once('/') {
            Some(("image", _)) => MediaKind::Image,
            Some(("audio", _)) => MediaKind::Audio,
            Some(("video", _)) => MediaKind::Video,
            Some((_, "pdf")) => MediaKind::Pdf,
            _ => MediaKind::OtherFile,
        }
    }

    pub fn url(&self) -> Option<&'a str> {
        if let Source::Url(url) = self.source { Some(url) } else { None }
    }

    /// The short name that Converse and Chat Completions have for the type, if they have one.
    pub fn format(&self) -> Option<&str> {
        let (family, subtype) = self.mime.split_once('/')?;
        Some(match (family, subtype) {
            ("image", "png" | "jpeg" | "gif" | "webp") | (_, "pdf") => subtype,
            ("audio", "mpeg" | "mp3") => "mp3",
            ("audio", "wav" | "x-wav" | "wave") => "wav",
            ("audio", "aac" | "flac" | "ogg" | "opus" | "mp4" | "webm") => subtype,
            ("video", "mp4" | "webm" | "mpeg") => subtype,
            ("video", "quicktime" | "mov") => "mov",
            (_, "msword") => "doc",
            (_, "vnd.ms-excel") => "xls",
            (_, "vnd.openxmlformats-officedocument.wordprocessingml.document") => "docx",
            (_, "vnd.openxmlformats-officedocument.spreadsheetml.sheet") => "xlsx",
            _ => return None,
        })
    }
}

impl<'a> Tool<'a> {
    pub fn new(at: Value<'a>, kind: ToolKind, name: Str<'a>) -> Self {
        let (namespace, renamed, description, schema) = (None, None, None, None);
        Self { at, kind, name, namespace, renamed, description, schema, strict: None, mark: None }
    }

    pub fn upstream_name(&self) -> &str {
        self.renamed.as_deref().unwrap_or(&self.name)
    }

    /// Both of its forms, if the server knows it in another than the client.
    pub fn changed(&self) -> Option<ToolName> {
        (self.renamed.is_some() || self.kind != ToolKind::Function).then(|| ToolName {
            upstream: unescaped(self.upstream_name()).into_owned(),
            name: unescaped(&self.name).into_owned(),
            namespace: self.namespace.map(|namespace| unescaped(namespace).into_owned()),
            kind: self.kind,
        })
    }
}

impl Choice<'_> {
    /// The one tool that must be called, if that is the choice.
    pub fn forced(&self) -> Option<&str> {
        match (self.mode, &self.among[..]) {
            (Mode::Required, [(_, name)]) => Some(name),
            _ => None,
        }
    }
}

impl Settings<'_> {
    pub fn shows_reasoning(&self) -> bool {
        self.wish.as_ref().is_some_and(|wish| wish.is_shown)
    }

    pub fn is_reasoning_on(&self) -> bool {
        self.reasoning.is_some_and(|reasoning| reasoning != Reasoning::Off)
    }
}

impl<'a> Number<'a> {
    pub fn whole(at: Value<'a>, value: u64) -> Self {
        Self { at, json: value.to_string().into(), value: value as f64 }
    }
}

/// The JSON of a setting that may be absent.
pub(super) fn json<'n>(number: &'n Option<Number<'_>>) -> Option<&'n str> {
    number.as_ref().map(|number| &*number.json)
}

impl Effort {
    pub const ALL: [Self; 6] =
        [Self::Minimal, Self::Low, Self::Medium, Self::High, Self::XHigh, Self::Max];
}
