use std::fmt;

use serde::Serialize;

/// Something in a request that the provider would reject, or that is unwise.
///
/// It prints as one line: `path: kind: message`.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What sort of trouble it is.
    pub kind: FindingKind,
    /// The JSON Pointer of the content block, or empty if the finding is about the entire request.
    pub path: String,
    /// The actual and allowed values, and what to do. It never quotes a file's data.
    pub message: String,
    blocking: bool,
    retryable: bool,
}

wirefold_kit::named! {
    /// The kinds of [`Finding`], in the order they are given for one block.
    #[derive(Ord, PartialOrd, Serialize)]
    #[serde(rename_all = "snake_case")]
    pub enum FindingKind as name {
        /// A block that holds other blocks, such as a tool result, is nested inside 32 more of them.
        /// Its content is not checked.
        NestingDepth = "nesting_depth",
        /// The file's data is empty or is not standard, padded base64, so nothing else is known about
        /// it.
        InvalidBase64 = "invalid_base64",
        /// The declared media type is missing, or is not what the file's bytes show.
        MediaTypeMismatch = "media_type_mismatch",
        /// The file's real type is not accepted in that place or is not recognised, or its header is
        /// damaged.
        MediaTypeUnsupported = "media_type_unsupported",
        /// An image, a PDF or the request itself has too many bytes.
        MediaSize = "media_size",
        /// An image has too many pixels on a side.
        MediaDimensions = "media_dimensions",
        /// There are too many images. It is reported for the first one over the [request's
        /// limit](crate::Limits::with_max_images), and for each one over the limit for a tool result,
        /// which is half of that.
        ImageCount = "image_count",
        /// A translation only: part of the conversation is held by another server.
        ServerState = "server_state",
        /// A translation only: the request says nothing.
        EmptyRequest = "empty_request",
        /// A translation only: the request has tools, and the target can be offered none of them.
        UnsupportedTool = "unsupported_tool",
    }
}

impl Finding {
    /// Whether the request must not be sent. Otherwise this is advice: the provider may well take
    /// the request as it is.
    pub fn is_blocking(&self) -> bool {
        self.blocking
    }

    /// Always false: the same request fails the same way, so neither send it again nor fall back
    /// to another route with the same limits.
    pub fn is_retryable(&self) -> bool {
        self.retryable
    }

    pub(crate) fn blocking(kind: FindingKind, message: String) -> Self {
        Self { kind, path: String::new(), message, blocking: true, retryable: false }
    }

    pub(crate) fn advice_if(self, is_advice: bool) -> Self {
        Self { blocking: !is_advice, ..self }
    }

    pub(crate) fn at(self, path: String) -> Self {
        Self { path, ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = if self.path.is_empty() { "(request)" } else { &self.path };
        write!(f, "{path}: {}: {}", self.kind, self.message)
    }
}
