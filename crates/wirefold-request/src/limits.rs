use media_sniff::MediaType::{self, Avif, Gif, Heic, Heif, Jpeg, Png, Webp};

crate::choice::choice! {
    /// A service whose published limits are known. It parses from and prints as its [name](Self::name).
    pub enum Provider {
        /// The Messages API.
        Anthropic = "anthropic",
        /// Chat Completions.
        OpenAi = "openai",
        /// The Gemini API.
        Gemini = "gemini",
        /// Amazon Bedrock's Converse API.
        Bedrock = "bedrock",
    }
    else UnknownProvider = "unknown provider: expected one of"
}

/// How many images and documents a request may hold, and of what types and sizes. A value equal to
/// its limit passes.
///
/// The defaults follow each provider's documentation and change with it. Models and gateways
/// differ, so each can be overridden:
///
/// ```
/// # use wirefold_request::{Limits, Provider};
/// let limits = Limits::new(Provider::Anthropic).with_max_images(600);
/// ```
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Limits {
    pub(crate) image_types: Vec<MediaType>,
    /// Types that are not in the provider's guide, but that it has been known to take.
    pub(crate) tolerated_image_types: &'static [MediaType],
    pub(crate) wrong_image_type: WrongImageType,
    pub(crate) max_images: usize,
    pub(crate) max_image_bytes: usize,
    pub(crate) max_side: u32,
    pub(crate) many_images: usize,
    pub(crate) max_side_if_many: u32,
    pub(crate) documents_count_as_many: bool,
    pub(crate) max_pdf_bytes: usize,
    /// Whether some models take a PDF over `max_pdf_bytes`.
    pub(crate) tolerates_large_pdf: bool,
    pub(crate) max_body_bytes: usize,
    pub(crate) max_values: usize,
}

/// What a provider makes of an image that is declared as another type of image.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum WrongImageType {
    Refused,
    ToleratedInDataUrl,
    Tolerated,
}

const MB: usize = 1 << 20;

impl Limits {
    /// The limits that `provider` publishes.
    pub fn new(provider: Provider) -> Self {
        let base = Self {
            image_types: vec![Jpeg, Png, Gif, Webp],
            tolerated_image_types: &[],
            wrong_image_type: WrongImageType::Refused,
            max_images: usize::MAX,
            max_image_bytes: usize::MAX,
            max_side: u32::MAX,
            many_images: usize::MAX,
            max_side_if_many: u32::MAX,
            documents_count_as_many: provider == Provider::Bedrock,
            max_pdf_bytes: usize::MAX,
            tolerates_large_pdf: false,
            max_body_bytes: usize::MAX,
            max_values: 2_000_000,
        };
        match provider {
            // The 128 MB is from "Request size limits" in platform.claude.com/docs/en/api/errors.
            // Older copies of that page say 32 MB.
            Provider::Anthropic => base
                .with_max_images(100)
                .with_max_image_bytes(10 * MB)
                .with_max_side(8000)
                .with_max_side_if_many(20, 2000)
                .with_max_body_bytes(128 * MB),
            // OpenAI has also published 500 images and a 50 MB body. That it takes a mislabelled
            // `data:` URL is only known from its users.
            Provider::OpenAi => Self {
                wrong_image_type: WrongImageType::ToleratedInDataUrl,
                ..base
                    .with_max_images(1500)
                    .with_max_pdf_bytes(50 * MB)
                    .with_max_body_bytes(512 * MB)
            },
            // Gemini also states 20 MB a request. Its API reference lists GIF and AVIF, and its
            // guide does not.
            Provider::Gemini => Self {
                tolerated_image_types: &[Gif, Avif],
                wrong_image_type: WrongImageType::Tolerated,
                ..base
                    .with_image_types([Jpeg, Png, Webp, Heic, Heif])
                    .with_max_images(3600)
                    .with_max_pdf_bytes(50 * MB)
                    .with_max_body_bytes(100 * MB)
            },
            Provider::Bedrock => Self {
                tolerates_large_pdf: true,
                ..base
                    .with_max_images(20)
                    .with_max_image_bytes(5 * MB)
                    .with_max_side(8000)
                    .with_max_side_if_many(20, 2000)
                    .with_max_pdf_bytes(9 * MB / 2)
                    .with_max_body_bytes(20 * MB)
            },
        }
    }

    /// Sets the formats that an image may have. Any other is a blocking finding.
    #[must_use]
    pub fn with_image_types(self, types: impl IntoIterator<Item = MediaType>) -> Self {
        let image_types = types.into_iter().filter(|t| t.is_image()).collect();
        Self { image_types, tolerated_image_types: &[], ..self }
    }

    /// Sets the most images in one request. One tool result may have half as many.
    #[must_use]
    pub fn with_max_images(self, max_images: usize) -> Self {
        Self { max_images, ..self }
    }

    /// Sets the most bytes in one image, counted as base64 text without any `data:` header.
    #[must_use]
    pub fn with_max_image_bytes(self, max_image_bytes: usize) -> Self {
        Self { max_image_bytes, ..self }
    }

    /// Sets the greatest width and height of an image, in pixels.
    #[must_use]
    pub fn with_max_side(self, max_side: u32) -> Self {
        Self { max_side, ..self }
    }

    /// Sets a lower limit on width and height, `max_side`, that applies to every image once a
    /// request has more than `many` of them. Bedrock counts documents towards `many` too.
    #[must_use]
    pub fn with_max_side_if_many(self, many: usize, max_side: u32) -> Self {
        Self { many_images: many, max_side_if_many: max_side, ..self }
    }

    /// Sets the most bytes in one PDF, counted after base64 is decoded. A larger one is a blocking
    /// finding.
    #[must_use]
    pub fn with_max_pdf_bytes(self, max_pdf_bytes: usize) -> Self {
        Self { max_pdf_bytes, tolerates_large_pdf: false, ..self }
    }

    /// Sets the most bytes in the request's body.
    #[must_use]
    pub fn with_max_body_bytes(self, max_body_bytes: usize) -> Self {
        Self { max_body_bytes, ..self }
    }

    /// Sets how many JSON values a request may have before it is an error to read it.
    ///
    /// The default, two million, is more than a context of a million tokens can hold, and keeps the
    /// memory for reading a request to 80 MB.
    #[must_use]
    pub fn with_max_values(self, max_values: usize) -> Self {
        Self { max_values, ..self }
    }

    /// Half, so that one tool result leaves room for the user's own images.
    pub(crate) fn tool_result_budget(&self) -> usize {
        (self.max_images / 2).max(1)
    }
}
