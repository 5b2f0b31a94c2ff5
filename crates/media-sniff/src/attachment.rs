use std::borrow::Cow;
use std::char::REPLACEMENT_CHARACTER;
use std::path::Path;

use crate::encoding::{decode, split_mark};
use crate::{Dimensions, Encoding, Media, MediaType, Progress, sniff, sniff_prefix};

/// How a file can go into a prompt.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Attachment<'a> {
    /// An image whose header is not damaged.
    #[non_exhaustive]
    Image {
        /// Its real format.
        media_type: MediaType,
        /// Its size, for the formats whose size is read.
        dimensions: Option<Dimensions>,
    },
    /// Readable text.
    #[non_exhaustive]
    Text {
        /// How it was decoded.
        encoding: Encoding,
        /// The text, without its byte-order mark and with its line endings as they were.
        text: Cow<'a, str>,
    },
    /// Anything else: included as text, it would be noise.
    #[non_exhaustive]
    Binary {
        /// Set only when the bytes are a PDF.
        media_type: Option<MediaType>,
        /// What to tell a person or a model to do instead.
        hint: &'static str,
    },
}

/// Tells whether a complete file is an image, text or binary. The first step that applies decides:
///
/// 1. A sniffed image is an image, or binary if its header is damaged. A sniffed PDF is binary.
/// 2. A `name` with the extension of a binary format, such as `.docx` or `.zip`, is binary.
/// 3. With no byte-order mark, a NUL in the first 8192 bytes is binary.
/// 4. The rest is decoded, and is text unless it holds U+0000 or is over 3% U+FFFD.
pub fn classify(name: impl AsRef<Path>, file: &[u8]) -> Attachment<'_> {
    let extension = extension(name.as_ref());
    without_decoding(&extension, file, sniff(file)).unwrap_or_else(|| match decode(file) {
        (_, text) if is_garbled(&text) => binary(&extension),
        (encoding, text) => Attachment::Text { encoding, text },
    })
}

/// As [`classify`], for a caller that holds only the start of a file.
///
/// Images and most binary files are settled early. Text never is, since its last byte could be NUL.
pub fn classify_prefix(name: impl AsRef<Path>, prefix: &[u8]) -> Progress<Attachment<'static>> {
    match sniff_prefix(prefix) {
        Progress::NeedMore { at_least } => Progress::NeedMore { at_least },
        Progress::Done(media) => without_decoding(&extension(name.as_ref()), prefix, media)
            .map_or(Progress::NeedMore { at_least: prefix.len() + 1 }, Progress::Done),
    }
}

const PDF_HINT: &str = "This PDF cannot be included as text. \
    Read it by pages, a few at a time (for example pages 1-5).";
const BINARY_HINT: &str = "This file is binary and cannot be included as text. \
    Open it with a tool that understands its format.";

#[rustfmt::skip]
const BINARY_EXTENSIONS: &[&str] = &[
    "pdf", "doc", "docx", "ppt", "pptx", "xls", "xlsx",
    "7z", "bz2", "dmg", "gz", "iso", "jar", "rar", "tar", "tgz", "war", "xz", "zip", "zst",
    "a", "bin", "class", "dll", "dylib", "exe", "o", "pyc", "pyo", "so", "wasm",
    "avi", "flac", "m4a", "mkv", "mov", "mp3", "mp4", "ogg", "wav", "webm",
    "otf", "ttf", "woff", "woff2",
    "db", "sqlite",
];

const NUL_TEST_LEN: usize = 8192;
const MAX_GARBLE_PERCENT: u64 = 3;

fn without_decoding(
    extension: &str,
    start: &[u8],
    media: Option<Media>,
) -> Option<Attachment<'static>> {
    match media {
        Some(Media { damaged: true, .. }) => Some(binary(extension)),
        Some(Media { media_type: MediaType::Pdf, .. }) => {
            Some(Attachment::Binary { media_type: Some(MediaType::Pdf), hint: PDF_HINT })
        }
        Some(Media { media_type, dimensions, .. }) => {
            Some(Attachment::Image { media_type, dimensions })
        }
        None if BINARY_EXTENSIONS.contains(&extension) || has_early_nul(start) => {
            Some(binary(extension))
        }
        None => None,
    }
}

fn extension(name: &Path) -> String {
    name.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn binary(extension: &str) -> Attachment<'static> {
    let hint = if extension == "pdf" { PDF_HINT } else { BINARY_HINT };
    Attachment::Binary { media_type: None, hint }
}

fn has_early_nul(start: &[u8]) -> bool {
    split_mark(start).is_none() && start[..start.len().min(NUL_TEST_LEN)].contains(&0)
}

fn is_garbled(text: &str) -> bool {
    let replaced = text.matches(REPLACEMENT_CHARACTER).count() as u64;
    text.contains('\0') || replaced * 100 > text.chars().count() as u64 * MAX_GARBLE_PERCENT
}
