//! A block while it is still growing.

use std::mem::take;

use super::Body;
use super::edit::validated;
use crate::{Block, Content, Field, Fields, Json, Kind};

/// Ends each citation in a list of them. UTF-8 never has this byte.
pub(super) const CITATION_END: u8 = 0xff;

/// The member of `extra` that marks a call as unfinished, as Responses writes it.
pub const UNFINISHED: (&str, &str) = ("status", r#""incomplete""#);

/// Whether a call's `extra` has [that member](UNFINISHED).
pub fn is_marked_unfinished(extra: &Fields) -> bool {
    extra.sent(UNFINISHED.0.as_bytes()) == Some(UNFINISHED.1.as_bytes())
}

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
    pub caption: Body,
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
    /// an empty block go to its `choice`. With `may_be_cut`, blank arguments are not known to be all.
    pub(super) fn take_block(&mut self, choice: &mut Fields, may_be_cut: bool) -> Option<Block> {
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
        let mut block = self.take_all();
        if let Content::ToolCall { arguments, .. } = &mut block.content
            && self.body.bytes().is_some()
            && matches!(arguments.trim_ascii(), "" | "null")
            && !is_marked_unfinished(&block.extra)
        {
            if may_be_cut {
                block.extra.set(UNFINISHED.0, UNFINISHED.1);
            } else {
                "{}".clone_into(arguments);
            }
        }
        Some(block)
    }

    /// A copy as a block, with `body` in place of its own.
    pub fn to_block(&self, body: &[u8]) -> Block {
        let (id, name) = (self.id.as_deref(), Some(&*self.name));
        let mut copy = Self::new(Opening { id, name, ..Opening::of(self.kind) }, true);
        copy.body.push(body);
        (copy.caption, copy.signature) = (self.caption.clone(), self.signature.clone());
        (copy.citations, copy.extra) = (self.citations.clone(), self.extra.clone());
        copy.take_all()
    }

    #[inline]
    fn take_all(&mut self) -> Block {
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
        Block { content, id, signature: filled(signature.take_string()), extra }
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
