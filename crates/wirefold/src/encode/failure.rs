//! Writes a provider's error as a dialect shapes its own.

use stream_collapse::{ErrorClass, ProviderError};

use super::fit::Fitter;
use super::{Form, Need, Object, Text, ToJson, is_json, string};

/// Longer than any real kind, and short enough for an EventStream header.
const MAX_KIND: usize = 1024;

pub(crate) struct ErrorLayout {
    /// What goes under the `error` key.
    pub build: fn(Wording<'_>) -> Text,
    /// The dialect's kind and HTTP status for a class.
    pub by_class: fn(ErrorClass) -> (&'static str, u16),
    /// What its clients look for in the message when the conversation is too long.
    pub overflow: &'static str,
    pub kind: Need,
    /// Whether the kind is in a header, which a native body lacks.
    pub has_kind_in_header: bool,
    /// Whether a native body can hold content beside its error.
    pub keeps_content: bool,
    /// Whether it comes in the event that ends a stream.
    pub is_an_ending: bool,
}

impl ErrorLayout {
    /// An error that is only its message.
    pub const MESSAGE: Self = Self {
        build: |error| Text::or_null(error.message),
        by_class: |class| ("", Wording::usual_status(class)),
        overflow: "context length exceeded",
        kind: Need::NoPlace,
        has_kind_in_header: false,
        keeps_content: false,
        is_an_ending: false,
    };
}

/// What an error is to say.
#[derive(Clone, Copy)]
pub(crate) struct Wording<'a> {
    pub message: &'a str,
    pub kind: Option<&'a str>,
    pub status: u16,
    /// Set if the error is being translated, and so needs every member that the dialect has.
    pub class: Option<ErrorClass>,
}

impl Wording<'_> {
    /// The status that most providers give a class.
    pub fn usual_status(class: ErrorClass) -> u16 {
        match class {
            ErrorClass::InvalidRequest | ErrorClass::ContextLength | ErrorClass::Filtered => 400,
            ErrorClass::Auth => 401,
            ErrorClass::NotFound => 404,
            ErrorClass::TooLarge => 413,
            ErrorClass::RateLimit | ErrorClass::Quota => 429,
            ErrorClass::Overloaded => 503,
            ErrorClass::Timeout => 504,
            _ => 500,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub status: u16,
    pub message: String,
    pub kind: Option<String>,
    /// What goes under the `error` key.
    pub value: Text,
}

pub(super) fn fit(error: &ProviderError, fitter: &mut Fitter) -> Failure {
    let layout = &fitter.layout.error;
    let (mut message, mut kind) = (Some(error.message.clone()), error.kind.clone());
    if kind.take_if(|kind| kind.len() > MAX_KIND).is_some() {
        fitter.reports.lost("error.kind", "it is too long");
    }
    let is_header_lost = layout.has_kind_in_header && fitter.form == Form::Native;
    let class = error.class.unwrap_or(ErrorClass::Other);
    let (own_kind, own_status) = (layout.by_class)(class);
    let status = error.status.filter(|_| fitter.is_own).unwrap_or(own_status);
    if fitter.is_own && says(error) {
        if is_header_lost && kind.is_some() {
            fitter.reports.no_place("error.kind", "it in a body");
        }
        return Failure {
            status,
            message: error.message.clone(),
            kind,
            value: Text(error.raw.to_string()),
        };
    }

    fitter.supply("error.message", &mut message, Need::Required("unknown error"), "");
    let need = if is_header_lost { Need::NoPlace } else { layout.kind };
    let mut message = message.unwrap_or_default();
    if fitter.is_own || need == Need::NoPlace {
        fitter.supply("error.kind", &mut kind, need, "");
    } else {
        match kind.replace(own_kind.to_owned()) {
            None => fitter.reports.invented("error.kind", own_kind),
            Some(old) if old == own_kind => {}
            Some(_) => {
                fitter.reports.changed("error.kind", format_args!("written as {own_kind:?}"))
            }
        }
    }
    let repeats = |json: &str| {
        json == "null"
            || [Some(&message), error.kind.as_ref()]
                .map(|it| it.to_json())
                .contains(&Some(json.to_owned()))
    };
    let raw = error.raw.as_str();
    if !Object::parse(raw).map_or(repeats(raw), |raw| raw.members().all(|(_, json)| repeats(json)))
    {
        fitter.reports.lost("error.raw", "only the message and kind are translated");
    }
    if !fitter.is_own && class == ErrorClass::ContextLength && !message.starts_with(layout.overflow)
    {
        fitter.reports.changed("error.message", format_args!("starts with {:?}", layout.overflow));
        message = format!("{}: {message}", layout.overflow);
    }
    let class = Some(class).filter(|_| !fitter.is_own);
    let value = (layout.build)(Wording { message: &message, kind: kind.as_deref(), status, class });
    Failure { status, message, kind, value }
}

/// Whether the error as it was sent is there, and has not been left behind by an edit.
fn says(error: &ProviderError) -> bool {
    let raw = error.raw.as_str();
    let has_message = string(&error.raw, "message").map_or_else(
        || Some(raw) == error.message.to_json().as_deref() || raw.contains(&error.message),
        |message| message == error.message,
    );
    has_message && !error.message.is_empty() && raw != "null" && is_json(raw)
}
