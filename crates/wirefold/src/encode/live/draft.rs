//! A block of a live stream: what has come of it, and how much has gone out.

use json_shape::{Validator, tidy};
use stream_collapse::{Attachment, Block, Content, Field, Fields, Json, Kind};

use crate::apply::join_base64;
use crate::encode::{Template, call_type};
use crate::sink::as_str;

/// Arguments that nest deeper never count as complete.
const MAX_DEPTH: usize = 128;

#[derive(Debug)]
pub(super) struct Draft {
    pub kind: Kind,
    pub id: Option<String>,
    /// A call's name, a MIME type or the type of an `Other` block.
    pub name: String,
    /// Text, arguments, data or raw JSON, in UTF-8.
    pub body: Vec<u8>,
    /// A transcript or a query.
    caption: String,
    pub signature: String,
    pub citations: Vec<Json>,
    pub extra: Fields,
    pub has_ended: bool,
    pub stage: Stage,
    /// Where the latest block of the output starts in `body`. Prose that goes on after it was closed
    /// needs another.
    pub base: usize,
    /// How much of `body` has gone out.
    pub sent: usize,
    /// Follows a call's arguments.
    json: Option<Box<Validator>>,
    pieces: usize,
    /// How many bytes of the arguments are not white space, and the last of them.
    ink: (usize, u8),
    /// The arguments so far may yet be replaced.
    is_doubtful: bool,
}

#[derive(Debug)]
pub(super) enum Stage {
    Waiting,
    Open(Box<Opened>),
    Closed,
}

#[derive(Debug)]
pub(super) struct Opened {
    pub template: Option<Template>,
    pub number: usize,
    /// What its made-up ids came from.
    pub serial: usize,
    pub seed: u32,
    /// The block as it was announced.
    pub start: Block,
}

impl Draft {
    pub fn new(kind: Kind, id: Option<&str>, name: Option<&str>) -> Self {
        Self {
            kind,
            id: id.map(str::to_owned),
            name: name.unwrap_or_default().to_owned(),
            // Skips the first few doublings.
            body: Vec::with_capacity(if kind.is_prose() { 256 } else { 0 }),
            caption: String::new(),
            signature: String::new(),
            citations: Vec::new(),
            extra: Fields::new(),
            has_ended: false,
            stage: Stage::Waiting,
            base: 0,
            sent: 0,
            json: (kind == Kind::ToolCall).then(|| Box::new(Validator::new(MAX_DEPTH))),
            pieces: 0,
            ink: (0, 0),
            is_doubtful: false,
        }
    }

    /// Takes a token as sent and gives its frame, if this is open prose with nothing held back.
    #[inline(always)]
    pub fn pass(&mut self, text: &[u8]) -> Option<&Template> {
        let Stage::Open(opened) = &self.stage else { return None };
        let is_level = self.json.is_none() && self.sent == self.body.len() && !text.is_empty();
        let template = opened.template.as_ref().filter(|_| is_level)?;
        self.body.extend_from_slice(text);
        (self.sent, self.has_ended) = (self.body.len(), false);
        Some(template)
    }

    pub fn append(&mut self, field: Field, text: &str) {
        self.has_ended = false;
        match field {
            Field::Text | Field::Reasoning | Field::Refusal if self.json.is_none() => {
                self.body.extend_from_slice(text.as_bytes())
            }
            Field::Transcript | Field::Query => self.caption += text,
            Field::Data if self.kind == Kind::Audio => self.join_audio(text),
            Field::Raw => self.replace(field, text),
            Field::Name | Field::Id | Field::Citations | Field::Kind => {}
            _ => {
                // A server that resends its arguments starts each piece with all of the last one.
                self.is_doubtful |= self.pieces == 1 && text.as_bytes().starts_with(&self.body);
                self.is_doubtful |= self.ink == (2, b'}');
                self.pieces += 1;
                self.body.extend_from_slice(text.as_bytes());
                self.follow(text);
            }
        }
    }

    /// Whether the value would take back anything that has gone out.
    pub fn is_revised_by(&self, field: Field, text: &str) -> bool {
        let has_opened = !matches!(self.stage, Stage::Waiting);
        match field {
            Field::Name | Field::Kind => has_opened,
            Field::Id | Field::Citations | Field::Transcript | Field::Query => false,
            _ => {
                !text.as_bytes().starts_with(&self.body[..self.sent]) && !self.is_respaced_by(text)
            }
        }
    }

    /// The value must not [revise](Self::is_revised_by) anything.
    pub fn replace(&mut self, field: Field, text: &str) {
        match field {
            Field::Id => self.id = Some(text.to_owned()),
            Field::Name => text.clone_into(&mut self.name),
            Field::Citations => self.citations.clear(),
            Field::Kind if self.sent == 0 => *self = Self::new(Kind::Other, None, Some(text)),
            Field::Transcript | Field::Query => text.clone_into(&mut self.caption),
            _ if self.sent > 0 && !text.as_bytes().starts_with(&self.body[..self.sent]) => {}
            _ => {
                text.as_bytes().clone_into(&mut self.body);
                (self.is_doubtful, self.pieces) = (false, usize::from(!text.is_empty()));
                if let Some(json) = &mut self.json {
                    **json = Validator::new(MAX_DEPTH);
                }
                self.ink = (0, 0);
                self.follow(text);
            }
        }
    }

    pub fn end(&mut self) {
        self.has_ended = true;
        self.is_doubtful &= !self.has_json();
    }

    /// Holds back the arguments that came with the call's start, which its pieces would replace.
    pub fn doubt_start(&mut self) {
        self.is_doubtful |= !self.has_ended && !self.body.is_empty();
    }

    pub fn attach(&mut self, attachment: Attachment<'_>) {
        match attachment {
            Attachment::Signature(piece) => self.signature += piece,
            Attachment::Citation(json) => self.citations.push(Json::new(json)),
            Attachment::Extra { key, json } => self.extra.set(key, json),
            _ => {}
        }
    }

    /// The text that can go out now.
    #[inline]
    pub fn unsent(&self, is_over: bool) -> &[u8] {
        if self.is_doubtful && !is_over { &[] } else { &self.body[self.sent..] }
    }

    /// Whether there is anything to write.
    pub fn has_content(&self) -> bool {
        let is_named_reasoning =
            self.kind == Kind::Reasoning && self.id.is_some() && !self.extra.is_empty();
        let has_text = self.body.len() > self.base || !self.caption.is_empty();
        match self.kind {
            Kind::ToolCall => !self.name.is_empty(),
            _ => {
                has_text
                    || is_named_reasoning
                    || !self.signature.is_empty()
                    || !self.citations.is_empty()
            }
        }
    }

    /// Whether it holds content that no block of the output has.
    pub fn is_unwritten(&self) -> bool {
        self.has_content() && (self.kind.is_prose() || matches!(self.stage, Stage::Waiting))
    }

    /// Whether a call's arguments are blank or `{}`, which servers also send as a placeholder.
    pub fn has_no_arguments(&self) -> bool {
        self.ink.0 == 0 || self.ink == (2, b'}') && self.has_json()
    }

    /// Whether a function's arguments are an object or a list to which nothing can be added.
    pub fn has_all_arguments(&self) -> bool {
        let is_closed = matches!(self.ink.1, b'}' | b']');
        is_closed && !self.is_doubtful && !self.has_no_arguments() && self.has_json()
    }

    /// Whether a call can be run as it is.
    pub fn is_runnable(&self) -> bool {
        self.has_no_arguments() || self.has_json() || self.call_type().is_some()
    }

    pub fn call_type(&self) -> Option<&str> {
        call_type(&self.extra)
    }

    /// What is to be written in the latest block of the output.
    pub fn to_block(&self) -> Block {
        let (body, name) = (as_str(&self.body[self.base..]).to_owned(), self.name.clone());
        let filled = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
        let raw = || if body.is_empty() { Json::default() } else { Json::new(&body) };
        let mut block = Block::new(match self.kind {
            Kind::Text => Content::Text { text: body, citations: self.citations.clone() },
            Kind::Reasoning => Content::Reasoning { text: body },
            Kind::Refusal => Content::Refusal { text: body },
            Kind::RedactedReasoning => Content::RedactedReasoning { data: body },
            Kind::ToolCall => Content::ToolCall { name, arguments: body },
            Kind::WebSearch => Content::WebSearch { query: filled(&self.caption), raw: raw() },
            Kind::Audio => Content::Audio {
                mime_type: filled(&name),
                data: body,
                transcript: self.caption.clone(),
            },
            Kind::Media => Content::Media { mime_type: filled(&name), data: body },
            _ => Content::Other { kind: name, raw: raw() },
        });
        (block.id, block.signature) = (self.id.clone(), filled(&self.signature));
        block.extra = self.extra.clone();
        block
    }

    /// Notes that all there is has gone out.
    pub fn close(&mut self) {
        (self.stage, self.sent) = (Stage::Closed, self.body.len());
        if self.kind.is_prose() {
            (self.base, self.id) = (self.sent, None);
            self.signature.clear();
            self.citations.clear();
            self.extra = Fields::new();
        }
    }

    fn join_audio(&mut self, base64: &str) {
        // Only the last group of four can hold padding.
        let mut tail = as_str(&self.body[self.body.len().saturating_sub(4)..]).to_owned();
        self.body.truncate(self.body.len() - tail.len());
        join_base64(&mut tail, base64);
        self.body.extend_from_slice(tail.as_bytes());
    }

    fn follow(&mut self, arguments: &str) {
        let Some(json) = &mut self.json else { return };
        json.accept(arguments.as_bytes());
        let ink = arguments.bytes().filter(|byte| !byte.is_ascii_whitespace());
        self.ink = ink.fold(self.ink, |(count, _), byte| (count + 1, byte));
    }

    fn has_json(&self) -> bool {
        self.json.as_ref().is_some_and(|json| json.is_complete())
    }

    /// Whether `text` is the arguments that went out, but for the spaces between their tokens.
    fn is_respaced_by(&self, text: &str) -> bool {
        let compact = |json: &str| tidy(json).unwrap_or_else(|| json.to_owned());
        self.has_json()
            && self.sent == self.body.len()
            && compact(as_str(&self.body)) == compact(text)
    }
}
