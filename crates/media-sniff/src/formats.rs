//! Each format's signature, and where it keeps its size. Every parser starts at the first byte.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::streaming::{tag, take};
use nom::combinator::{map_res, value, verify};
use nom::number::streaming::{be_u32, le_i32, le_u16, le_u24, le_u32, u8};
use nom::sequence::preceded;

use crate::source::{Parsed, Source, Stop};
use crate::{Dimensions, MediaType, jpeg};

/// What each signature makes of the file, in order of precedence.
pub(crate) fn signatures<S: Source>(file: S) -> impl Iterator<Item = Result<MediaType, Stop>> {
    let tests: [fn(S) -> Result<MediaType, Stop>; 7] = [
        |file| file.parse(0, png),
        |file| file.parse(0, jpeg),
        gif,
        |file| file.parse(0, webp),
        |file| file.parse(0, bmp),
        |file| file.parse(0, iso_media),
        |file| file.parse(0, pdf),
    ];
    tests.into_iter().map(move |test| test(file))
}

/// The size of a file of a known type, or `None` for a type whose size is not read.
pub(crate) fn size(file: impl Source, of: MediaType) -> Result<Option<Dimensions>, Stop> {
    let (width, height) = match of {
        MediaType::Png => file.parse(0, png_size),
        MediaType::Jpeg => jpeg::size(file),
        MediaType::Gif => file.parse(0, gif_size),
        MediaType::Webp => file.parse(0, webp_size),
        MediaType::Bmp => file.parse(0, bmp_size),
        MediaType::Heic | MediaType::Heif | MediaType::Avif | MediaType::Pdf => return Ok(None),
    }?;
    if width == 0 || height == 0 {
        return Err(Stop::Mismatch);
    }
    Ok(Some(Dimensions { width, height }))
}

type Size = (u32, u32);

fn png(head: &[u8]) -> Parsed<'_, MediaType> {
    value(MediaType::Png, tag(&b"\x89PNG\r\n\x1a\n"[..])).parse(head)
}

fn png_size(head: &[u8]) -> Parsed<'_, Size> {
    preceded((skip(12), tag("IHDR")), (be_u32, be_u32)).parse(head)
}

fn jpeg(head: &[u8]) -> Parsed<'_, MediaType> {
    value(MediaType::Jpeg, tag(&b"\xff\xd8\xff"[..])).parse(head)
}

/// The signature alone is also English, so the first block has to start where the header says.
fn gif(file: impl Source) -> Result<MediaType, Stop> {
    let flags = file.parse(0, gif_flags)?;
    let colour_table = if flags & 0x80 == 0 { 0 } else { 3 << (1 + (flags & 7)) };
    match file.require(13 + colour_table)? {
        b'!' | b',' => Ok(MediaType::Gif),
        _ => Err(Stop::Mismatch),
    }
}

fn gif_flags(head: &[u8]) -> Parsed<'_, u8> {
    preceded((alt((tag("GIF87a"), tag("GIF89a"))), skip(4)), u8).parse(head)
}

fn gif_size(head: &[u8]) -> Parsed<'_, Size> {
    preceded(skip(6), two_le_u16).parse(head)
}

fn webp(head: &[u8]) -> Parsed<'_, MediaType> {
    value(MediaType::Webp, (tag("RIFF"), skip(4), tag("WEBPVP"))).parse(head)
}

fn webp_size(head: &[u8]) -> Parsed<'_, Size> {
    const SIDE: u32 = (1 << 14) - 1;
    let lossy = preceded((tag("VP8 "), skip(10)), two_le_u16).map(|(w, h)| (w & SIDE, h & SIDE));
    let lossless = preceded((tag("VP8L"), skip(5)), le_u32)
        .map(|bits| ((bits & SIDE) + 1, (bits >> 14 & SIDE) + 1));
    let extended = preceded((tag("VP8X"), skip(8)), (le_u24, le_u24)).map(|(w, h)| (w + 1, h + 1));
    preceded(skip(12), alt((lossy, lossless, extended))).parse(head)
}

fn bmp(head: &[u8]) -> Parsed<'_, MediaType> {
    let header_len = verify(le_u32, |len| [12, 40, 52, 56, 64, 108, 124].contains(len));
    value(MediaType::Bmp, (tag("BM"), skip(12), header_len)).parse(head)
}

fn bmp_size(head: &[u8]) -> Parsed<'_, Size> {
    match preceded(skip(14), le_u32).parse(head)? {
        (rest, 12) => two_le_u16(rest),
        // A negative height only means that the top row comes first.
        (rest, _) => (map_res(le_i32, u32::try_from), le_i32.map(i32::unsigned_abs)).parse(rest),
    }
}

fn iso_media(head: &[u8]) -> Parsed<'_, MediaType> {
    let brand = alt((
        value(MediaType::Heic, alt((tag("heic"), tag("heix")))),
        value(MediaType::Heif, alt((tag("mif1"), tag("msf1")))),
        value(MediaType::Avif, alt((tag("avif"), tag("avis")))),
    ));
    preceded((skip(4), tag("ftyp")), brand).parse(head)
}

fn pdf(head: &[u8]) -> Parsed<'_, MediaType> {
    value(MediaType::Pdf, tag("%PDF-")).parse(head)
}

fn two_le_u16(input: &[u8]) -> Parsed<'_, Size> {
    (le_u16.map(u32::from), le_u16.map(u32::from)).parse(input)
}

fn skip(len: usize) -> impl Fn(&[u8]) -> Parsed<'_, &[u8]> {
    move |input| take(len)(input)
}
