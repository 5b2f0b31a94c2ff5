//! Writes a provider's error as a dialect shapes its own.

use stream_collapse::ProviderError;

use super::fit::Fitter;
use super::{Form, Need, Object, Text, ToJson, is_json, string};

/// Longer than any real kind, and short enough for an EventStream header.
const MAX_KIND: usize = 1024;

pub(crate) struct ErrorLayout {
    /// The error's value, from its message and kind.
    pub build: fn(&str, Option<&str>) -> Text,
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
        build: |message, _| Text::or_null(message),
        kind: Need::NoPlace,
        has_kind_in_header: false,
        keeps_content: false,
        is_an_ending: false,
    };
}

#[derive(Debug)]
pub(crate) struct Failure {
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
    if fitter.is_kin && says(error) {
        if is_header_lost && kind.is_some() {
            fitter.reports.no_place("error.kind", "it in a body");
        }
        return Failure {
            message: error.message.clone(),
            kind,
            value: Text(error.raw.to_string()),
        };
    }

    fitter.supply("error.message", &mut message, Need::Required("unknown error"), "");
    let need = if is_header_lost { Need::NoPlace } else { layout.kind };
    fitter.supply("error.kind", &mut kind, need, "");
    let message = message.unwrap_or_default();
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
    Failure { value: (layout.build)(&message, kind.as_deref()), message, kind }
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
