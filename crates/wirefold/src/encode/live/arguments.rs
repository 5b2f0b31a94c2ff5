//! Follows a call's arguments, to tell when they can go out and when they are complete.

use json_shape::Validator;

/// Arguments that nest deeper never count as complete.
const MAX_DEPTH: usize = 128;

#[derive(Debug)]
pub(super) struct Arguments {
    json: Validator,
    pieces: usize,
    /// How many of their bytes are not white space, which is only counted past two.
    visible: usize,
    first_visible: u8,
    last_visible: u8,
    /// What has come may yet be replaced.
    pub is_doubtful: bool,
}

impl Arguments {
    pub fn new(text: &[u8]) -> Self {
        let json = Validator::new(MAX_DEPTH);
        let mut arguments = Self {
            json,
            pieces: 0,
            visible: 0,
            first_visible: 0,
            last_visible: 0,
            is_doubtful: false,
        };
        if !text.is_empty() {
            arguments.add(b"", text);
        }
        arguments
    }

    #[inline]
    pub fn add(&mut self, earlier: &[u8], piece: &[u8]) {
        // A server that resends its arguments starts each piece with all of the last one.
        self.is_doubtful |= self.pieces == 1 && piece.starts_with(earlier);
        self.pieces += 1;
        if self.visible <= 2 {
            self.is_doubtful |= self.is_placeholder();
            if self.visible == 0 {
                self.first_visible = piece.trim_ascii_start().first().copied().unwrap_or(0);
            }
            self.visible += piece.iter().filter(|byte| !byte.is_ascii_whitespace()).take(3).count();
        }
        self.last_visible = *piece.trim_ascii_end().last().unwrap_or(&self.last_visible);
        self.json.accept(piece);
    }

    pub fn end(&mut self) {
        self.is_doubtful &= !self.is_object();
    }

    pub fn is_object(&self) -> bool {
        self.start_an_object() && self.json.is_complete()
    }

    /// The input of harmony's built-in tools is a string.
    pub fn is_string(&self) -> bool {
        self.first_visible == b'"' && self.json.is_complete()
    }

    pub fn start_an_object(&self) -> bool {
        self.first_visible == b'{'
    }

    pub fn may_be_null(&self) -> bool {
        (self.first_visible, self.last_visible) == (b'n', b'l')
    }

    /// Whether they are blank or `{}`, which servers also send as a placeholder.
    pub fn are_none(&self) -> bool {
        self.visible == 0 || self.is_placeholder() && self.is_object()
    }

    /// Whether they are an object to which nothing can be added.
    #[inline]
    pub fn are_complete(&self) -> bool {
        let is_closed = self.last_visible == b'}';
        is_closed && !self.is_doubtful && !self.are_none() && self.is_object()
    }

    fn is_placeholder(&self) -> bool {
        (self.visible, self.last_visible) == (2, b'}')
    }
}
