//! For a text that has arrived in full.

use memchr::memchr_iter;

use crate::{Ending, Error, Event, Parser, Token};

/// One message of a turn.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Message {
    /// The model's reasoning.
    Reasoning(String),
    /// Text for the user.
    Text(String),
    /// A tool call. Harmony gives it no id.
    Call {
        /// A function's name without `functions.`, or a built-in tool's full name.
        name: String,
        /// JSON text: the body as written if it is an object, or else the body as a string.
        arguments: String,
    },
}

/// Whether `text` is meant as harmony, well formed or not: it has `<|start|>` or `<|channel|>`
/// either at its very start or with `<|message|>` somewhere after it.
///
/// This is one pass with no allocation, cheap enough to ask of every response.
///
/// ```
/// use harmony_lexer::has_markup;
///
/// assert!(has_markup("<|channel|>final<|message|>Hi."));
/// assert!(!has_markup("A header opens with <|start|>."));
/// ```
pub fn has_markup(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_at = |token: Token, at: usize| bytes[at..].starts_with(token.as_str().as_bytes());
    let mut brackets = memchr_iter(b'<', bytes);
    brackets
        .find(|&at| is_at(Token::Start, at) || is_at(Token::Channel, at))
        .is_some_and(|header| header == 0 || brackets.any(|at| is_at(Token::Message, at)))
}

/// The messages of a complete turn, in order. Reasoning or text with an empty body is left out.
///
/// Ask [`has_markup`] first: ordinary text that only mentions a token is an error here. No limit
/// applies, as the text is in memory already.
///
/// ```
/// use harmony_lexer::{Ending, Message, parse};
///
/// let text = r#"<|channel|>commentary to=functions.load json<|message|>{"path":"a.txt"}"#;
/// let call = Message::Call { name: "load".into(), arguments: r#"{"path":"a.txt"}"#.into() };
/// assert_eq!(parse(text, Ending::Complete), Ok(vec![call]));
/// assert!(parse(text, Ending::Cut).is_err());
/// ```
///
/// # Errors
///
/// The text deviates from the format, so nothing is taken from it.
pub fn parse(mut text: &str, ending: Ending) -> Result<Vec<Message>, Error> {
    let mut messages = Vec::new();
    let mut open = None;
    let mut fold = |event: Event<'_>| match (event, &mut open) {
        (Event::End, _) => messages.extend(open.take()),
        (Event::Call(name), _) => {
            open = Some(Message::Call { name: name.to_owned(), arguments: String::new() });
        }
        (Event::Reasoning(piece), None) => open = Some(Message::Reasoning(piece.to_owned())),
        (Event::Text(piece), None) => open = Some(Message::Text(piece.to_owned())),
        (Event::Reasoning(piece) | Event::Text(piece) | Event::Arguments(piece), open) => {
            if let Some(
                Message::Reasoning(body)
                | Message::Text(body)
                | Message::Call { arguments: body, .. },
            ) = open
            {
                body.push_str(piece);
            }
        }
    };

    let mut parser = Parser::new().with_limit(usize::MAX);
    while let Some(event) = parser.next(&mut text)? {
        fold(event);
    }
    parser.finish(ending)?.events().for_each(fold);
    Ok(messages)
}
