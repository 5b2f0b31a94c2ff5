//! A block while it is still growing.

use base64_simd::STANDARD;

use crate::{Block, Content, Field, Fields, Json, Kind};

#[derive(Debug)]
pub(crate) struct Draft {
    kind: Kind,
    /// Text, arguments, data or raw JSON. It is checked to be UTF-8 once, at the end.
    pub body: Vec<u8>,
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
            caption: String::new(),
            name: name.unwrap_or_default().to_owned(),
            id: id.map(str::to_owned),
            signature: None,
            citations: Vec::new(),
            extra: Fields::new(),
        }
    }

    pub fn append(&mut self, field: Field, text: &str) {
        match field {
            Field::Data if self.kind == Kind::Audio => join_base64(&mut self.body, text),
            Field::Transcript | Field::Query => self.caption.push_str(text),
            Field::Name | Field::Id | Field::Citations | Field::Kind => {}
            _ => self.body.extend_from_slice(text.as_bytes()),
        }
    }

    pub fn replace(&mut self, field: Field, text: &str) {
        match field {
            Field::Transcript | Field::Query => text.clone_into(&mut self.caption),
            Field::Name => text.clone_into(&mut self.name),
            Field::Id => self.id = Some(text.to_owned()),
            Field::Citations => self.citations.clear(),
            Field::Kind => *self = Self::new(Kind::Other, None, Some(text)),
            _ => text.as_bytes().clone_into(&mut self.body),
        }
    }

    /// Gives nothing for a block that holds nothing, or for a call that has no name.
    pub fn finish(self, has_content: bool) -> Option<Block> {
        let Self { kind, body, caption, name, id, signature, citations, extra } = self;
        let is_empty = body.is_empty() && caption.is_empty() && citations.is_empty();
        let wanted = match kind {
            Kind::ToolCall => !name.is_empty(),
            _ => !is_empty || signature.is_some(),
        };
        if !wanted {
            return None;
        }
        let body = String::from_utf8(body)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        let filled = |text: String| Some(text).filter(|text| !text.is_empty());
        let raw = |json: &str| if json.is_empty() { Json::default() } else { Json::new(json) };
        let content = match kind {
            Kind::Text => Content::Text { text: body, citations },
            Kind::Reasoning => Content::Reasoning { text: body },
            Kind::RedactedReasoning => Content::RedactedReasoning { data: body },
            Kind::Refusal => Content::Refusal { text: body },
            Kind::ToolCall if has_content && body.trim().is_empty() => {
                Content::ToolCall { name, arguments: "{}".to_owned() }
            }
            Kind::ToolCall => Content::ToolCall { name, arguments: body },
            Kind::WebSearch => Content::WebSearch { query: filled(caption), raw: raw(&body) },
            Kind::Audio => {
                Content::Audio { mime_type: filled(name), data: body, transcript: caption }
            }
            Kind::Media => Content::Media { mime_type: filled(name), data: body },
            Kind::Other => Content::Other { kind: name, raw: raw(&body) },
        };
        Some(Block { content, id, signature, extra })
    }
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
