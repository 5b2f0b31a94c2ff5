//! The grammar of a header, from its first token up to `<|message|>`.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while, take_while1};
use nom::combinator::{cond, not, opt, recognize};
use nom::sequence::{preceded, terminated};
use nom::{IResult, Offset, Parser};
use wirefold_kit::excerpt;

use crate::held::Held;
use crate::{Error, ErrorKind, Token};

/// What a header makes of its message.
#[derive(Debug)]
pub(crate) enum Purpose<'a> {
    Reasoning,
    Text,
    Function(&'a str),
    BuiltIn(&'a str),
}

/// The first header's recipient, when it stands before the first token.
#[derive(Clone, Debug)]
pub(crate) struct Recipient {
    pub(crate) name: String,
    pub(crate) offset: u64,
}

pub(crate) fn read<'a>(
    header: &'a Held,
    leading: Option<&'a Recipient>,
) -> Result<Purpose<'a>, Error> {
    let text = header.text();
    let offset_of = |part: &str| header.offset() + text.offset(part) as u64;
    let fail =
        |kind, part, description: String| Err(Error::new(kind, offset_of(part), description));
    let (rest, fields) = fields(text).unwrap_or((text, Fields::default()));

    if let Some(role) = fields.role.filter(|&role| role != "assistant") {
        let description = format!("the role is {}, not assistant", excerpt(role));
        return fail(ErrorKind::UnknownRole, role, description);
    }
    if let Some(channel) = fields.channel
        && !matches!(channel, "analysis" | "commentary" | "final")
    {
        let description =
            format!("the channel is {}, not analysis, commentary or final", excerpt(channel));
        return fail(ErrorKind::UnknownChannel, channel, description);
    }
    if fields.channel.is_some() && rest.starts_with(Token::Channel.as_str()) {
        return fail(ErrorKind::RepeatedChannel, rest, "a header has a second <|channel|>".into());
    }

    let mut recipients = (leading.iter().map(|first| (first.name.as_str(), first.offset)))
        .chain(fields.recipients.into_iter().flatten().map(|name| (name, offset_of(name))));
    let recipient = recipients.next();
    if let Some((name, offset)) = recipients.next() {
        let description = format!("a header has a second recipient, {}", excerpt(name));
        return Err(Error::new(ErrorKind::RepeatedRecipient, offset, description));
    }
    if !rest.is_empty() {
        let description = format!("a header has {} where <|message|> should be", excerpt(rest));
        return fail(ErrorKind::MalformedHeader, rest, description);
    }
    purpose(fields.channel, recipient)
}

pub(crate) fn is_name_char(c: char) -> bool {
    !c.is_whitespace() && c != '<'
}

fn purpose<'a>(
    channel: Option<&str>,
    recipient: Option<(&'a str, u64)>,
) -> Result<Purpose<'a>, Error> {
    let Some((name, offset)) = recipient else {
        return Ok(if channel == Some("analysis") { Purpose::Reasoning } else { Purpose::Text });
    };
    if channel == Some("final") {
        let description = format!("a final message has a recipient, {}", excerpt(name));
        return Err(Error::new(ErrorKind::RecipientOnFinal, offset, description));
    }
    match name.strip_prefix("functions.") {
        Some(function) if !function.is_empty() => Ok(Purpose::Function(function)),
        None if !name.is_empty() => Ok(Purpose::BuiltIn(name)),
        _ => Err(Error::new(ErrorKind::EmptyName, offset, format!("to={name} names no tool"))),
    }
}

/// A header as written. The grammar takes any name, and recipients to spare, so that [`read`] can
/// say which rule was broken.
#[derive(Default)]
struct Fields<'a> {
    role: Option<&'a str>,
    channel: Option<&'a str>,
    recipients: [Option<&'a str>; 4],
}

fn fields(input: &str) -> IResult<&str, Fields<'_>> {
    let (input, role) = opt(preceded(tag(Token::Start.as_str()), name)).parse(input)?;
    let (input, (first, second)) = (recipient, recipient).parse(input)?;
    let (input, channel) = opt(preceded(tag(Token::Channel.as_str()), name)).parse(input)?;
    let (input, (third, fourth)) = (recipient, recipient).parse(input)?;
    let (input, _) = cond(channel.is_some(), opt(content_type)).parse(input)?;
    let (input, _) = spaces(input)?;
    Ok((input, Fields { role, channel, recipients: [first, second, third, fourth] }))
}

fn recipient(input: &str) -> IResult<&str, Option<&str>> {
    opt(preceded(tag(" to="), name)).parse(input)
}

fn content_type(input: &str) -> IResult<&str, &str> {
    let constrain = recognize((spaces, tag(Token::Constrain.as_str()), spaces));
    let word = take_while1(|c| is_name_char(c) && c != '=');
    terminated(preceded(alt((constrain, take_while1(|c| c == ' '))), word), not(tag("=")))
        .parse(input)
}

fn name(input: &str) -> IResult<&str, &str> {
    take_while(is_name_char)(input)
}

fn spaces(input: &str) -> IResult<&str, &str> {
    take_while(|c| c == ' ')(input)
}
