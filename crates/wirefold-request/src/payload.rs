//! A payload that is in the request itself: where it lies and what it really is.

use std::borrow::Cow;

use media_sniff::{DataUrl, MediaType};

use crate::base64::{self, Flaw, Form, Size};
use crate::lookup::{Lookup, Value};
use crate::text::Text;

#[derive(Clone, Copy)]
pub(crate) struct Inline<'a> {
    pub(crate) data: Option<Value<'a>>,
    /// The object that has, or should have, the label.
    pub(crate) holder: Value<'a>,
    pub(crate) label: Label,
}

/// How a type is declared.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Label {
    /// As a MIME type under this key.
    Mime(&'static str),
    /// As Converse's `format`: `png` for `image/png`.
    Format,
    /// In a header in front of the data.
    DataUrl,
}

/// A payload in valid base64.
pub(crate) struct Payload<'a> {
    pub(crate) declared: Option<Cow<'a, str>>,
    pub(crate) size: Size,
    pub(crate) sniffed: Option<media_sniff::Media>,
}

const SCHEME: &str = "data:";
/// Enough base64 to tell any type, and the size of all but a JPEG with much metadata.
const SNIFF_LEN: usize = 2048;

impl<'a> Inline<'a> {
    pub(crate) fn new(holder: Value<'a>, data_key: &str, label: Label) -> Self {
        Self { data: holder.given(data_key), holder, label }
    }

    /// The payload in a field meant for a URL, unless that is remote. An empty field and base64 that
    /// lacks its header are not remote.
    pub(crate) fn in_url(holder: Value<'a>, key: &str) -> Option<Self> {
        let inline = Self::new(holder, key, Label::DataUrl);
        let head = inline.text().head(SNIFF_LEN);
        let head = head.trim_ascii_start();
        let is_inline =
            head.is_empty() || has_header(head) || media_sniff::sniff_base64(head).is_some();
        is_inline.then_some(inline)
    }

    pub(crate) fn text(self) -> Text<'a> {
        self.data.and_then(Value::string).unwrap_or_default()
    }

    pub(crate) fn inspect(self, form: Form) -> Result<Payload<'a>, Flaw> {
        let text = self.text();
        let is_url = has_header(&text.head(SCHEME.len()));
        let (declared, payload) = match self.label.key() {
            Some(_) if is_url => return Err(Flaw::StrayHeader),
            Some(key) => (self.holder.get_str(key), text),
            None if is_url => {
                let (header, payload) = text.split_after_comma().ok_or(Flaw::NotBase64Url)?;
                let header = header.decode();
                let url = DataUrl::parse(&header).filter(|url| url.is_base64);
                let declared = url.ok_or(Flaw::NotBase64Url)?.declared_type.to_ascii_lowercase();
                (Some(declared.into()), payload)
            }
            None => (None, text),
        };
        let size = base64::measure(payload, form)?;
        Ok(Payload { declared, size, sniffed: sniff(payload, size) })
    }
}

impl Label {
    pub(crate) fn key(self) -> Option<&'static str> {
        match self {
            Self::Mime(key) => Some(key),
            Self::Format => Some("format"),
            Self::DataUrl => None,
        }
    }

    /// How this kind of label spells `media_type`.
    pub(crate) fn spell(self, media_type: MediaType) -> &'static str {
        match media_type.mime().split_once('/') {
            Some((_, subtype)) if self == Self::Format => subtype,
            _ => media_type.mime(),
        }
    }
}

impl Payload<'_> {
    /// The real type, if it is known and `label` says otherwise.
    pub(crate) fn mismatch(&self, label: Label) -> Option<MediaType> {
        let real = self.sniffed?.media_type;
        (self.declared.as_deref() != Some(label.spell(real))).then_some(real)
    }
}

fn has_header(text: &str) -> bool {
    text.get(..SCHEME.len()).is_some_and(|scheme| scheme.eq_ignore_ascii_case(SCHEME))
}

/// A payload with escapes such as `\/` cannot be read at random, so as little as will do is unescaped.
fn sniff(payload: Text<'_>, size: Size) -> Option<media_sniff::Media> {
    let mut len = SNIFF_LEN;
    loop {
        let head = payload.head(len);
        let media = media_sniff::sniff_base64(&head)?;
        if !media.damaged || media.media_type != MediaType::Jpeg || head.len() == size.text {
            return Some(media);
        }
        len = len.saturating_mul(4);
    }
}
