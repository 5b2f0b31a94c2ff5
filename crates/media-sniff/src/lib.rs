//! What a file really is: an image and its size, text and its encoding, or binary.
//!
//! ```
//! use media_sniff::{Attachment, Dimensions, MediaType, Progress};
//!
//! let gif = b"GIF89a\x03\x00\x02\x00\x00\x00\x00,";
//!
//! // Thirteen bytes could still be prose that starts with "GIF89a".
//! assert_eq!(media_sniff::sniff_prefix(&gif[..13]), Progress::NeedMore { at_least: 14 });
//!
//! let media = media_sniff::sniff(gif).unwrap();
//! assert_eq!(media.media_type, MediaType::Gif);
//! assert_eq!(media.dimensions, Some(Dimensions::new(3, 2)));
//! assert_eq!(media_sniff::sniff_base64("R0lGODlhAwACAAAAACw="), Some(media));
//!
//! // A name proves nothing.
//! let Attachment::Text { text, .. } = media_sniff::classify("shot.png", b"link expired") else {
//!     unreachable!()
//! };
//! assert_eq!(text, "link expired");
//! ```
//!
//! # Departures from WHATWG MIME Sniffing
//!
//! - GIF and BMP must match beyond their signatures, so that "BMW" and "GIF89a is" stay text.
//! - HEIC, HEIF and AVIF are recognised by their major brand. Icons, audio and video are not.
//! - Byte-order marks for UTF-32 are known, and text is judged by how well it decodes.
//!
//! # Errors and limits
//!
//! Nothing here fails: bytes that are not recognised give `None`, and a known type whose size
//! cannot be read is [damaged](Media::damaged). There is no limit because sniffing allocates nothing
//! and is at worst linear. [`classify`] borrows valid UTF-8, and otherwise makes text of at most
//! three times the file's size.

mod attachment;
mod base64;
mod data_url;
mod encoding;
mod formats;
mod jpeg;
mod media;
mod sniff;
mod source;

pub use attachment::{Attachment, classify, classify_prefix};
pub use base64::{decoded_len, sniff_base64};
pub use data_url::DataUrl;
pub use encoding::Encoding;
pub use media::{Dimensions, Media, MediaType};
pub use sniff::{Progress, sniff, sniff_prefix};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
