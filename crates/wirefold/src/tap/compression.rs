//! Tells a compressed body from one that can be read.

use http::HeaderValue;

/// No stream of any dialect starts with one of these.
const SIGNATURES: [(&[u8], &str); 6] = [
    (b"\x1f\x8b", "gzip"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\x78\x01", "deflate"),
    (b"\x78\x5e", "deflate"),
    (b"\x78\x9c", "deflate"),
    (b"\x78\xda", "deflate"),
];

/// The length of the longest signature.
pub(super) const HEAD: usize = 4;

pub(super) fn by_signature(head: &[u8]) -> Option<&'static str> {
    SIGNATURES.iter().find(|(signature, _)| head.starts_with(signature)).map(|&(_, name)| name)
}

/// The codings that `Content-Encoding` headers name, if any changes the bytes.
pub(super) fn named<'a>(headers: impl IntoIterator<Item = &'a HeaderValue>) -> Option<String> {
    let codings: Vec<_> = headers
        .into_iter()
        .flat_map(|header| header.as_bytes().split(|&byte| byte == b','))
        .map(|coding| String::from_utf8_lossy(coding.trim_ascii()).to_ascii_lowercase())
        .filter(|coding| !coding.is_empty() && coding != "identity")
        .collect();
    (!codings.is_empty()).then(|| codings.join(", "))
}
