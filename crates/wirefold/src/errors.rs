//! Spots a provider's error, which looks much the same in every dialect.

use json_shape::Value;

use crate::dialects::ops::is_error;
use crate::dialects::{Dialect, Payload};

/// The error that a payload reports, if any.
#[inline]
pub(crate) fn reported_error(payload: Payload<'_>) -> Option<Value<'_>> {
    let json = payload.json;
    if is_error(json.get("error")) {
        return Some(json.get("error"));
    }
    let kinds = [json.get("type"), json.get("event_type"), json.get("object")];
    let is_error_event = payload.label == "error" || kinds.into_iter().any(|kind| kind.is("error"));
    (is_error_event || payload.is_bare && is_error_body(payload)).then_some(json)
}

/// Bedrock, Cohere and FastAPI servers refuse a request with little more than a message.
fn is_error_body(payload: Payload<'_>) -> bool {
    let json = payload.json;
    let complains =
        json.get("message").or(json.get("Message")).has_text() || is_error(json.get("detail"));
    complains && Dialect::of(payload).is_none()
}
