//! The documents that each shape takes besides PDF. None of them can be told by its bytes.

use crate::block::Shape;

const CONVERSE_FORMATS: [&str; 8] = ["csv", "doc", "docx", "html", "md", "txt", "xls", "xlsx"];

/// Responses takes over a hundred types of text, code and Office file and keeps adding to them, so
/// this lists how the others start.
const REFUSED_BY_RESPONSES: [&str; 12] = [
    "application/gzip",
    "application/octet-stream",
    "application/pdf",
    "application/x-7z",
    "application/x-pdf",
    "application/x-tar",
    "application/x-zip",
    "application/zip",
    "audio/",
    "font/",
    "image/",
    "video/",
];

/// Whether `shape` takes a document that is declared as this, and is no PDF.
pub(crate) fn is_other_format(shape: Shape, declared: &str) -> bool {
    match shape {
        Shape::Converse => CONVERSE_FORMATS.contains(&declared),
        Shape::Responses => {
            declared.contains('/')
                && !REFUSED_BY_RESPONSES.iter().any(|start| declared.starts_with(start))
        }
        Shape::Anthropic | Shape::Chat | Shape::Gemini => false,
    }
}

/// What `shape` takes besides PDF, for a message.
pub(crate) fn other_formats(shape: Shape) -> &'static [&'static str] {
    match shape {
        Shape::Converse => &CONVERSE_FORMATS,
        Shape::Responses => &["a declared text, code or Office type"],
        Shape::Anthropic | Shape::Chat | Shape::Gemini => &[],
    }
}
