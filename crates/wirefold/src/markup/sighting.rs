//! Tells harmony from a text that only mentions its tokens.

use harmony_lexer::{Lexeme, Lexer, Token};
use markup_lexer::Code;

#[derive(Debug, Default)]
pub(super) struct Sighting {
    lexer: Lexer,
    code: Code,
    has_begun: bool,
    has_header: bool,
    /// The first header is inside Markdown code, so the text cannot be parsed from there.
    pub starts_in_code: bool,
    /// A header stands at the very start, or outside code and with a message after it.
    pub is_harmony: bool,
}

impl Sighting {
    pub fn push(&mut self, mut text: &str) {
        while !self.is_harmony
            && let Some(lexeme) = self.lexer.next(&mut text)
        {
            if !self.has_header {
                lexeme.as_str().bytes().for_each(|byte| self.code.step(byte));
            }
            match lexeme {
                Lexeme::Token(Token::Start | Token::Channel) if !self.has_header => {
                    self.has_header = !self.code.is_inside();
                    self.starts_in_code |= !self.has_header;
                    self.is_harmony = !self.has_begun;
                }
                Lexeme::Token(Token::Message) => self.is_harmony = self.has_header,
                _ => {}
            }
            self.has_begun = true;
        }
    }
}
