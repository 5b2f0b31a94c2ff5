//! Spots a provider's error, which looks much the same in every dialect.

use json_shape::Value;

use super::vocabulary::is_error;
use super::{Dialect, Payload};

/// The error that a payload reports, if any.
#[inline]
pub(crate) fn reported_error(payload: Payload<'_>) -> Option<Value<'_>> {
    let json = payload.json;
    let error = json.get("error");
    if is_error(error.take()) {
        return Some(error);
    }
    // MiniMax reports failure only here.
    let base = json.get("base_resp");
    if is_error(base.get("status_code")) && !base.get("status_code").is("0") {
        return Some(base);
    }
    let is_error_event = payload.label == b"error"
        || json.get("type").is("error")
        || json.get("event_type").is("error")
        || json.get("object").is("error")
        || json.get("error_message").has_text();
    (is_error_event || payload.is_bare && is_error_body(payload)).then_some(json)
}

/// Bedrock, Cohere and FastAPI servers refuse a request with little more than a message.
fn is_error_body(payload: Payload<'_>) -> bool {
    let json = payload.json;
    let complains =
        json.get("message").or(json.get("Message")).has_text() || is_error(json.get("detail"));
    complains && Dialect::of(payload).is_none()
}
