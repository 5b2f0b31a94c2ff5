//! Finds a JPEG's frame header.

use crate::source::{Source, Stop};

const START_OF_SCAN: u8 = 0xDA;
const END_OF_IMAGE: u8 = 0xD9;

/// Width and height. Segments are stepped over and never searched, because EXIF can hold a
/// thumbnail with a frame header of its own.
pub(crate) fn size(file: impl Source) -> Result<(u32, u32), Stop> {
    let be_u16 = |at| Ok(u16::from_be_bytes([file.require(at)?, file.require(at + 1)?]));
    let mut at = 2;
    loop {
        if file.require(at)? != 0xFF {
            return Err(Stop::Mismatch);
        }
        at += match file.require(at + 1)? {
            // A fill byte.
            0xFF => 1,
            // Markers that stand alone.
            0x01 | 0xD0..=0xD7 => 2,
            START_OF_SCAN | END_OF_IMAGE => return Err(Stop::Mismatch),
            marker => match be_u16(at + 2)? {
                0 | 1 => return Err(Stop::Mismatch),
                _ if is_frame_header(marker) => {
                    return Ok((be_u16(at + 7)?.into(), be_u16(at + 5)?.into()));
                }
                len => 2 + usize::from(len),
            },
        };
    }
}

fn is_frame_header(marker: u8) -> bool {
    matches!(marker, 0xC0..=0xCF) && !matches!(marker, 0xC4 | 0xC8 | 0xCC)
}
