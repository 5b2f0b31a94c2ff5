//! The JSON form of the types that cannot derive it.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::message::is_marked_unfinished;
use crate::{Block, Content, ErrorClass, Fields, Json, Kind, ProviderError};

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(InOrder)
    }
}

struct InOrder;

impl<'de> de::Visitor<'de> for InOrder {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Fields, A::Error> {
        let mut fields = Fields::new();
        while let Some((key, value)) = map.next_entry::<String, Json>()? {
            fields.set(&key, value.as_sent());
        }
        Ok(fields)
    }
}

type Text<'a> = Option<Cow<'a, str>>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct BlockRecord<'a> {
    r#type: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Text<'a>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    citations: Cow<'a, [Json]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    query: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mime_type: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transcript: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    raw: Option<Cow<'a, Json>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Text<'a>,
    #[serde(skip_serializing_if = "Fields::is_empty")]
    extra: Cow<'a, Fields>,
}

impl Serialize for Block {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut record = BlockRecord {
            r#type: Some(self.kind()),
            id: optional(&self.id),
            signature: optional(&self.signature),
            extra: Cow::Borrowed(&self.extra),
            ..BlockRecord::default()
        };
        match &self.content {
            Content::Text { text, citations } => {
                (record.text, record.citations) = (Some(text.into()), citations.into());
            }
            Content::Reasoning { text } | Content::Refusal { text } => {
                record.text = Some(text.into())
            }
            Content::RedactedReasoning { data } => record.data = Some(data.into()),
            Content::ToolCall { name, arguments } => {
                // Blank arguments were either cut off or not kept.
                let is_known = !arguments.is_empty() || is_marked_unfinished(&self.extra);
                record.name = Some(name.into());
                record.arguments = is_known.then(|| arguments.into());
            }
            Content::WebSearch { query, raw } => {
                (record.query, record.raw) = (optional(query), Some(Cow::Borrowed(raw)));
            }
            Content::Audio { mime_type, data, transcript } => {
                (record.mime_type, record.data) = (optional(mime_type), filled(data));
                record.transcript = filled(transcript);
            }
            Content::Media { mime_type, data } => {
                (record.mime_type, record.data) = (optional(mime_type), filled(data));
            }
            Content::Other { kind, raw } => {
                (record.kind, record.raw) = (Some(kind.into()), Some(Cow::Borrowed(raw)));
            }
        }
        record.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Block {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let record = BlockRecord::deserialize(deserializer)?;
        let owned = |text: Text<'_>| text.map(Cow::into_owned);
        let or_empty = |text| owned(text).unwrap_or_default();
        let required = |text, name| owned(text).ok_or_else(|| de::Error::missing_field(name));
        let (text, data) = (or_empty(record.text), or_empty(record.data));
        let (mime_type, raw) =
            (owned(record.mime_type), record.raw.unwrap_or_default().into_owned());
        let content = match record.r#type.ok_or_else(|| de::Error::missing_field("type"))? {
            Kind::Text => Content::Text { text, citations: record.citations.into_owned() },
            Kind::Reasoning => Content::Reasoning { text },
            Kind::RedactedReasoning => Content::RedactedReasoning { data },
            Kind::Refusal => Content::Refusal { text },
            Kind::ToolCall => Content::ToolCall {
                name: required(record.name, "name")?,
                arguments: or_empty(record.arguments),
            },
            Kind::WebSearch => Content::WebSearch { query: owned(record.query), raw },
            Kind::Audio => {
                Content::Audio { mime_type, data, transcript: or_empty(record.transcript) }
            }
            Kind::Media => Content::Media { mime_type, data },
            Kind::Other => Content::Other { kind: required(record.kind, "kind")?, raw },
        };
        let (id, signature) = (owned(record.id), owned(record.signature));
        Ok(Self { content, id, signature, extra: record.extra.into_owned() })
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct ErrorRecord<'a> {
    message: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    class: Option<ErrorClass>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retryable: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_after_ms: Option<u64>,
    raw: Cow<'a, Json>,
}

impl Serialize for ProviderError {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { class, status, retry_after_ms, .. } = *self;
        let (message, kind, raw) =
            (self.message.as_str().into(), optional(&self.kind), Cow::Borrowed(&self.raw));
        let retryable = class.map(ErrorClass::is_retryable);
        ErrorRecord { message, kind, class, retryable, status, retry_after_ms, raw }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ProviderError {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ErrorRecord { message, kind, class, status, retry_after_ms, raw, .. } =
            ErrorRecord::deserialize(deserializer)?;
        let (message, kind, raw) =
            (message.into_owned(), kind.map(Cow::into_owned), raw.into_owned());
        Ok(Self { message, kind, class, status, retry_after_ms, raw })
    }
}

fn optional(text: &Option<String>) -> Text<'_> {
    text.as_deref().map(Cow::Borrowed)
}

fn filled(text: &str) -> Text<'_> {
    (!text.is_empty()).then_some(Cow::Borrowed(text))
}
