//! Checks a complete message's CRC and headers.

use smallvec::SmallVec;

use crate::prelude::{CRC_LEN, PRELUDE_LEN};
use crate::{ErrorKind, header};

/// Longer header sections are not remembered, so that an idle parser stays small.
const MAX_REMEMBERED: usize = 1024;

/// Remembers the last valid header section, because most messages repeat it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Verifier {
    known_headers: SmallVec<[u8; 128]>,
}

impl Verifier {
    /// `raw` is a complete message whose prelude is valid.
    #[inline]
    pub(crate) fn verify(&mut self, raw: &[u8], headers_len: usize) -> Result<(), ErrorKind> {
        let (covered, crc) = raw.split_last_chunk::<CRC_LEN>().ok_or(ErrorKind::InvalidLength)?;
        if crc32fast::hash(covered) != u32::from_be_bytes(*crc) {
            return Err(ErrorKind::MessageChecksum);
        }
        let headers = &covered[PRELUDE_LEN..][..headers_len];
        if headers == &self.known_headers[..] { Ok(()) } else { self.learn(headers) }
    }

    fn learn(&mut self, headers: &[u8]) -> Result<(), ErrorKind> {
        header::validate(headers)?;
        if headers.len() <= MAX_REMEMBERED {
            self.known_headers.clear();
            self.known_headers.extend_from_slice(headers);
        }
        Ok(())
    }
}
