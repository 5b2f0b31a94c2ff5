//! Tells a compressed body from a plain one, and reads it if it can.

use smallvec::SmallVec;
use stream_collapse::{Truncation, TruncationKind};

#[cfg(feature = "decompress")]
use super::decompressor::Decompressor;

/// No stream of any dialect starts with one of these.
const SIGNATURES: [(&[u8], &str); 6] = [
    (b"\x1f\x8b", "gzip"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\x78\x01", "deflate"),
    (b"\x78\x5e", "deflate"),
    (b"\x78\x9c", "deflate"),
    (b"\x78\xda", "deflate"),
];

/// Takes plain bytes, and tells whether it wants more.
pub(super) trait Plain: FnMut(&[u8]) -> bool {}
impl<F: FnMut(&[u8]) -> bool> Plain for F {}

/// Passes on the plain bytes of a body.
#[derive(Default)]
pub(super) struct Inflater {
    /// The codings, such as `gzip`, if there are any.
    pub coding: Option<String>,
    /// The first bytes, while they may be a signature.
    head: SmallVec<[u8; 4]>,
    is_decided: bool,
    #[cfg(feature = "decompress")]
    decompressor: Option<Decompressor>,
    /// How many decompressed bytes have been passed on, and how many `MAX_RATIO` allows so far.
    #[cfg(feature = "decompress")]
    lens: (u64, u64),
    failure: Option<Truncation>,
}

impl std::fmt::Debug for Inflater {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Inflater").field("coding", &self.coding).finish_non_exhaustive()
    }
}

impl Inflater {
    /// Without a `coding` from the headers, the first bytes decide.
    pub fn new(coding: Option<String>) -> Self {
        let mut inflater = Self::default();
        if coding.is_some() {
            inflater.decide(coding);
        }
        inflater
    }

    /// Whether the rest of the body cannot be read.
    #[cfg(feature = "encode")]
    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    #[inline]
    pub fn push(&mut self, mut chunk: &[u8], plain: &mut impl Plain) {
        while !self.is_decided {
            let Some((&byte, rest)) = chunk.split_first() else { return };
            self.head.push(byte);
            chunk = rest;
            match SIGNATURES.iter().find(|(signature, _)| signature.starts_with(&self.head)) {
                Some((signature, _)) if signature.len() > self.head.len() => {}
                found => {
                    self.decide(found.map(|&(_, name)| name.to_owned()));
                    let head = std::mem::take(&mut self.head);
                    self.pass(&head, plain);
                }
            }
        }
        self.pass(chunk, plain);
    }

    /// Ends the body. Gives the plain bytes that were held back, and why not all of it could be read.
    pub fn finish(&mut self) -> (SmallVec<[u8; 4]>, Option<Truncation>) {
        #[cfg(feature = "decompress")]
        if self.decompressor.as_mut().is_some_and(|it| !it.is_complete()) {
            self.fail(TruncationKind::Cut, "the compressed body is cut off");
        }
        (std::mem::take(&mut self.head), self.failure.take())
    }

    fn decide(&mut self, coding: Option<String>) {
        (self.coding, self.is_decided) = (coding, true);
        let Some(coding) = &self.coding else { return };
        #[cfg(feature = "decompress")]
        if let Some(decompressor) = Decompressor::for_codings(coding) {
            self.decompressor = Some(decompressor);
            return;
        }
        let reason = format!("the body is compressed ({coding})");
        self.failure = Some(Truncation::new(TruncationKind::Corrupt, reason, 0));
    }

    #[inline]
    fn pass(&mut self, chunk: &[u8], plain: &mut impl Plain) {
        if self.coding.is_none() {
            plain(chunk);
        } else {
            #[cfg(feature = "decompress")]
            self.decompress(chunk, plain);
        }
    }
}

/// Events with no content, such as comments, count towards none of the collapser's limits. So a
/// decompression bomb made of them has to be stopped here.
#[cfg(feature = "decompress")]
const MAX_RATIO: u64 = 1024;
#[cfg(feature = "decompress")]
const FREE_BYTES: u64 = 64 << 20;

#[cfg(feature = "decompress")]
impl Inflater {
    #[inline(never)]
    fn decompress(&mut self, chunk: &[u8], plain: &mut impl Plain) {
        let Some(decompressor) = &mut self.decompressor else { return };
        decompressor.push(bytes::Bytes::copy_from_slice(chunk));
        self.lens.1 += chunk.len() as u64 * MAX_RATIO;
        loop {
            let piece = match decompressor.next_piece() {
                Ok(Some(piece)) => piece,
                Ok(None) => return,
                Err(_) => {
                    return self.fail(TruncationKind::Corrupt, "the compressed body is damaged");
                }
            };
            if self.lens.0 > FREE_BYTES + self.lens.1 {
                return self
                    .fail(TruncationKind::Limit, "the compressed body grows over 1024 times");
            }
            self.lens.0 += piece.len() as u64;
            if !plain(&piece) {
                self.decompressor = None;
                return;
            }
        }
    }

    fn fail(&mut self, kind: TruncationKind, reason: &str) {
        (self.decompressor, self.failure) =
            (None, Some(Truncation::new(kind, reason, self.lens.0)));
    }
}
