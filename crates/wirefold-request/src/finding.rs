use std::fmt;

/// Something in a request that the provider would reject, or that is unwise.
///
/// It prints as one line: `path: kind: message`.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// What sort of trouble it is.
    pub kind: FindingKind,
    /// The JSON Pointer of the content block, or empty for the request as a whole.
    pub path: String,
    /// The actual and allowed values, and what to do. It never holds a payload.
    pub message: String,
    blocking: bool,
}

/// The kinds of [`Finding`], in the order they are given for one block.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
#[non_exhaustive]
pub enum FindingKind {
    /// A container lies inside 32 others. What it holds is not checked.
    NestingDepth,
    /// The payload is empty or not canonical base64, so nothing else is known about it.
    InvalidBase64,
    /// The declared type is missing or is not the real one.
    MediaTypeMismatch,
    /// The real type is not accepted there, is not recognised, or has a damaged header.
    MediaTypeUnsupported,
    /// An image, a PDF or the whole request has too many bytes.
    MediaSize,
    /// An image has too many pixels on a side.
    MediaDimensions,
    /// The first image past the request's limit, or any image past its tool result's budget.
    ImageCount,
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
