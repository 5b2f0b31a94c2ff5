//! What a content block is, in each provider's shape.

use crate::lookup::{Lookup, Value};
use crate::payload::{Inline, Label};
use crate::request::Misshapen;

pub(crate) enum Block<'a> {
    Media(Media<'a>),
    /// A tool's answer, and its content.
    ToolResult(Shape, Option<Value<'a>>),
    /// A document that is made of blocks, and its content.
    Document(Shape, Option<Value<'a>>),
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct Media<'a> {
    pub(crate) shape: Shape,
    /// What the block says it holds. In Gemini's format, the bytes decide instead.
    pub(crate) role: Role,
    /// `None` for a remote URL, a file id or plain text.
    pub(crate) inline: Option<Inline<'a>>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Shape {
    Anthropic,
    Chat,
    Responses,
    Gemini,
    Converse,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Role {
    Image,
    Document,
    /// Audio, video, text or code, which Gemini sends in the same kind of part.
    Other,
}

/// Where an Anthropic image or document comes from.
pub(crate) enum Source {
    Base64,
    Url,
    Text,
    Content,
    Other,
}

impl<'a> Block<'a> {
    #[inline(always)]
    pub(crate) fn read(block: Value<'a>) -> Result<Self, Misshapen<'a>> {
        match block.get_str("type").as_deref() {
            Some("image") => anthropic(block, Role::Image),
            Some("document") => anthropic(block, Role::Document),
            Some("tool_result") => Ok(Self::ToolResult(Shape::Anthropic, block.given("content"))),
            Some("image_url") => chat_image(block),
            Some("file") => Ok(openai_file(Shape::Chat, object(block, "file")?)),
            Some("input_image" | "computer_screenshot") => responses_image(block),
            Some("input_file") => Ok(openai_file(Shape::Responses, block)),
            Some("function_call_output" | "custom_tool_call_output" | "computer_call_output") => {
                Ok(Self::ToolResult(Shape::Responses, block.given("output")))
            }
            Some(_) => Ok(Self::Other),
            None => untyped(block),
        }
    }
}

impl Source {
    pub(crate) fn of(source: Value<'_>) -> Self {
        match source.get_str("type").as_deref() {
            Some("base64") => Self::Base64,
            Some("url") => Self::Url,
            Some("text") => Self::Text,
            Some("content") => Self::Content,
            _ if source.given("data").is_some() => Self::Base64,
            _ => Self::Other,
        }
    }
}

fn anthropic(block: Value<'_>, role: Role) -> Result<Block<'_>, Misshapen<'_>> {
    let source = object(block, "source")?;
    let inline = match Source::of(source) {
        Source::Base64 => Some(Inline::new(source, "data", Label::Mime("media_type"))),
        Source::Url => Inline::in_url(source, "url"),
        Source::Content if role == Role::Document => {
            return Ok(Block::Document(Shape::Anthropic, source.given("content")));
        }
        Source::Content | Source::Text | Source::Other => None,
    };
    Ok(Block::Media(Media { shape: Shape::Anthropic, role, inline }))
}

fn chat_image(block: Value<'_>) -> Result<Block<'_>, Misshapen<'_>> {
    let inline = match block.get_text("image_url") {
        Some(_) => Inline::in_url(block, "image_url"),
        None => Inline::in_url(object(block, "image_url")?, "url"),
    };
    Ok(Block::Media(Media { shape: Shape::Chat, role: Role::Image, inline }))
}

fn responses_image(block: Value<'_>) -> Result<Block<'_>, Misshapen<'_>> {
    let inline = match block.given("image_url") {
        Some(url) if !url.is_string() => return Err(url.misshapen("is not a string")),
        _ if !block.get("image_url").has_text() && block.get("file_id").has_text() => None,
        _ => Inline::in_url(block, "image_url"),
    };
    Ok(Block::Media(Media { shape: Shape::Responses, role: Role::Image, inline }))
}

fn openai_file(shape: Shape, file: Value<'_>) -> Block<'_> {
    let is_remote = match file.get_text("file_data").filter(|data| !data.is_empty()) {
        Some(data) => ["http://", "https://"].iter().any(|scheme| data.head(8).starts_with(scheme)),
        None => file.get("file_id").has_text() || file.get("file_url").has_text(),
    };
    let inline = (!is_remote).then(|| Inline::new(file, "file_data", Label::DataUrl));
    Block::Media(Media { shape, role: Role::Document, inline })
}

/// Gemini and Converse name a block by its key.
fn untyped(block: Value<'_>) -> Result<Block<'_>, Misshapen<'_>> {
    for value in block.members().filter(|value| value.is_present()) {
        let key = value.name();
        let inner = || object(block, &key);
        return Ok(match &*key {
            "inlineData" => gemini(inner()?, "mimeType", true),
            "inline_data" => gemini(inner()?, "mime_type", true),
            "fileData" | "file_data" => gemini(inner()?, "mimeType", false),
            "functionResponse" | "function_response" => {
                Block::ToolResult(Shape::Gemini, inner()?.given("parts"))
            }
            "image" => converse(inner()?, Role::Image)?,
            "document" => converse(inner()?, Role::Document)?,
            "toolResult" => Block::ToolResult(Shape::Converse, inner()?.given("content")),
            "image_url" => chat_image(block)?,
            "source" => return Err(value.misshapen("is in a block with no \"type\"")),
            _ => continue,
        });
    }
    Ok(Block::Other)
}

fn gemini<'a>(blob: Value<'a>, usual_key: &'static str, is_inline: bool) -> Block<'a> {
    // Gemini takes either spelling of any key, in any mixture.
    let key = ["mimeType", "mime_type"].into_iter().find(|key| blob.given(key).is_some());
    let key = key.unwrap_or(usual_key);
    let declared = blob.get_str(key).map(|mime| mime.to_ascii_lowercase());
    let role = match declared.as_deref().and_then(|mime| mime.split_once('/')) {
        Some(("image", _)) => Role::Image,
        Some((_, "pdf")) => Role::Document,
        // With no type to go by, only what can be recognised passes.
        None | Some((_, "octet-stream")) if is_inline => Role::Image,
        _ => Role::Other,
    };
    let inline = is_inline.then(|| Inline::new(blob, "data", Label::Mime(key)));
    Block::Media(Media { shape: Shape::Gemini, role, inline })
}

fn converse(media: Value<'_>, role: Role) -> Result<Block<'_>, Misshapen<'_>> {
    let source = object(media, "source")?;
    if let (Role::Document, Some(content)) = (role, source.given("content")) {
        return Ok(Block::Document(Shape::Converse, Some(content)));
    }
    let is_elsewhere = source.given("s3Location").or(source.given("text")).is_some();
    let inline = (source.given("bytes").is_some() || !is_elsewhere).then(|| Inline {
        data: source.given("bytes"),
        holder: media,
        label: Label::Format,
    });
    Ok(Block::Media(Media { shape: Shape::Converse, role, inline }))
}

fn object<'a>(parent: Value<'a>, key: &str) -> Result<Value<'a>, Misshapen<'a>> {
    let found = parent.given(key).filter(|value| value.is_object());
    found.ok_or_else(|| parent.misshapen(&format!("has no \"{key}\" object")))
}
