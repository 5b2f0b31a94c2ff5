//! A message's body, from `<|message|>` to its real terminator.

use json_shape::Validator;

use crate::event::Sink;
use crate::held::{Held, split_blank};
use crate::{Ending, Error, ErrorKind, Event, Token};

#[derive(Clone, Debug)]
pub(crate) struct Body {
    content: Content,
    offset: u64,
    limit: usize,
    is_empty: bool,
    /// A terminator that the next thing after it will show to be real or quoted.
    pending: Option<Terminator>,
    last_quoted: Option<(Token, u64)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Reasoning,
    Text,
    /// Arguments that must be a JSON object.
    Object(Validator),
    /// Arguments that become a JSON string.
    String,
}

#[derive(Clone, Debug)]
struct Terminator {
    token: Token,
    offset: u64,
    whitespace: Held,
}

const NOT_AN_OBJECT: &str = "a function's arguments must be exactly one JSON object";

impl Body {
    pub(crate) fn open(content: Content, offset: u64, limit: usize, out: &mut Sink) -> Self {
        if let Content::String = content {
            out.push(Event::Arguments("\""));
        }
        Self { content, offset, limit, is_empty: true, pending: None, last_quoted: None }
    }

    pub(crate) fn push_literal<'i>(
        &mut self,
        text: &'i str,
        offset: u64,
        out: &mut Sink<'_, 'i>,
    ) -> Result<(), Error> {
        let Some(mut terminator) = self.pending.take() else {
            return self.forward(text, offset, out);
        };
        let (blank, rest) = split_blank(text);
        terminator.whitespace.push(blank)?;
        if rest.is_empty() {
            self.pending = Some(terminator);
            return Ok(());
        }

        let Terminator { token, offset: token_offset, whitespace } = terminator;
        if matches!(&self.content, Content::Object(json) if json.is_complete()) {
            return Err(stray_text(token, token_offset));
        }
        self.last_quoted = Some((token, token_offset));
        self.forward(token.as_str(), token_offset, out)?;
        self.forward(whitespace.text(), whitespace.offset(), &mut Sink::copying(out.queue))?;
        self.forward(rest, offset + blank.len() as u64, out)
    }

    /// Returns whether `token` opens the next header, in which case this body is over.
    pub(crate) fn push_token(
        &mut self,
        token: Token,
        offset: u64,
        out: &mut Sink,
    ) -> Result<bool, Error> {
        match &self.pending {
            Some(_) if token.opens_header() => return self.close(offset, out).map(|()| true),
            Some(first) if token.is_terminator() => {
                let description = format!("a second terminator, {token}, follows {}", first.token);
                return Err(Error::new(ErrorKind::RepeatedTerminator, offset, description));
            }
            None if matches!(&self.content, Content::Object(json) if json.in_string()) => {
                self.forward(token.as_str(), offset, out)?;
            }
            None if token.is_terminator() => {
                let whitespace = Held::new(offset + token.as_str().len() as u64, self.limit);
                self.pending = Some(Terminator { token, offset, whitespace });
            }
            _ => {
                let description = format!("{token} stands inside a message that has not ended");
                return Err(Error::new(ErrorKind::UnexpectedToken, offset, description));
            }
        }
        Ok(false)
    }

    /// Ends the body at the end of the text, which is at `offset`.
    pub(crate) fn finish(&self, ending: Ending, offset: u64, out: &mut Sink) -> Result<(), Error> {
        if self.pending.is_some() {
            return self.close(offset, out);
        }
        if let Some((token, offset)) = self.last_quoted {
            return Err(stray_text(token, offset));
        }
        let description = match &self.content {
            Content::Reasoning => "an analysis message begins and has no terminator",
            Content::String => "a call's body begins and has no <|call|> after it",
            Content::Object(json) if json.is_complete() && ending == Ending::Cut => {
                "a call's body begins, and the stream broke off before its <|call|>"
            }
            Content::Object(_) | Content::Text => return self.close(offset, out),
        };
        Err(Error::new(ErrorKind::Unterminated, self.offset, description))
    }

    fn close(&self, offset: u64, out: &mut Sink) -> Result<(), Error> {
        let is_call = matches!(self.content, Content::Object(_) | Content::String);
        let end = self.pending.as_ref().map_or(offset, |terminator| terminator.offset);
        if matches!(&self.content, Content::Object(json) if !json.is_complete()) {
            let description = format!("the body ends too soon: {NOT_AN_OBJECT}");
            return Err(Error::new(ErrorKind::InvalidArguments, end, description));
        }
        if let Some(Terminator { token: token @ (Token::End | Token::Return), .. }) = self.pending
            && is_call
        {
            let description = format!("a call ends with {token}, not <|call|>");
            return Err(Error::new(ErrorKind::WrongTerminator, end, description));
        }
        if let Content::String = self.content {
            out.push(Event::Arguments("\""));
        }
        if is_call || !self.is_empty {
            out.push(Event::End);
        }
        Ok(())
    }

    fn forward<'i>(
        &mut self,
        text: &'i str,
        offset: u64,
        out: &mut Sink<'_, 'i>,
    ) -> Result<(), Error> {
        if text.is_empty() {
            return Ok(());
        }
        self.is_empty = false;
        match &mut self.content {
            Content::Reasoning => out.push(Event::Reasoning(text)),
            Content::Text => out.push(Event::Text(text)),
            Content::String => {
                json_shape::escape(text).for_each(|piece| out.push(Event::Arguments(piece)))
            }
            Content::Object(json) => {
                let (valid, rest) = text.split_at(json.accept(text.as_bytes()));
                if !valid.is_empty() {
                    out.push(Event::Arguments(valid));
                }
                if let Some(found) = rest.chars().next() {
                    let (kind, description) = if json.is_too_deep() {
                        let description =
                            format!("JSON nests deeper than the limit of {}", self.limit);
                        (ErrorKind::LimitExceeded, description)
                    } else {
                        let description = format!("{found:?} is out of place: {NOT_AN_OBJECT}");
                        (ErrorKind::InvalidArguments, description)
                    };
                    return Err(Error::new(kind, offset + valid.len() as u64, description));
                }
            }
        }
        Ok(())
    }
}

fn stray_text(terminator: Token, offset: u64) -> Error {
    let description = format!("{terminator} is followed by text that belongs to no message");
    Error::new(ErrorKind::StrayText, offset, description)
}
