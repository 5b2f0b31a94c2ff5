//! The twelve bytes that start a message: its length, its headers' length, and their CRC.

use crate::ErrorKind;

pub(crate) const PRELUDE_LEN: usize = 12;
pub(crate) const CRC_LEN: usize = 4;

/// Whether `bytes` could start a message: the CRC is right and the two lengths agree.
///
/// Random data passes by chance less than once in four billion, so this can detect the format.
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
        if crc_of_lengths(bytes) != crc {
            return Err(ErrorKind::PreludeChecksum);
        }
        if u64::from(total_len) < u64::from(headers_len) + (PRELUDE_LEN + CRC_LEN) as u64 {
            return Err(ErrorKind::InvalidLength);
        }
        Ok(Self { total_len: total_len as usize, headers_len: headers_len as usize })
    }
}

/// The CRC-32 of a prelude's first eight bytes. Setting crc32fast up would cost more than this.
#[inline]
fn crc_of_lengths(prelude: &[u8; PRELUDE_LEN]) -> u32 {
    let effects = EFFECTS.iter().zip(prelude).map(|(table, &byte)| table[usize::from(byte)]);
    effects.fold(CRC_OF_ZEROS, |crc, effect| crc ^ effect)
}

const CRC_OF_ZEROS: u32 = !shift(!0, 64);

/// A CRC is linear: each value at each position changes it in a way of its own.
static EFFECTS: [[u32; 256]; 8] = {
    let mut effects = [[0; 256]; 8];
    let mut index = 0;
    while index < 8 * 256 {
        let (position, byte) = (index / 256, index % 256);
        effects[position][byte] = shift(byte as u32, 64 - 8 * position);
        index += 1;
    }
    effects
};

/// Feeds zero bits to a CRC-32 register.
const fn shift(mut crc: u32, mut bits: usize) -> u32 {
    const POLYNOMIAL: u32 = 0xEDB8_8320;
    while bits > 0 {
        crc = (crc >> 1) ^ ((crc & 1) * POLYNOMIAL);
        bits -= 1;
    }
    crc
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_entry_agrees_with_crc32fast() {
        for position in 0..8 {
            for byte in 0..=255 {
                let mut prelude = *b"twelve bytes";
                prelude[position] = byte;
                assert_eq!(crc_of_lengths(&prelude), crc32fast::hash(&prelude[..8]));
            }
        }
    }
}
