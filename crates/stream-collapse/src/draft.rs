//! A block while it is still growing.

use base64_simd::STANDARD;

use crate::{Block, Content, Field, Fields, Json, Kind};

#[derive(Debug)]
pub(crate) struct Draft {
    kind: Kind,
    /// Text, arguments or data. It is checked to be UTF-8 once, at the end.
    pub body: Vec<u8>,
    raw: Option<Json>,
    /// A transcript or a query.
    caption: String,
    /// A call's name, a MIME type or the kind of other content.
    name: String,
    id: Option<String>,
    pub signature: Option<String>,
    pub citations: Vec<Json>,
    pub extra: Fields,
}

impl Draft {
    pub fn new(kind: Kind, id: Option<&str>, name: Option<&str>) -> Self {
        // Skipping the first few doublings matters to a short stream.
        let is_streamed = matches!(kind, Kind::Text | Kind::Reasoning | Kind::ToolCall);
        Self {
            kind,
            body: Vec::with_capacity(if is_streamed { 120 } else { 0 }),
            raw: None,
            caption: String::new(),
            name: name.unwrap_or_default().to_owned(),
            id: id.map(str::to_owned),
            signature: None,
            citations: Vec::new(),
            extra: Fields::new(),
        }
    }

    pub fn body(&self) -> &[u8] {
        self.raw.as_ref().map_or(&self.body, |raw| raw.as_sent().as_bytes())
    }

    pub fn append(&mut self, field: Field, text: &str) {
        match field {
            Field::Data if self.kind == Kind::Audio => join_base64(&mut self.body, text),
            Field::Transcript | Field::Query => self.caption.push_str(text),
            Field::Raw => self.raw = Some(Json::new(text)),
            Field::Name | Field::Id | Field::Citations | Field::Kind => {}
            _ => self.body.extend_from_slice(text.as_bytes()),
        }
    }

    pub fn replace(&mut self, field: Field, text: &str) {
        match field {
            Field::Transcript | Field::Query => text.clone_into(&mut self.caption),
            Field::Name => text.clone_into(&mut self.name),
            Field::Id => self.id = Some(text.to_owned()),
            Field::Raw => self.raw = Some(Json::new(text)),
            Field::Citations => self.citations.clear(),
            Field::Kind => *self = Self::new(Kind::Other, None, Some(text)),
            _ => text.as_bytes().clone_into(&mut self.body),
        }
    }

    /// Gives nothing for a block that holds nothing, or for a call that has no name.
    pub fn finish(self, has_content: bool) -> Option<Block> {
        let Self { kind, body, raw, caption, name, id, signature, citations, extra } = self;
        let is_empty =
            body.is_empty() && raw.is_none() && caption.is_empty() && citations.is_empty();
        let wanted = match kind {
            Kind::ToolCall => !name.is_empty(),
            _ => !is_empty || signature.is_some(),
        };
        if !wanted {
            return None;
        }
        let filled = |text: String| Some(text).filter(|text| !text.is_empty());
        let content = match kind {
            Kind::Text => Content::Text { text: text(body), citations },
            Kind::Reasoning => Content::Reasoning { text: text(body) },
            Kind::RedactedReasoning => Content::RedactedReasoning { data: text(body) },
            Kind::Refusal => Content::Refusal { text: text(body) },
            Kind::ToolCall if has_content && body.trim_ascii().is_empty() => {
                Content::ToolCall { name, arguments: "{}".to_owned() }
            }
            Kind::ToolCall => Content::ToolCall { name, arguments: text(body) },
            Kind::WebSearch => {
                Content::WebSearch { query: filled(caption), raw: raw.unwrap_or_default() }
            }
            Kind::Audio => {
                Content::Audio { mime_type: filled(name), data: text(body), transcript: caption }
            }
            Kind::Media => Content::Media { mime_type: filled(name), data: text(body) },
            Kind::Other => Content::Other { kind: name, raw: raw.unwrap_or_default() },
        };
        Some(Block { content, id, signature, extra })
    }
}

/// Validating with SIMD and copying beats validating in place, but a huge text is not doubled for it.
fn text(utf8: Vec<u8>) -> String {
    if (64..1 << 20).contains(&utf8.len())
        && let Ok(text) = simdutf8::basic::from_utf8(&utf8)
    {
        return text.to_owned();
    }
    String::from_utf8(utf8)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Appends the bytes of `piece` to those of `joined`. Padding in the middle would end a decode early.
fn join_base64(joined: &mut Vec<u8>, piece: &str) {
    if let Some(last_group @ [.., b'=']) = joined.last_chunk::<4>()
        && let Ok(mut bytes) = STANDARD.decode_to_vec(last_group)
        && STANDARD.decode_append(piece, &mut bytes).is_ok()
    {
        joined.truncate(joined.len() - 4);
        STANDARD.encode_append(bytes, joined);
    } else {
        joined.extend_from_slice(piece.as_bytes());
    }
}
