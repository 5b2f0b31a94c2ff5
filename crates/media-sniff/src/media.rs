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

wirefold_kit::named! {
    /// A format that can be recognised. It prints as its MIME type.
    pub enum MediaType as mime {
        Png = "image/png",
        Jpeg = "image/jpeg",
        Gif = "image/gif",
        Webp = "image/webp",
        Bmp = "image/bmp",
        Heic = "image/heic",
        Heif = "image/heif",
        Avif = "image/avif",
        Pdf = "application/pdf",
    }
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

impl fmt::Display for Dimensions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}
