use std::fmt;

/// What a header says about its file.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Media {
    /// The format.
    pub media_type: MediaType,
    /// The stored size, before any EXIF rotation. It is not read for PDF, HEIC, HEIF and AVIF, and
    /// a damaged header has none.
    pub dimensions: Option<Dimensions>,
    /// The type is known, but the size is cut off, zero or not where it should be.
    pub damaged: bool,
}

/// A format that can be recognised. It prints as its MIME type.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum MediaType {
    /// `image/png`
    Png,
    /// `image/jpeg`
    Jpeg,
    /// `image/gif`
    Gif,
    /// `image/webp`
    Webp,
    /// `image/bmp`
    Bmp,
    /// `image/heic`
    Heic,
    /// `image/heif`
    Heif,
    /// `image/avif`
    Avif,
    /// `application/pdf`
    Pdf,
}

/// An image's size in pixels. It prints as `640x480`.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub struct Dimensions {
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
}

impl MediaType {
    /// The MIME type, in lower case.
    pub const fn mime(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::Gif => "image/gif",
            Self::Webp => "image/webp",
            Self::Bmp => "image/bmp",
            Self::Heic => "image/heic",
            Self::Heif => "image/heif",
            Self::Avif => "image/avif",
            Self::Pdf => "application/pdf",
        }
    }

    /// Whether the MIME type starts with `image/`.
    pub const fn is_image(self) -> bool {
        !matches!(self, Self::Pdf)
    }
}

impl Dimensions {
    /// A size of `width` by `height` pixels.
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }
}

impl fmt::Display for MediaType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.mime())
    }
}

impl fmt::Display for Dimensions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}
