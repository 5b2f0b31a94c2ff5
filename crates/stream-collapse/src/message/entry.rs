//! A block while it is still growing.

use std::mem::take;

use super::Body;
use super::edit::validated;
use crate::{Block, Content, Field, Fields, Json, Kind};

/// Ends each citation in a list of them. UTF-8 never has this byte.
pub(super) const CITATION_END: u8 = 0xff;

/// What a block is when it opens.
#[derive(Clone, Copy, Debug)]
pub struct Opening<'a> {
    /// What it will hold.
    pub kind: Kind,
    /// The provider's number for it. Blocks that share one end together.
    pub number: i64,
    /// The provider's id for it.
    pub id: Option<&'a str>,
    /// A call's name, a MIME type or the type of an `Other` block.
    pub name: Option<&'a str>,
}

impl Opening<'_> {
    /// Stands in for the number of a block that has none.
    pub const UNNUMBERED: i64 = i64::MIN;

    /// A block with no number, id or name.
    #[inline]
    pub fn of(kind: Kind) -> Self {
        Self { kind, number: Self::UNNUMBERED, id: None, name: None }
    }
}

/// One block of a [`Message`](super::Message), which lends it only to be read.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Entry {
    pub kind: Kind,
    pub number: i64,
    pub has_ended: bool,
    pub id: Option<String>,
    pub name: String,
    /// Text, arguments, data or raw JSON.
    pub body: Body,
    /// A transcript or a query.
    pub(super) caption: Body,
    pub signature: Body,
    pub citations: Body,
    pub extra: Fields,
}

impl Entry {
    /// The field that streamed text goes to.
    #[inline]
    pub fn field(&self) -> Field {
        streamed_field(self.kind)
    }

    #[inline]
    pub(super) fn new(Opening { kind, number, id, name }: Opening<'_>, is_kept: bool) -> Self {
        let [body, caption, signature, citations] = [(); 4].map(|()| Body::new(is_kept));
        let (id, name) = (id.map(str::to_owned), name.unwrap_or_default().to_owned());
        let extra = Fields::new();
        Self {
            kind,
            number,
            has_ended: false,
            id,
            name,
            body,
            caption,
            signature,
            citations,
            extra,
        }
    }

    pub(super) fn is_named_call(&self) -> bool {
        self.kind == Kind::ToolCall && !self.name.is_empty()
    }

    #[inline(always)]
    pub(super) fn text(&mut self, field: Field) -> &mut Body {
        if matches!(field, Field::Transcript | Field::Query) {
            &mut self.caption
        } else {
            &mut self.body
        }
    }

    /// Gives nothing for a call that has no name, or for a block that holds nothing. The extras of
    /// an empty block go to its `choice`.
    pub(super) fn take_block(&mut self, choice: &mut Fields) -> Option<Block> {
        let holds = |text: &Body| text.bytes().is_some_and(|text| !text.is_empty());
        let texts = [&self.body, &self.caption, &self.signature, &self.citations];
        // The next request must repeat reasoning by its id, even if none of it was shown.
        let is_hidden_reasoning =
            self.kind == Kind::Reasoning && self.id.is_some() && !self.extra.is_empty();
        if self.kind == Kind::ToolCall {
            self.is_named_call().then_some(())?;
        } else if !texts.into_iter().any(holds) {
            self.body.bytes()?;
            if !is_hidden_reasoning {
                let new: Vec<_> =
                    self.extra.iter().filter(|(key, _)| choice.get(key).is_none()).collect();
                new.into_iter().for_each(|(key, json)| choice.set(key, json.as_sent()));
                return None;
            }
        }
        let (kind, id, name, extra) =
            (self.kind, self.id.take(), take(&mut self.name), take(&mut self.extra));
        let Self { body, caption, signature, citations, .. } = self;
        let filled = |text: String| Some(text).filter(|text| !text.is_empty());
        let json = |bytes: &[u8]| (!bytes.is_empty()).then(|| Json::new(validated(bytes)));
        let raw = |body: &Body| body.bytes().and_then(json).unwrap_or_default();
        let content = match kind {
            Kind::Text => {
                let list = citations.bytes().filter(|list| !list.is_empty());
                let list =
                    list.map(|list| list.split(|&b| b == CITATION_END).filter_map(json).collect());
                Content::Text { text: body.take_string(), citations: list.unwrap_or_default() }
            }
            Kind::Reasoning => Content::Reasoning { text: body.take_string() },
            Kind::RedactedReasoning => Content::RedactedReasoning { data: body.take_string() },
            Kind::Refusal => Content::Refusal { text: body.take_string() },
            Kind::ToolCall if body.bytes().is_some_and(|text| text.trim_ascii().is_empty()) => {
                Content::ToolCall { name, arguments: "{}".to_owned() }
            }
            Kind::ToolCall => Content::ToolCall { name, arguments: body.take_string() },
            Kind::WebSearch => {
                Content::WebSearch { raw: raw(body), query: filled(caption.take_string()) }
            }
            Kind::Audio => {
                let (data, transcript) = (body.take_string(), caption.take_string());
                Content::Audio { mime_type: filled(name), data, transcript }
            }
            Kind::Media => Content::Media { mime_type: filled(name), data: body.take_string() },
            Kind::Other => Content::Other { kind: name, raw: raw(body) },
        };
        Some(Block { content, id, signature: filled(signature.take_string()), extra })
    }
}

#[inline]
pub(super) fn streamed_field(kind: Kind) -> Field {
    match kind {
        Kind::Text => Field::Text,
        Kind::Reasoning => Field::Reasoning,
        Kind::Refusal => Field::Refusal,
        Kind::ToolCall => Field::Arguments,
        Kind::Audio => Field::Transcript,
        Kind::RedactedReasoning | Kind::Media => Field::Data,
        Kind::WebSearch | Kind::Other => Field::Raw,
    }
}
