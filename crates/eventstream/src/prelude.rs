//! The twelve bytes that start a message: its length, its headers' length, and their CRC.

use crate::ErrorKind;

pub(crate) const PRELUDE_LEN: usize = 12;
pub(crate) const CRC_LEN: usize = 4;

/// Whether `bytes` could start a message: the CRC is right and the two lengths agree.
///
/// Other data passes by chance less than once in four billion, so this can detect the format.
pub fn is_prelude(bytes: &[u8; 12]) -> bool {
    Prelude::parse(bytes).is_ok()
}

/// Lengths that have been checked against their CRC and each other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prelude {
    pub(crate) total_len: usize,
    pub(crate) headers_len: usize,
}

impl Prelude {
    #[inline]
    pub(crate) fn parse(bytes: &[u8; PRELUDE_LEN]) -> Result<Self, ErrorKind> {
        let word = |index: usize| u32::from_be_bytes(bytes.as_chunks().0[index]);
        let (total_len, headers_len, crc) = (word(0), word(1), word(2));
        if crc32fast::hash(&bytes[..8]) != crc {
            return Err(ErrorKind::PreludeChecksum);
        }
        if u64::from(total_len) < u64::from(headers_len) + (PRELUDE_LEN + CRC_LEN) as u64 {
            return Err(ErrorKind::InvalidLength);
        }
        Ok(Self { total_len: total_len as usize, headers_len: headers_len as usize })
    }
}
