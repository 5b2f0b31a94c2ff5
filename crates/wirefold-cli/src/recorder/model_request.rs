//! Tells from a request whether it asks a model, and in which dialect and form.

use serde::Deserialize;
use serde::de::IgnoredAny;
use wirefold::Dialect;
use wirefold_tape::Request;

pub struct ModelRequest {
    pub dialect: Dialect,
    pub model: Option<String>,
    pub is_streamed: bool,
    pub variant: Variant,
}

/// Forms that differ from the one in which a dialect is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Usual,
    /// Gemini's stream without `alt=sse`.
    JsonArray,
    /// Ollama's `/api/generate`.
    Generate,
}

#[derive(Deserialize)]
struct Fields {
    model: Option<String>,
    stream: Option<bool>,
    messages: Option<IgnoredAny>,
}

impl ModelRequest {
    pub fn of(request: &Request) -> Option<Self> {
        let Fields { model, stream, messages } = request.json()?;
        let (path, asked) = (request.path().trim_end_matches('/'), stream == Some(true));
        let mut words = path.rsplit(['/', ':']);
        let (last, before) = (words.next()?, words.next().unwrap_or_default());
        let (dialect, is_streamed) = match (before, last) {
            ("chat", "completions") => (Dialect::OpenAiChat, asked),
            (_, "responses") => (Dialect::OpenAiResponses, asked),
            (_, "messages" | "rawPredict" | "streamRawPredict")
                if messages.is_some() && before != "count-tokens" =>
            {
                (Dialect::Anthropic, asked)
            }
            (_, "generateContent") => (Dialect::Gemini, false),
            (_, "streamGenerateContent") => (Dialect::Gemini, true),
            (_, "interactions") => (Dialect::GeminiInteractions, asked),
            ("api", "chat" | "generate") => (Dialect::Ollama, stream != Some(false)),
            ("v2", "chat") => (Dialect::Cohere, asked),
            (_, "converse") => (Dialect::BedrockConverse, false),
            (_, "converse-stream") => (Dialect::BedrockConverse, true),
            (_, "invoke") if messages.is_some() => (Dialect::BedrockInvoke, false),
            (_, "invoke-with-response-stream") => (Dialect::BedrockInvoke, true),
            _ => return None,
        };
        let variant = match last {
            "streamGenerateContent" if !request.query_json().contains(r#""alt":"sse""#) => {
                Variant::JsonArray
            }
            "generate" => Variant::Generate,
            _ => Variant::Usual,
        };
        let model = model.or_else(|| (dialect == Dialect::Gemini).then(|| before.to_owned()));
        Some(Self { dialect, model, is_streamed, variant })
    }
}
