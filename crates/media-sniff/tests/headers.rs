//! Types and sizes from headers built byte by byte.

use media_sniff::{DataUrl, MediaType, Progress, sniff, sniff_base64, sniff_prefix};

/// Describes a file, once its base64 and each of its prefixes are seen to agree.
fn describe(parts: &[&[u8]]) -> String {
    let file = parts.concat();
    let media = sniff(&file);
    assert_eq!(sniff_base64(&base64_simd::STANDARD.encode_to_string(&file)), media);
    for len in 0..file.len().min(1000) {
        if let Progress::Done(early) = sniff_prefix(&file[..len]) {
            assert_eq!(early, media, "the first {len} bytes");
        }
    }
    match media {
        None => "unknown".into(),
        Some(media) if media.damaged => format!("damaged {}", media.media_type),
        Some(media) => media.dimensions.map_or(media.media_type.to_string(), |d| d.to_string()),
    }
}

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\r";
const JPEG: &[u8] = b"\xff\xd8";
const FRAME: &[u8] = b"\xff\xc0\0\x11\x08\0\x02\x01\x03";

#[test]
fn png() {
    assert_eq!(describe(&[PNG, b"IHDR\0\x01\0\0\0\0\0\x02"]), "65536x2");
    for rest in [&b""[..], b"IHDR\0\0\0\x01\0\0\0", b"IHDR\0\0\0\0\0\0\0\x02", b"CgBI11112222"] {
        assert_eq!(describe(&[PNG, rest]), "damaged image/png");
    }
    assert_eq!(describe(&[&PNG[..7]]), "unknown");
}

#[test]
fn jpeg_segments_are_stepped_over() {
    let thumbnail = b"\xff\xe1\0\x0b\xff\xc0\0\x11\x08\0\x09\0\x09";
    let not_frames = b"\xff\xc4\0\x02\xff\xc8\0\x02\xff\xcc\0\x02";
    for before in [&b""[..], thumbnail, not_frames, b"\xff\xff\xff", b"\xff\x01\xff\xd0\xff\xd7"] {
        assert_eq!(describe(&[JPEG, before, FRAME]), "259x2");
    }
    let longest = [&b"\xff\xe2\xff\xff"[..], &[0; 65533]].concat();
    assert_eq!(describe(&[JPEG, &longest.repeat(5), FRAME]), "259x2");
}

#[test]
fn damaged_jpegs() {
    for before in [&b"\xff\xda\0\x02"[..], b"\xff\xd9", b"\xff\xe0\0\x01", b"\xff\xe0\0\x02x"] {
        assert_eq!(describe(&[JPEG, before, FRAME]), "damaged image/jpeg");
    }
    assert_eq!(describe(&[JPEG, &FRAME[..8]]), "damaged image/jpeg");
    assert_eq!(describe(&[JPEG, b"\xff\xc2\0\x11\x08\0\0\0\x01"]), "damaged image/jpeg");
    assert_eq!(describe(&[JPEG, &[0xff; 100_000]]), "damaged image/jpeg");
}

#[test]
fn a_jpeg_prefix_asks_for_the_end_of_its_segment() {
    assert_eq!(sniff_prefix(b"\xff\xd8\xff\xe1\x10\0"), Progress::NeedMore { at_least: 4101 });
}

#[test]
fn gif_needs_a_block_after_its_colour_table() {
    assert_eq!(describe(&[b"GIF87a\x03\0\x02\0\x87\0\0", &[0; 768], b"!"]), "3x2");
    assert_eq!(describe(&[b"GIF89a\x03\0\x02\0\x07\0\0,"]), "3x2");
    assert_eq!(describe(&[b"GIF89a\0\0\x02\0\0\0\0,"]), "damaged image/gif");
    assert_eq!(describe(&[b"GIF89a\x03\0\x02\0\x80\0\0,"]), "unknown");
}

#[test]
fn webp() {
    let riff = b"RIFF....WEBP";
    assert_eq!(describe(&[riff, b"VP8 ..........\x03\xc0\x02\x40"]), "3x2");
    assert_eq!(describe(&[riff, b"VP8L.....\x02\x40\0\xf0"]), "3x2");
    assert_eq!(describe(&[riff, b"VP8X........\xff\xff\xff\0\0\0"]), "16777216x1");
    assert_eq!(describe(&[riff, b"VP9 .............."]), "damaged image/webp");
    assert_eq!(describe(&[b"RIFF....WAVEfmt "]), "unknown");
}

#[test]
fn bmp() {
    let start = b"BM............";
    assert_eq!(describe(&[start, b"\x0c\0\0\0\x03\0\x02\0"]), "3x2");
    assert_eq!(describe(&[start, b"\x7c\0\0\0\x03\0\0\0\xfe\xff\xff\xff"]), "3x2");
    assert_eq!(describe(&[start, b"\x28\0\0\0\x03\0\0\0\0\0\0\x80"]), "3x2147483648");
    assert_eq!(describe(&[start, b"\x28\0\0\0\xff\xff\xff\xff\x01\0\0\0"]), "damaged image/bmp");
    assert_eq!(describe(&[start, b"\x29\0\0\0\x03\0\0\0\x02\0\0\0"]), "unknown");
}

#[test]
fn types_without_a_size() {
    for (brands, mime) in
        [("heicheix", "image/heic"), ("mif1msf1", "image/heif"), ("avifavis", "image/avif")]
    {
        for brand in brands.as_bytes().chunks(4) {
            assert_eq!(describe(&[b"\0\0\0\x18ftyp", brand]), mime);
        }
    }
    assert_eq!(describe(&[b"\0\0\0\x18ftypisom"]), "unknown");
    assert_eq!(describe(&[b"%PDF-"]), "application/pdf");
    assert_eq!(describe(&[b" %PDF-1.7"]), "unknown");
}

#[test]
fn data_urls() {
    let url = DataUrl::parse("DATA:Image/PNG;name=a;BASE64,JVBERi0=,").unwrap();
    assert_eq!((url.declared_type, url.payload), ("Image/PNG", "JVBERi0=,"));
    assert_eq!(url.sniff().unwrap().media_type, MediaType::Pdf);

    for plain in ["data:base64,JVBERi0=", "data:;base64;a=b,JVBERi0=", "data:,JVBERi0="] {
        assert_eq!(DataUrl::parse(plain).unwrap().sniff(), None);
    }
    for other in ["data:image/png;base64", "https://example.com/a,b", "dataé,", ""] {
        assert_eq!(DataUrl::parse(other), None);
    }
}
