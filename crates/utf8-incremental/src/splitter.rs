//! Splits chunks into runs of text and invalid sequences, for both decoders.

#[derive(Clone, Debug, Default)]
pub(crate) struct Splitter {
    offset: u64,
    /// The character that spans chunks.
    held: [u8; 4],
    held_len: usize,
    /// Whether an invalid sequence has been seen.
    is_damaged: bool,
}

pub(crate) enum Piece<'a> {
    Text(&'a str),
    /// One maximal invalid sequence, which starts at this offset.
    Invalid(u64),
}

impl Splitter {
    #[inline]
    pub(crate) fn next<'a, 'i: 'a>(&'a mut self, input: &mut &'i [u8]) -> Option<Piece<'a>> {
        if input.is_empty() {
            return None;
        }
        if self.held_len == 0 {
            let text = self.valid_prefix(without_cut_character(input));
            if !text.is_empty() {
                self.consume(input, text.len());
                return Some(Piece::Text(text));
            }
        }
        self.next_character(input)
    }

    /// Where the unfinished character starts, if there is one.
    pub(crate) fn held_offset(&self) -> Option<u64> {
        (self.held_len > 0).then(|| self.offset.saturating_sub(self.held_len as u64))
    }

    fn valid_prefix<'i>(&mut self, bytes: &'i [u8]) -> &'i str {
        // The fastest check reads on past an error, which would make many errors cost quadratic
        // time. So it is used only until the first.
        if !self.is_damaged {
            match simdutf8::basic::from_utf8(bytes) {
                Ok(text) => return text,
                Err(_) => self.is_damaged = true,
            }
        }
        simdutf8::compat::from_utf8(bytes).unwrap_or_else(|error| {
            simdutf8::basic::from_utf8(&bytes[..error.valid_up_to()]).unwrap_or_default()
        })
    }

    /// Takes bytes one at a time until they make a character, or cannot.
    fn next_character(&mut self, input: &mut &[u8]) -> Option<Piece<'_>> {
        loop {
            let start = self.held_offset().unwrap_or(self.offset);
            self.held[self.held_len] = *input.first()?;
            let len = self.held_len + 1;
            match str::from_utf8(&self.held[..len]).map_err(|error| error.error_len()) {
                Err(None) => {
                    self.consume(input, 1);
                    self.held_len = len;
                }
                Err(Some(invalid_len)) => {
                    // The byte that spoils a character is left to start the next one.
                    self.consume(input, invalid_len - self.held_len);
                    self.held_len = 0;
                    return Some(Piece::Invalid(start));
                }
                Ok(_) => {
                    self.consume(input, 1);
                    self.held_len = 0;
                    return str::from_utf8(&self.held[..len]).ok().map(Piece::Text);
                }
            }
        }
    }

    #[inline]
    fn consume(&mut self, input: &mut &[u8], len: usize) {
        *input = &input[len..];
        self.offset += len as u64;
    }
}

/// `bytes` up to a final lead byte that announces more bytes than follow it.
#[inline]
fn without_cut_character(bytes: &[u8]) -> &[u8] {
    match bytes {
        [whole @ .., 0xC0..=0xFF]
        | [whole @ .., 0xE0..=0xFF, 0x80..=0xBF]
        | [whole @ .., 0xF0..=0xFF, 0x80..=0xBF, 0x80..=0xBF]
        | whole => whole,
    }
}
