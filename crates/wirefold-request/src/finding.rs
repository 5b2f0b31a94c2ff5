use std::fmt;

/// Something in a request that the provider would reject, or that is unwise.
///
/// It prints as one line: `path: kind: message`.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// What sort of trouble it is.
    pub kind: FindingKind,
    /// The JSON Pointer of the content block, or empty if the finding is about the entire request.
    pub path: String,
    /// The actual and allowed values, and what to do. It never quotes a file's data.
    pub message: String,
    blocking: bool,
}

/// The kinds of [`Finding`], in the order they are given for one block.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
#[non_exhaustive]
pub enum FindingKind {
    /// A block that holds other blocks, such as a tool result, is nested inside 32 more of them.
    /// Its content is not checked.
    NestingDepth,
    /// The file's data is empty or is not standard, padded base64, so nothing else is known about
    /// it.
    InvalidBase64,
    /// The declared media type is missing, or is not what the file's bytes show.
    MediaTypeMismatch,
    /// The file's real type is not accepted in that place or is not recognised, or its header is
    /// damaged.
    MediaTypeUnsupported,
    /// An image, a PDF or the request itself has too many bytes.
    MediaSize,
    /// An image has too many pixels on a side.
    MediaDimensions,
    /// There are too many images. It is reported for the first one over the [request's
    /// limit](crate::Limits::with_max_images), and for each one over the limit for a tool result,
    /// which is half of that.
    ImageCount,
    /// A translation only: part of the conversation is held by another server.
    ServerState,
    /// A translation only: the request says nothing.
    EmptyRequest,
    /// A translation only: the request has tools, and the target can be offered none of them.
    UnsupportedTool,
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
        false
    }

    pub(crate) fn blocking(kind: FindingKind, message: String) -> Self {
        Self { kind, path: String::new(), message, blocking: true }
    }

    pub(crate) fn advice_if(self, is_advice: bool) -> Self {
        Self { blocking: !is_advice, ..self }
    }

    pub(crate) fn at(self, path: String) -> Self {
        Self { path, ..self }
    }
}

impl FindingKind {
    /// The name in snake case, such as `media_size`. The kind prints as this.
    pub const fn name(self) -> &'static str {
        match self {
            Self::NestingDepth => "nesting_depth",
            Self::InvalidBase64 => "invalid_base64",
            Self::MediaTypeMismatch => "media_type_mismatch",
            Self::MediaTypeUnsupported => "media_type_unsupported",
            Self::MediaSize => "media_size",
            Self::MediaDimensions => "media_dimensions",
            Self::ImageCount => "image_count",
            Self::ServerState => "server_state",
            Self::EmptyRequest => "empty_request",
            Self::UnsupportedTool => "unsupported_tool",
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = if self.path.is_empty() { "(request)" } else { &self.path };
        write!(f, "{path}: {}: {}", self.kind, self.message)
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
