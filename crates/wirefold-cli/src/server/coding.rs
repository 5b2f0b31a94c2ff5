//! Content codings.

use std::io::{self, Read, Write};

use bytes::Bytes;
use flate2::{read, write};
use hyper::HeaderMap;
use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use ruzstd::decoding::StreamingDecoder;

pub struct TooLarge;

/// Decompresses a request's body and takes the coding out of its headers. A body in a coding that
/// is unknown, or that it does not follow, stays as it is.
pub fn decode(headers: &mut HeaderMap, body: Bytes, limit: usize) -> Result<Bytes, TooLarge> {
    let mut decoded = Vec::new();
    let mut append = |decoder: &mut dyn Read| {
        let room = (limit + 1).saturating_sub(decoded.len());
        decoder.take(room as u64).read_to_end(&mut decoded).map(drop)
    };
    let mut input = &body[..];
    let outcome = match coding(headers).as_deref() {
        Some("gzip" | "x-gzip") => append(&mut read::MultiGzDecoder::new(input)),
        Some("deflate") => append(&mut read::ZlibDecoder::new(input)),
        Some("zstd") => loop {
            let frame = StreamingDecoder::new(&mut input).map_err(io::Error::other);
            match frame.and_then(|mut frame| append(&mut frame)) {
                Ok(()) if !input.is_empty() => {}
                outcome => break outcome,
            }
        },
        _ => return Ok(body),
    };
    if decoded.len() > limit {
        return Err(TooLarge);
    }
    if outcome.is_err() {
        return Ok(body);
    }
    headers.remove(CONTENT_ENCODING);
    Ok(decoded.into())
}

/// Decompresses a response as it arrives.
pub struct Gunzip {
    decoder: write::MultiGzDecoder<Vec<u8>>,
    started: bool,
}

impl Gunzip {
    /// How much to decompress at a time, as it can grow a thousandfold.
    pub const STEP: usize = 1024;

    /// If the headers say gzip, changes them to describe the decompressed body.
    pub fn take_over(headers: &mut HeaderMap) -> Option<Self> {
        if !matches!(coding(headers).as_deref(), Some("gzip" | "x-gzip")) {
            return None;
        }
        headers.remove(CONTENT_ENCODING);
        headers.remove(CONTENT_LENGTH);
        Some(Self { decoder: write::MultiGzDecoder::new(Vec::new()), started: false })
    }

    pub fn push(&mut self, chunk: &[u8]) -> io::Result<Bytes> {
        self.started = true;
        self.decoder.write_all(chunk)?;
        self.decoder.flush()?;
        Ok(std::mem::take(self.decoder.get_mut()).into())
    }

    /// Whether the compressed data was all there, with the right checksum.
    pub fn is_whole(&mut self) -> bool {
        !self.started || self.decoder.try_finish().is_ok()
    }
}

fn coding(headers: &HeaderMap) -> Option<String> {
    Some(headers.get(CONTENT_ENCODING)?.to_str().ok()?.trim().to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    use super::*;

    #[test]
    fn the_limit_is_on_the_decompressed_size_of_all_frames() {
        let body = compress_to_vec(&[b'a'; 500][..], CompressionLevel::Fastest).repeat(2);
        let decode = |limit| {
            let mut headers = HeaderMap::from_iter([(CONTENT_ENCODING, "zstd".parse().unwrap())]);
            decode(&mut headers, body.clone().into(), limit).ok().map(|body| body.len())
        };
        assert_eq!((decode(1000), decode(999), decode(10)), (Some(1000), None, None));
    }
}
