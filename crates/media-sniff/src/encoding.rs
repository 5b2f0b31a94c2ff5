use std::borrow::Cow;
use std::char::REPLACEMENT_CHARACTER;

wirefold_kit::named! {
    /// How a text file was decoded. It prints as its [name](Self::name).
    pub enum Encoding as name {
        /// With or without a byte-order mark.
        Utf8 = "utf-8",
        /// By its byte-order mark.
        Utf16Le = "utf-16le",
        /// By its byte-order mark.
        Utf16Be = "utf-16be",
        /// By its byte-order mark.
        Utf32Le = "utf-32le",
        /// By its byte-order mark.
        Utf32Be = "utf-32be",
        /// It is always a [guess](Self::is_guess).
        Windows1252 = "windows-1252",
    }
}

impl Encoding {
    /// Whether the choice rests on statistics alone: another single-byte encoding could fit too.
    pub const fn is_guess(self) -> bool {
        matches!(self, Self::Windows1252)
    }
}

/// The UTF-32 marks come first because one of them starts with a UTF-16 mark.
const MARKS: [(&[u8], Encoding); 5] = [
    (b"\xff\xfe\0\0", Encoding::Utf32Le),
    (b"\0\0\xfe\xff", Encoding::Utf32Be),
    (b"\xef\xbb\xbf", Encoding::Utf8),
    (b"\xff\xfe", Encoding::Utf16Le),
    (b"\xfe\xff", Encoding::Utf16Be),
];

/// Bytes `80` to `9F` in Windows-1252. The rest agree with Unicode's first 256 code points.
#[rustfmt::skip]
const WINDOWS_1252: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8d}', 'Ž', '\u{8f}',
    '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9d}', 'ž', 'Ÿ',
];

/// The encoding that a byte-order mark names, and what follows the mark.
pub(crate) fn split_mark(file: &[u8]) -> Option<(Encoding, &[u8])> {
    MARKS.iter().find_map(|&(mark, encoding)| Some((encoding, file.strip_prefix(mark)?)))
}

/// Decodes by the byte-order mark or else the best fit, with U+FFFD for each malformed sequence.
pub(crate) fn decode(file: &[u8]) -> (Encoding, Cow<'_, str>) {
    let (encoding, bytes) = split_mark(file).unwrap_or_else(|| (best_fit(file), file));
    let text = match encoding {
        Encoding::Utf8 => simdutf8::basic::from_utf8(bytes)
            .map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed),
        Encoding::Utf16Le => utf16(bytes, u16::from_le_bytes).into(),
        Encoding::Utf16Be => utf16(bytes, u16::from_be_bytes).into(),
        Encoding::Utf32Le => utf32(bytes, u32::from_le_bytes).into(),
        Encoding::Utf32Be => utf32(bytes, u32::from_be_bytes).into(),
        Encoding::Windows1252 => bytes.iter().copied().map(windows_1252).collect(),
    };
    (encoding, text)
}

fn best_fit(file: &[u8]) -> Encoding {
    if simdutf8::basic::from_utf8(file).is_err() && looks_like_windows_1252(file) {
        Encoding::Windows1252
    } else {
        Encoding::Utf8
    }
}

fn looks_like_windows_1252(file: &[u8]) -> bool {
    let is_control = |byte| matches!(byte, 0x00..=0x08 | 0x0B | 0x0E..=0x1A | 0x1C..=0x1F);
    let is_unassigned = |byte| matches!(byte, 0x81 | 0x8D | 0x8F | 0x90 | 0x9D);
    if file.iter().any(|&byte| is_control(byte) || is_unassigned(byte)) {
        return false;
    }
    let (mut malformed, mut multi_byte) = (0, 0);
    for chunk in file.utf8_chunks() {
        malformed += usize::from(!chunk.invalid().is_empty());
        multi_byte += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
    }
    let high = file.iter().filter(|byte| !byte.is_ascii()).count();
    malformed > multi_byte && high as u64 * 100 <= file.len() as u64 * 30
}

fn windows_1252(byte: u8) -> char {
    match byte {
        0x80..=0x9F => WINDOWS_1252[usize::from(byte - 0x80)],
        _ => byte.into(),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let (units, rest) = bytes.as_chunks();
    lossy(char::decode_utf16(units.iter().copied().map(unit)).map(Result::ok), rest)
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> String {
    let (units, rest) = bytes.as_chunks();
    lossy(units.iter().copied().map(unit).map(char::from_u32), rest)
}

fn lossy(chars: impl Iterator<Item = Option<char>>, partial_unit: &[u8]) -> String {
    let cut_off = (!partial_unit.is_empty()).then_some(None);
    chars.chain(cut_off).map(|c| c.unwrap_or(REPLACEMENT_CHARACTER)).collect()
}
