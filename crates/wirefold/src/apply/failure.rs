//! Reads a provider's error, whichever of the usual shapes it has.

use json_shape::{Document, Value, quoted};
use stream_collapse::{ErrorClass, Json, ProviderError};

use super::classify::classify;
use super::words::failure_of;

const MESSAGES: [&str; 6] =
    ["message", "Message", "error_message", "detail", "error_description", "status_msg"];
const KINDS: [&str; 5] = ["type", "status", "code", "__type", "error_type"];

/// What is known of the HTTP response that a stream is the body of.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Head {
    /// The status, if it is a failure's.
    pub failure: Option<u16>,
    pub retry_after_ms: Option<u64>,
    /// What Bedrock's header calls the error.
    pub code: Option<&'static str>,
}

/// `label` is what the frame calls the error, if anything. `payload` need not be JSON.
pub(super) fn read(
    payload: &[u8],
    label: Option<&str>,
    head: Head,
    max_depth: usize,
) -> ProviderError {
    let (mut error, mut codes) = (
        ProviderError::default(),
        Vec::from_iter(label.into_iter().chain(head.code).map(str::to_owned)),
    );
    if let Ok(document) = Document::parse_lean(payload, max_depth, usize::MAX) {
        // Gemini's array form has its error in a list, and gateways wrap the upstream's in their own.
        let root =
            document.root().items().next().filter(|it| it.is_object()).unwrap_or(document.root());
        let inner = root.get("error").or(root);
        error.message = all(inner, &MESSAGES).next().unwrap_or_else(|| text(inner));
        error.kind = all(inner, &KINDS).next();
        error.retry_after_ms = inner.get("details").items().find_map(retry_delay);
        error.raw = Json::new(document.root().raw().json());
        codes.extend(
            all(inner, &KINDS)
                .chain(all(inner, &["reason", "status_code"]))
                .chain(all(root, &KINDS)),
        );
        codes.extend(all(inner, &["status_code"]).map(|code| format!("base_resp:{code}")));
    } else {
        error.message = String::from_utf8_lossy(payload).into_owned();
        error.raw = Json::new(&quoted(&error.message));
    }
    let named_status = codes.iter().filter_map(|code| code.split(' ').next()?.parse().ok());
    error.kind = label.map(str::to_owned).or(error.kind).or(head.code.map(str::to_owned));
    error.status =
        head.failure.or(named_status.into_iter().find(|status| (400..600).contains(status)));
    error.retry_after_ms = head.retry_after_ms.or(error.retry_after_ms);
    error.class = Some(classify(error.status, &codes, &error.message, error.raw.as_sent()));
    error
}

/// A generation that failed, with nothing but a finish `reason` to say so.
pub(super) fn of_reason(reason: &str, head: Head) -> ProviderError {
    let mut error = read(quoted(reason).as_bytes(), None, head, 0);
    if head.failure.is_none() {
        error.class = failure_of(reason).or(Some(ErrorClass::Server));
    }
    error
}

/// A response with a failure's status, whose `body` did not say so in any way that is known.
pub(super) fn of_status(status: u16, body: &[u8], head: Head, max_depth: usize) -> ProviderError {
    const MAX_CHARS: usize = 500;
    let mut error = read(body.trim_ascii(), None, head, max_depth);
    let title =
        error.message.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
    let words = title.map_or(&error.message[..], |(title, _)| title).split_whitespace();
    error.message = words.collect::<Vec<_>>().join(" ").chars().take(MAX_CHARS).collect();
    if error.message.is_empty() {
        error.message = "the request failed".into();
    }
    error.kind.get_or_insert_with(|| format!("HTTP {status}"));
    error
}

fn all<'a>(error: Value<'a>, names: &'a [&str]) -> impl Iterator<Item = String> {
    let usable = |(name, value): &(&str, Value<'_>)| {
        // An event's own type says nothing of the cause.
        value.is_number() || value.has_text() && (*name != "type" || !value.is("error"))
    };
    names
        .iter()
        .map(move |&name| (name, error.get(name)))
        .filter(usable)
        .map(|(_, value)| text(value))
}

/// Google says how long to wait in the error itself, as in `"34s"`.
fn retry_delay(detail: Value<'_>) -> Option<u64> {
    let seconds: f64 = detail.get("retryDelay").tag().strip_suffix('s')?.parse().ok()?;
    Some((seconds * 1000.0).ceil() as u64)
}

fn text(value: Value<'_>) -> String {
    super::as_text(value.raw()).into_owned()
}
