//! The body of the `sniff` fuzz target: raw bytes, base64 and prefixes all tell the same story.

use media_sniff::{
    Attachment, DataUrl, Progress, classify, classify_prefix, decoded_len, sniff, sniff_base64,
    sniff_prefix,
};

/// The first four bytes choose where prefixes end, and the rest is the file.
pub fn check(data: &[u8]) {
    let Some((cuts, file)) = data.split_first_chunk::<4>() else { return };
    let media = sniff(file);

    let base64 = base64_simd::STANDARD.encode_to_string(file);
    assert_eq!(sniff_base64(&base64), media);
    assert_eq!(decoded_len(&base64), file.len());
    let url = format!("data:image/png;base64,{base64}");
    assert_eq!(DataUrl::parse(&url).unwrap().sniff(), media);

    let attachment = classify("file", file);
    let is_image = media.is_some_and(|media| media.media_type.is_image() && !media.damaged);
    assert_eq!(matches!(attachment, Attachment::Image { .. }), is_image);
    if let Attachment::Text { text, .. } = &attachment {
        assert!(!text.contains('\0') && text.len() <= 3 * file.len());
        if let Ok(utf8) = str::from_utf8(file) {
            assert_eq!(text, utf8.strip_prefix('\u{feff}').unwrap_or(utf8));
        }
    }

    for len in cuts.map(usize::from).into_iter().chain([file.len()]) {
        let prefix = &file[..len.min(file.len())];
        agrees(sniff_prefix(prefix), prefix, &media);
        agrees(classify_prefix("file", prefix), prefix, &attachment);
    }

    // Text that is not base64 at all has no right answer, but must not panic.
    let text = String::from_utf8_lossy(file);
    sniff_base64(&text);
    DataUrl::parse(&text).and_then(|url| url.sniff());
    assert!(decoded_len(&text) <= text.len());
}

fn agrees<T: PartialEq + std::fmt::Debug>(early: Progress<T>, prefix: &[u8], whole: &T) {
    match early {
        Progress::Done(early) => assert_eq!(&early, whole),
        Progress::NeedMore { at_least } => assert!(at_least > prefix.len()),
        other => panic!("{other:?}"),
    }
}

#[test]
fn seeded() {
    let starts: [&[u8]; 10] = [
        b"",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        b"\xff\xd8",
        b"GIF89a\x01\0\x01\0",
        b"RIFF....WEBP",
        b"BM............",
        b"....ftyp",
        b"\xff\xfe",
        b"\0\0\xfe\xff",
        b"data:",
    ];
    #[rustfmt::skip]
    let words: [&[u8]; 14] = [
        b"\xff\xe1\0\x02", b"\xff\xc0\0\x11", b"\xff", b"\xff\xd0", b"\0\0\0,", b"VP8 ", b"VP8L",
        b"VP8X", b"(\0\0\0", b"\x0c\0\0\0", b"heic", b"caf\xe9 au lait", b";base64,", b"/9j/",
    ];
    for start in starts {
        testkit::run_seeded(500, &words, |data| check(&[&data[..4], start, &data[4..]].concat()));
    }
}
