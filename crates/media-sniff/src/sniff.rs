use crate::source::{Source, Stop};
use crate::{Media, MediaType, formats};

/// What the start of a file shows: the answer, or that more bytes are needed.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Progress<T> {
    /// The answer, whatever follows.
    Done(T),
    /// It depends on bytes that have not been seen. If the file ends first, give all of it to
    /// [`sniff`] or [`classify`](crate::classify).
    NeedMore {
        /// The length, from the start of the file, at which to ask again. Each call starts over,
        /// so a caller that reads in a loop should at least double what it holds.
        at_least: usize,
    },
}

/// The type and size of a complete file, or `None` if it is in no format known here.
pub fn sniff(file: &[u8]) -> Option<Media> {
    sniff_whole(file)
}

/// As [`sniff`], for a caller that holds only the start of a file.
///
/// Thirty bytes settle most files. A GIF can need 782, and a JPEG everything up to its frame header.
pub fn sniff_prefix(prefix: &[u8]) -> Progress<Option<Media>> {
    let media_type = match formats::signatures(prefix).find(|m| !matches!(m, Err(Stop::Mismatch))) {
        Some(Ok(media_type)) => media_type,
        Some(Err(Stop::Short(at_least))) => return Progress::NeedMore { at_least },
        _ => return Progress::Done(None),
    };
    match measure(prefix, media_type) {
        Ok(media) => Progress::Done(Some(media)),
        Err(Stop::Mismatch) => Progress::Done(Some(damaged(media_type))),
        Err(Stop::Short(at_least)) => Progress::NeedMore { at_least },
    }
}

pub(crate) fn sniff_whole(file: impl Source) -> Option<Media> {
    let media_type = formats::signatures(file).find_map(Result::ok)?;
    Some(measure(file, media_type).unwrap_or(damaged(media_type)))
}

fn measure(file: impl Source, media_type: MediaType) -> Result<Media, Stop> {
    Ok(Media { media_type, dimensions: formats::size(file, media_type)?, damaged: false })
}

fn damaged(media_type: MediaType) -> Media {
    Media { media_type, dimensions: None, damaged: true }
}
