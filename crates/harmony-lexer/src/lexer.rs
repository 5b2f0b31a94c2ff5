use std::mem;

use memchr::memchr_iter;

use crate::Token;

/// Splits text into literal runs and control tokens, holding back only a possible token prefix.
///
/// It cannot fail and never allocates.
///
/// ```
/// use harmony_lexer::{Lexeme, Lexer, Token};
///
/// let mut lexer = Lexer::new();
/// let mut lexemes = Vec::new();
/// for mut delta in ["a <| b<|e", "nd|><|sta"] {
///     while let Some(lexeme) = lexer.next(&mut delta) {
///         lexemes.push(lexeme);
///     }
/// }
/// assert_eq!(lexemes, [Lexeme::Literal("a <| b"), Lexeme::Token(Token::End)]);
/// assert_eq!(lexer.finish(), Some("<|sta"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Lexer {
    /// Always the start of some token's spelling, so it needs no buffer.
    prefix: &'static str,
}

/// A piece of the text. Joined in order, the pieces are the text exactly.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Lexeme<'a> {
    /// Text with no control token in it, never empty. One run may come in several pieces.
    Literal(&'a str),
    /// A control token.
    Token(Token),
}

impl Lexer {
    /// A lexer at the start of a text.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the next lexeme off the front of `input`. `None` means that `input` is used up.
    pub fn next<'i>(&mut self, input: &mut &'i str) -> Option<Lexeme<'i>> {
        if self.prefix.is_empty() {
            let bytes = input.as_bytes();
            let literal_len = memchr_iter(b'<', bytes)
                .find(|&at| candidate("", &bytes[at..]).is_some())
                .unwrap_or(bytes.len());
            if literal_len > 0 {
                let (literal, rest) = input.split_at(literal_len);
                *input = rest;
                return Some(Lexeme::Literal(literal));
            }
        }
        if input.is_empty() {
            return None;
        }

        let held = mem::take(&mut self.prefix);
        let Some(token) = candidate(held, input.as_bytes()) else {
            // A token's only `<` is its first byte, so no other token starts inside `held`.
            return Some(Lexeme::Literal(held));
        };
        let spelling = token.as_str();
        if let Some(rest) = input.strip_prefix(&spelling[held.len()..]) {
            *input = rest;
            return Some(Lexeme::Token(token));
        }
        self.prefix = &spelling[..held.len() + input.len()];
        *input = "";
        None
    }

    /// Ends the text. Returns the unfinished token that was held back, which is a literal after all.
    pub fn finish(self) -> Option<&'static str> {
        Some(self.prefix).filter(|prefix| !prefix.is_empty())
    }
}

impl<'a> Lexeme<'a> {
    /// The lexeme as it is written.
    pub fn as_str(self) -> &'a str {
        match self {
            Self::Literal(text) => text,
            Self::Token(token) => token.as_str(),
        }
    }
}

/// The lexemes of a complete text.
pub(crate) fn lexemes(mut text: &str) -> impl Iterator<Item = Lexeme<'_>> {
    let mut lexer = Lexer::new();
    std::iter::from_fn(move || {
        lexer.next(&mut text).or_else(|| mem::take(&mut lexer).finish().map(Lexeme::Literal))
    })
}

/// A token that agrees with `held` and then `bytes` for as far as both go.
#[inline]
fn candidate(held: &str, bytes: &[u8]) -> Option<Token> {
    let byte = |at: usize| held.as_bytes().get(at).or_else(|| bytes.get(at - held.len()));
    // The two bytes after `<|` tell the tokens apart.
    let token = match (byte(2), byte(3)) {
        (Some(b's'), _) => Token::Start,
        (Some(b'm'), _) => Token::Message,
        (Some(b'e'), _) => Token::End,
        (Some(b'r'), _) => Token::Return,
        (Some(b'c'), Some(b'h')) => Token::Channel,
        (Some(b'c'), Some(b'o')) => Token::Constrain,
        (Some(b'c') | None, _) => Token::Call,
        _ => return None,
    };
    let unmatched = &token.as_str().as_bytes()[held.len()..];
    unmatched.iter().zip(bytes).all(|(expected, byte)| expected == byte).then_some(token)
}
