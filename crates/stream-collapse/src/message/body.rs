//! Content, or a stand-in for it where content is not kept.

use base64_simd::STANDARD;

const HUGE: usize = 1 << 20;

/// Text that grows. It is checked to be UTF-8 once, at the end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body(Form);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Form {
    Kept(Vec<u8>),
    /// Enough to tell later whether other text is the same: its length and its 64-bit FNV-1a hash.
    Hashed {
        len: u64,
        hash: u64,
    },
}

impl Body {
    /// No text yet.
    #[inline]
    pub fn new(is_kept: bool) -> Self {
        Self(if is_kept {
            Form::Kept(Vec::new())
        } else {
            Form::Hashed { len: 0, hash: FNV_START }
        })
    }

    /// The text, if it is kept.
    #[inline]
    pub fn bytes(&self) -> Option<&[u8]> {
        if let Form::Kept(bytes) = &self.0 { Some(bytes) } else { None }
    }

    /// Whether there is no text.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the text is exactly `text`.
    pub fn is(&self, text: &[u8]) -> bool {
        match &self.0 {
            Form::Kept(bytes) => bytes == text,
            Form::Hashed { hash, .. } => {
                self.len() == text.len() as u64 && *hash == fnv(FNV_START, text)
            }
        }
    }

    /// Appends `text`.
    #[inline(always)]
    pub fn push(&mut self, text: &[u8]) {
        match &mut self.0 {
            Form::Kept(bytes) if bytes.capacity() - bytes.len() >= text.len() => {
                bytes.extend_from_slice(text)
            }
            _ => self.push_slowly(text),
        }
    }

    #[cold]
    #[inline(never)]
    fn push_slowly(&mut self, text: &[u8]) {
        match &mut self.0 {
            Form::Kept(bytes) => {
                // Skipping the first few doublings matters to a short stream. A huge text cannot afford one.
                let spare = if bytes.len() < HUGE { bytes.len().max(248) } else { bytes.len() / 5 };
                bytes.reserve_exact(text.len().max(spare));
                bytes.extend_from_slice(text);
            }
            Form::Hashed { len, hash } => {
                (*len, *hash) = (*len + text.len() as u64, fnv(*hash, text))
            }
        }
    }

    /// The length of the text, kept or not.
    #[inline]
    pub fn len(&self) -> u64 {
        match &self.0 {
            Form::Kept(bytes) => bytes.len() as u64,
            Form::Hashed { len, .. } => *len,
        }
    }

    /// What holding `len` bytes costs.
    #[inline]
    pub(super) fn cost(&self, len: usize) -> usize {
        if self.bytes().is_some() { len } else { 0 }
    }

    pub(super) fn clear(&mut self) {
        *self = Self::new(self.bytes().is_some());
    }

    pub(super) fn push_base64(&mut self, piece: &[u8]) {
        if let Form::Kept(joined) = &mut self.0 {
            join_base64(joined, piece)
        } else {
            self.push(piece)
        }
    }

    /// Validating with SIMD and copying beats validating in place, but a huge text is not doubled.
    #[inline]
    pub(super) fn take_string(&mut self) -> String {
        let utf8 = match &mut self.0 {
            Form::Kept(utf8) if !utf8.is_empty() => std::mem::take(utf8),
            _ => return String::new(),
        };
        if (64..HUGE).contains(&utf8.len())
            && !utf8.is_ascii()
            && let Ok(text) = simdutf8::basic::from_utf8(&utf8)
        {
            return text.to_owned();
        }
        String::from_utf8(utf8)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }
}

/// Appends the bytes that `piece` encodes. Padding in the middle would end a decode early.
pub fn join_base64(joined: &mut Vec<u8>, piece: &[u8]) {
    if let Some(last_group @ [.., b'=']) = joined.last_chunk::<4>()
        && let Ok(mut bytes) = STANDARD.decode_to_vec(last_group)
        && STANDARD.decode_append(piece, &mut bytes).is_ok()
    {
        joined.truncate(joined.len() - 4);
        STANDARD.encode_append(bytes, joined);
    } else {
        joined.extend_from_slice(piece);
    }
}

const FNV_START: u64 = 0xcbf2_9ce4_8422_2325;

fn fnv(hash: u64, text: &[u8]) -> u64 {
    text.iter().fold(hash, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
