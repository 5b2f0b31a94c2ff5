//! The content codings of bodies that have all arrived.

use bytes::Bytes;
use hyper::HeaderMap;
use hyper::header::CONTENT_ENCODING;
use wirefold::internal::Decompressor;

pub struct TooLarge;

/// Decompresses a request's body and takes the coding out of its headers. A body in a coding that
/// is unknown, or that it does not follow, stays as it is.
pub fn decode(headers: &mut HeaderMap, body: Bytes, limit: usize) -> Result<Bytes, TooLarge> {
    let Some(decompressor) = Decompressor::take_over(&mut headers.clone()) else { return Ok(body) };
    let (plain, true) = decompress(decompressor, body.clone(), limit)? else { return Ok(body) };
    headers.remove(CONTENT_ENCODING);
    Ok(plain.into())
}

/// Gives what could be decompressed, and whether that is all.
pub fn decompress(
    mut decompressor: Decompressor,
    body: Bytes,
    limit: usize,
) -> Result<(Vec<u8>, bool), TooLarge> {
    decompressor.push(body);
    let mut plain = Vec::new();
    loop {
        match decompressor.next_piece() {
            Ok(Some(piece)) if plain.len() + piece.len() > limit => return Err(TooLarge),
            Ok(Some(piece)) => plain.extend_from_slice(&piece),
            end => return Ok((plain, end.is_ok() && decompressor.is_complete())),
        }
    }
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
