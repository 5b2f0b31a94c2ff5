//! [`Collapsed`] to and from the JSON that `docs/result.md` describes.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use stream_collapse::{
    Choice, Fields, Integrity, Outcome, ProviderError, Response, Truncation, TruncationKind, Usage,
};

use crate::{Collapsed, Dialect};

#[derive(Serialize, Deserialize)]
struct Record<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    dialect: Option<Dialect>,
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<Cow<'a, str>>,
    #[serde(default)]
    choices: Cow<'a, [Choice]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Cow<'a, Usage>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Cow<'a, ProviderError>>,
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    extra: Cow<'a, Fields>,
    #[serde(default)]
    integrity: Cow<'a, Integrity>,
}

impl Serialize for Collapsed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let record = Record {
            dialect: self.dialect,
            outcome: self.outcome(),
            id: self.id.as_deref().map(Cow::Borrowed),
            model: self.model.as_deref().map(Cow::Borrowed),
            choices: Cow::Borrowed(&self.choices),
            usage: self.usage.as_ref().map(Cow::Borrowed),
            error: self.error.as_ref().map(Cow::Borrowed),
            extra: Cow::Borrowed(&self.extra),
            integrity: Cow::Borrowed(&self.integrity),
        };
        record.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Collapsed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let record = Record::deserialize(deserializer)?;
        let mut response = Response::default();
        response.id = record.id.map(Cow::into_owned);
        response.model = record.model.map(Cow::into_owned);
        response.choices = record.choices.into_owned();
        response.usage = record.usage.map(Cow::into_owned);
        response.error = record.error.map(Cow::into_owned);
        response.extra = record.extra.into_owned();
        response.integrity = record.integrity.into_owned();

        // A result that someone wrote may give the outcome without its details.
        let mut fall_short = |kind| {
            let unexplained = || Truncation::new(kind, "no reason was given", 0);
            response.integrity.truncation.get_or_insert_with(unexplained);
        };
        match record.outcome {
            Outcome::Error => _ = response.error.get_or_insert_default(),
            Outcome::Truncated => fall_short(TruncationKind::NoEnding),
            Outcome::Unrecognised => fall_short(TruncationKind::Unrecognised),
            _ => {}
        }
        Ok(Self::new(record.dialect, response))
    }
}

impl Serialize for Dialect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Dialect {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
