//! The content codings of requests.

use std::io::{self, Read};

use bytes::Bytes;
use flate2::read;
use hyper::HeaderMap;
use hyper::header::CONTENT_ENCODING;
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
