//! Writes a provider's error as a dialect shapes its own.

use stream_collapse::{ErrorClass, ProviderError};

use super::adapter::Adapter;
use crate::encode::adapted::Failure;
use crate::encode::json::{Object, Text, ToJson, is_json, string};
use crate::encode::layout::{Form, Need, Wording};

/// Longer than any real kind, and short enough for an EventStream header.
const MAX_KIND: usize = 1024;

pub(super) fn adapt(error: &ProviderError, adapter: &mut Adapter) -> Failure {
    let layout = &adapter.layout.error;
    let (mut message, mut kind) = (Some(error.message.clone()), error.kind.clone());
    if kind.take_if(|kind| kind.len() > MAX_KIND).is_some() {
        adapter.reports.lost("error.kind", "it is too long");
    }
    let is_header_lost = layout.has_kind_in_header && adapter.form == Form::Native;
    let class = error.class.unwrap_or(ErrorClass::Other);
    let (own_kind, own_status) = (layout.by_class)(class);
    let own_kind =
        (layout.in_stream)(class).filter(|_| adapter.form == Form::Stream).unwrap_or(own_kind);
    // A finished result keeps whatever was sent. A client needs at least an object.
    let sent = Object::parse(error.raw.as_str()).filter(|raw| raw.get("message").is_some());
    let is_kept = says(error) && (adapter.is_own || adapter.is_same() && sent.is_some());
    let status = error.status.filter(|_| adapter.is_own || is_kept).unwrap_or(own_status);
    let headers = |kind: Option<&str>| {
        let waits = error.retry_after_ms.into_iter().flat_map(|ms| {
            [("retry-after", ms.div_ceil(1000).to_string()), ("retry-after-ms", ms.to_string())]
        });
        let kind =
            kind.filter(|it| layout.has_kind_in_header && it.bytes().all(|b| b.is_ascii_graphic()));
        let kind = kind.map(|kind| ("x-amzn-errortype", kind.to_owned()));
        waits.chain(kind).chain([("x-should-retry", class.is_retryable().to_string())]).collect()
    };
    if is_kept {
        if is_header_lost && kind.is_some() {
            adapter.reports.no_place("error.kind", "it in a body");
        }
        let mut value = Text(error.raw.to_string());
        if let Some(sent) = sent.filter(|_| !adapter.is_own) {
            let kind = Some(&**kind.get_or_insert_with(|| own_kind.to_owned()));
            let required =
                (layout.build)(Wording { message: &error.message, kind, status, class: None });
            value = Object::parse(&required.0)
                .map_or(required, |it| Text::or_null(sent.followed_by(it)));
        }
        let headers = headers(kind.as_deref());
        return Failure { status, message: error.message.clone(), kind, value, headers };
    }

    adapter.supply("error.message", &mut message, Need::Required("unknown error"), "");
    let need = if is_header_lost { Need::NoPlace } else { layout.kind };
    let mut message = message.unwrap_or_default();
    if adapter.is_own || need == Need::NoPlace {
        adapter.supply("error.kind", &mut kind, need, "");
    } else {
        match kind.replace(own_kind.to_owned()) {
            None => adapter.reports.invented("error.kind", own_kind),
            Some(old) if old == own_kind => {}
            Some(_) => {
                adapter.reports.changed("error.kind", format_args!("written as {own_kind:?}"))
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
        adapter.reports.lost("error.raw", "only the message and kind are translated");
    }
    if !adapter.is_own
        && class == ErrorClass::ContextLength
        && !message.starts_with(layout.overflow)
    {
        adapter.reports.changed("error.message", format_args!("starts with {:?}", layout.overflow));
        message = format!("{}: {message}", layout.overflow);
    }
    let class = Some(class).filter(|_| !adapter.is_own);
    let value = (layout.build)(Wording { message: &message, kind: kind.as_deref(), status, class });
    Failure { status, message, headers: headers(kind.as_deref().or(Some(own_kind))), kind, value }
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
