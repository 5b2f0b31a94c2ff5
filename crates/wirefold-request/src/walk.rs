//! Finds every image and document in a request, depth first.

use crate::base64::{Flaw, Form};
use crate::block::{Block, Media, Role, Shape};
use crate::lookup::{Lookup, Value};
use crate::payload::{Inline, Payload};
use crate::request::Misshapen;

pub(crate) const MAX_CONTAINERS: usize = 32;

/// The images and documents that a walk through a request found, in order.
#[derive(Default)]
pub(crate) struct Survey<'a> {
    pub(crate) stops: Vec<Stop<'a>>,
    pub(crate) images: usize,
    pub(crate) documents: usize,
    /// The images so far in the outermost tool result, while inside one.
    result_images: Option<usize>,
}

pub(crate) enum Stop<'a> {
    /// A container that was not entered.
    TooDeep(Value<'a>, Shape),
    Media(Found<'a>),
}

pub(crate) struct Found<'a> {
    pub(crate) block: Value<'a>,
    pub(crate) shape: Shape,
    pub(crate) role: Role,
    pub(crate) inline: Option<(Inline<'a>, Result<Payload<'a>, Flaw>)>,
    /// Which image of the request this is, from 1.
    pub(crate) number: Option<usize>,
    /// Which image of its outermost tool result this is, from 1.
    pub(crate) number_in_result: Option<usize>,
}

impl<'a> Stop<'a> {
    pub(crate) fn block(&self) -> Value<'a> {
        match self {
            Self::TooDeep(block, _) | Self::Media(Found { block, .. }) => *block,
        }
    }
}

type Walked<'a> = Result<(), Misshapen<'a>>;

impl<'a> Survey<'a> {
    pub(crate) fn of(request: Value<'a>) -> Result<Self, Misshapen<'a>> {
        let (messages, input, contents) =
            (request.given("messages"), request.given("input"), request.given("contents"));
        if messages.or(input).or(contents).is_none() {
            return Err(request.misshapen(r#"has no "messages", "input" or "contents""#));
        }
        let mut survey = Self::default();
        if let Some(messages) = messages {
            list(messages)?.try_for_each(|message| survey.message(message))?;
        }
        if let Some(input) = input.filter(|input| !input.is_string()) {
            list(input)?.try_for_each(|item| survey.responses_item(item))?;
        }
        if let Some(contents) = contents {
            contents.one_or_many().try_for_each(|content| survey.gemini_content(content))?;
        }
        Ok(survey)
    }

    fn message(&mut self, message: Value<'a>) -> Walked<'a> {
        let (role, content) = (message.get("role"), message.given("content"));
        if !role.is_present() && content.is_none() {
            return Err(message.misshapen("is not a message"));
        }
        // Other APIs keep media beside the content, where it would pass unseen.
        let is_filled = |value: &Value<'_>| !value.is_array() || value.has_children();
        if let Some(media) =
            message.given("images").filter(is_filled).or(message.given("parts").filter(is_filled))
        {
            return Err(media.misshapen("is not a part of any known message"));
        }
        self.result_images = role.is("tool").then_some(0);
        self.content(content, 0)?;
        self.result_images = None;
        Ok(())
    }

    fn responses_item(&mut self, item: Value<'a>) -> Walked<'a> {
        match item.get_str("type").as_deref() {
            None if item.given("id").is_some() && item.given("content").is_none() => Ok(()),
            None | Some("message") => self.message(item),
            Some(_) => match Block::read(item)? {
                // An item of a kind that is not known here may hold blocks too.
                Block::Other => self.content(item.given("content").filter(|c| c.is_array()), 0),
                known => self.enter(item, known, 0),
            },
        }
    }

    fn gemini_content(&mut self, content: Value<'a>) -> Walked<'a> {
        match content.given("parts") {
            Some(parts) => parts.one_or_many().try_for_each(|part| self.block(part, 0)),
            None if content.given("content").is_some() => {
                Err(content.misshapen("has no \"parts\""))
            }
            None => self.block(content, 0),
        }
    }

    fn content(&mut self, content: Option<Value<'a>>, depth: usize) -> Walked<'a> {
        match content.filter(|content| !content.is_string()) {
            Some(blocks) => list(blocks)?.try_for_each(|block| self.block(block, depth)),
            None => Ok(()),
        }
    }

    /// `depth` is the number of containers around the block.
    fn block(&mut self, block: Value<'a>, depth: usize) -> Walked<'a> {
        if block.is_array() || block.is_number() || block.is_bool() {
            return Err(block.misshapen("is not a content block"));
        }
        self.enter(block, Block::read(block)?, depth)
    }

    #[inline(always)]
    fn enter(&mut self, block: Value<'a>, read: Block<'a>, depth: usize) -> Walked<'a> {
        match read {
            Block::Media(media) => self.record(block, media),
            Block::ToolResult(shape, _) | Block::Document(shape, _) if depth == MAX_CONTAINERS => {
                self.stops.push(Stop::TooDeep(block, shape));
            }
            Block::ToolResult(shape, content) => self.tool_result(shape, content, depth + 1)?,
            Block::Document(_, content) => {
                self.documents += 1;
                self.content(content, depth + 1)?;
            }
            Block::Other => {}
        }
        Ok(())
    }

    fn tool_result(
        &mut self,
        shape: Shape,
        content: Option<Value<'a>>,
        depth: usize,
    ) -> Walked<'a> {
        let is_outermost = self.result_images.is_none();
        self.result_images.get_or_insert(0);
        let may_be_single = matches!(shape, Shape::Gemini | Shape::Responses);
        match content {
            Some(one) if may_be_single && one.is_object() => self.block(one, depth)?,
            _ => self.content(content, depth)?,
        }
        if is_outermost {
            self.result_images = None;
        }
        Ok(())
    }

    fn record(&mut self, block: Value<'a>, Media { shape, mut role, inline }: Media<'a>) {
        let form = if shape == Shape::Gemini { Form::Protobuf } else { Form::Canonical };
        let inline = inline.map(|inline| (inline, inline.inspect(form)));
        if let (Shape::Gemini, Some((_, Ok(Payload { sniffed: Some(real), .. })))) =
            (shape, &inline)
        {
            role = if real.media_type.is_image() { Role::Image } else { Role::Document };
        }
        let (mut number, mut number_in_result) = (None, None);
        match role {
            Role::Image => {
                self.images += 1;
                self.result_images = self.result_images.map(|count| count + 1);
                (number, number_in_result) = (Some(self.images), self.result_images);
            }
            Role::Document => self.documents += 1,
            Role::Other => {}
        }
        self.stops.push(Stop::Media(Found {
            block,
            shape,
            role,
            inline,
            number,
            number_in_result,
        }));
    }
}

fn list(value: Value<'_>) -> Result<impl Iterator<Item = Value<'_>>, Misshapen<'_>> {
    if value.is_array() { Ok(value.items()) } else { Err(value.misshapen("is not a list")) }
}
