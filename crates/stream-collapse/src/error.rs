use std::fmt;

use crate::Json;

/// A failure that the provider reported.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProviderError {
    /// The provider's error message.
    pub message: String,
    /// The provider's own type, status or code for the error, such as `overloaded_error`.
    pub kind: Option<String>,
    /// What went wrong, in terms that mean the same for every provider. A decoder always sets it,
    /// but a result that was stored or made by hand may lack it.
    pub class: Option<ErrorClass>,
    /// The response's HTTP status if that was 400 or above, or a status that the error itself
    /// names.
    pub status: Option<u16>,
    /// How many milliseconds the provider asks clients to wait before they try again.
    pub retry_after_ms: Option<u64>,
    /// The error as it was sent.
    pub raw: Json,
}

impl ProviderError {
    /// Whether the same request may succeed later.
    pub fn is_retryable(&self) -> bool {
        self.class.is_some_and(ErrorClass::is_retryable)
    }
}

impl fmt::Display for ProviderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Some(kind) => write!(f, "{kind}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for ProviderError {}

wirefold_kit::named! {
    /// What went wrong, in terms that are the same for every provider. It prints as its name in JSON,
    /// such as `rate_limit`.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
    pub enum ErrorClass {
        /// Too many requests or tokens for now.
        RateLimit = "rate_limit",
        /// The provider has no capacity for now.
        Overloaded = "overloaded",
        /// The provider gave up waiting.
        Timeout = "timeout",
        /// An error inside the provider's service, or a generation that failed.
        Server = "server",
        /// The account is out of money, or has used a daily allowance.
        Quota = "quota",
        /// The conversation does not fit in the model's context window.
        ContextLength = "context_length",
        /// The request has too many bytes.
        TooLarge = "too_large",
        /// A content filter refused the request or its answer.
        Filtered = "filtered",
        /// The credentials are missing, wrong or not allowed to do this.
        Auth = "auth",
        /// There is no such model or route.
        NotFound = "not_found",
        /// Something else is wrong with the request.
        InvalidRequest = "invalid_request",
        /// The error fits none of the other classes, or says too little to tell.
        #[cfg_attr(feature = "serde", serde(other))]
        Other = "other",
    }
}

impl ErrorClass {
    /// Whether the same request may succeed later.
    pub fn is_retryable(self) -> bool {
        matches!(self, Self::RateLimit | Self::Overloaded | Self::Timeout | Self::Server)
    }
}
