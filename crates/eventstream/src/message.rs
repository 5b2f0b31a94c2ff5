use std::fmt;
use std::ops::Range;

use crate::header;
use crate::prelude::{CRC_LEN, PRELUDE_LEN};
use crate::{Header, Value};

/// A message whose CRCs and headers are valid. It borrows the chunk or the parser.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    pub(crate) raw: &'a [u8],
    pub(crate) headers_len: usize,
    pub(crate) offset: u64,
}

impl<'a> Message<'a> {
    /// The headers, in the order they were sent.
    #[inline]
    pub fn headers(&self) -> impl Iterator<Item = Header<'a>> + use<'a> {
        header::Reader::new(self.header_bytes())
    }

    /// The value of the first header with exactly this name.
    #[inline]
    pub fn header(&self, name: &str) -> Option<Value<'a>> {
        header::find(self.header_bytes(), name)
    }

    /// The header section as it was sent, a subslice of [`raw`](Self::raw).
    #[inline]
    pub fn header_bytes(&self) -> &'a [u8] {
        &self.raw[PRELUDE_LEN..PRELUDE_LEN + self.headers_len]
    }

    /// The payload, a subslice of [`raw`](Self::raw).
    #[inline]
    pub fn payload(&self) -> &'a [u8] {
        &self.raw[PRELUDE_LEN + self.headers_len..self.raw.len() - CRC_LEN]
    }

    /// All of the message's bytes, from its length field through its last CRC.
    #[inline]
    pub fn raw(&self) -> &'a [u8] {
        self.raw
    }

    /// Where [`raw`](Self::raw) lies in the stream.
    #[inline]
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset + self.raw.len() as u64
    }
}

impl fmt::Debug for Message<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Message")
            .field("headers", &self.headers().collect::<Vec<_>>())
            .field("payload", &format_args!("b\"{}\"", self.payload().escape_ascii()))
            .field("range", &self.range())
            .finish()
    }
}
