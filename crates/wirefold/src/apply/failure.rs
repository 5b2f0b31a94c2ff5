//! Reads a provider's error, whichever of the usual shapes it has.

use json_shape::{Document, Value};
use stream_collapse::{Json, ProviderError};

use json_shape::quoted;

/// `label` is what the frame calls the error, if anything. `payload` need not be JSON.
pub(super) fn read(payload: &[u8], label: Option<&str>, max_depth: usize) -> ProviderError {
    let mut error = ProviderError::default();
    if let Ok(document) = Document::parse(payload, max_depth) {
        let root = document.root();
        // Gateways wrap the upstream's error in their own.
        let inner = root.get("error").or(root);
        let message = first(inner, &["message", "Message", "detail", "error_description"]);
        error.message = message.unwrap_or_else(|| text(inner));
        error.kind = first(inner, &["type", "status", "code", "__type"]);
        error.raw = Json::new(root.raw().json());
    } else {
        error.message = String::from_utf8_lossy(payload).into_owned();
        error.raw = Json::new(&quoted(&error.message));
    }
    error.kind = label.map(str::to_owned).or(error.kind);
    error
}

fn first(error: Value<'_>, names: &[&str]) -> Option<String> {
    let usable = |(name, value): &(&str, Value<'_>)| {
        // An event's own type says nothing of the cause.
        value.is_number() || value.has_text() && (*name != "type" || !value.is("error"))
    };
    names.iter().map(|&name| (name, error.get(name))).find(usable).map(|(_, value)| text(value))
}

fn text(value: Value<'_>) -> String {
    super::as_text(value.raw()).into_owned()
}
