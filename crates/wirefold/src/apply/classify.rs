//! Gives an error a class that means the same for every provider.

use stream_collapse::ErrorClass::{self, *};

use super::words::class_of;

/// Parts of messages, in lower case.
const WORDING: &[(ErrorClass, &[&str])] = &[
    (
        ContextLength,
        &[
            "context length",
            "context window",
            "context size",
            "context limit",
            "prompt is too long",
            "prompt too long",
            "input is too long",
            "too many tokens:",
            "too many input tokens",
            "input tokens exceed",
            "exceeds the maximum number of tokens",
            "maximum prompt length",
            "reduce the length of the messages",
            "exceeded model token limit",
            "longer than the maximum model length",
            "length of all messages is too long",
        ],
    ),
    (
        Quota,
        &[
            "credit balance",
            "insufficient credits",
            "insufficient balance",
            "included credits",
            "more credits",
            "credits are depleted",
            "spend limit",
            "spending cap",
            "usage limit",
            "spending limit",
            "per day",
            "per-day",
            "daily limit",
            "daily quota",
        ],
    ),
    (
        Filtered,
        &[
            "content policy",
            "content management policy",
            "content filter",
            "usage policy",
            "safety system",
            "flagged",
            "inappropriate content",
        ],
    ),
    (RateLimit, &["rate limit", "rate-limit", "too many requests"]),
    (
        TooLarge,
        &[
            "request too large",
            "payload too large",
            "entity too large",
            "payload size exceeds",
            "request exceeds the maximum",
        ],
    ),
    (
        Auth,
        &[
            "api key not valid",
            "invalid api key",
            "incorrect api key",
            "api key expired",
            "invalid credentials",
            "unauthorized",
        ],
    ),
    (
        NotFound,
        &[
            "model not exist",
            "model does not exist",
            "invalid model",
            "unknown model",
            "model identifier is invalid",
            "' not found",
            "model not found",
            "not a valid model",
        ],
    ),
    (Overloaded, &["overloaded", "at capacity", "server is busy", "server busy"]),
    (Timeout, &["timed out", "timeout"]),
    (
        Server,
        &["internal server error", "internal error", "an error was encountered while running"],
    ),
];

/// `codes` are the error's types and codes, and `raw` is all of it.
pub(super) fn classify(
    status: Option<u16>,
    codes: &[String],
    message: &str,
    raw: &str,
) -> ErrorClass {
    let (by_code, message) = (class_of(codes), message.to_lowercase());
    let says = |class| WORDING.iter().any(|it| it.0 == class && has_any(&message, it.1));
    let by_wording = WORDING.iter().find(|it| has_any(&message, it.1)).map(|it| it.0);
    let either = |class| by_code == Some(class) || by_wording == Some(class);
    // Google gives a limit for the day the same status and words as one for the minute.
    let is_quota = either(Quota) || raw.contains("PerDay");
    let is_about_request = |class: &ErrorClass| !class.is_retryable() || *class == RateLimit;
    match (status, by_code) {
        (Some(401), _) => Auth,
        (Some(402), _) => Quota,
        (Some(403 | 429), _) | (None, Some(RateLimit)) if is_quota => Quota,
        (Some(403), _) if either(Filtered) => Filtered,
        (Some(403), _) => Auth,
        (Some(404), _) => NotFound,
        (Some(413), _) => TooLarge,
        // No wait helps a request that is over the limit all by itself.
        (Some(429), _) | (None, Some(RateLimit)) if says(TooLarge) => TooLarge,
        (Some(429), _) if either(ContextLength) => ContextLength,
        (Some(429), _) => RateLimit,
        // Trying again cannot shorten a prompt, whatever status a server gives that.
        (_, None | Some(InvalidRequest | Server)) if by_wording == Some(ContextLength) => {
            ContextLength
        }
        (Some(408 | 504 | 522 | 524), None | Some(InvalidRequest | Server)) => Timeout,
        (Some(503 | 529), None | Some(InvalidRequest | Server)) => Overloaded,
        (Some(500..), None | Some(InvalidRequest | Server)) => Server,
        // Bedrock's status for a model that failed.
        (Some(424), Some(Server)) => Server,
        (Some(_), None | Some(Server)) | (_, Some(InvalidRequest)) => {
            by_wording.filter(is_about_request).unwrap_or(InvalidRequest)
        }
        (_, Some(class)) => class,
        (None, None) => by_wording.unwrap_or(Other),
    }
}

fn has_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}
