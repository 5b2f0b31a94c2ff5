//! Groups blocks into the items of a response's output.

use stream_collapse::{Block, Content, Json, Kind};

use crate::encode::{
    Adapted, Object, Text, call_type, citations, is_json, object, streamed, string,
};

/// An item, as far as its blocks have come.
#[derive(Debug)]
pub struct Item {
    pub sort: Sort,
    pub id: Option<Text>,
    /// The block that began it, which the next ones are compared with.
    first: Block,
    /// A reasoning item's summary.
    pub summary: Vec<Object>,
    pub content: Vec<Object>,
    encrypted: Option<String>,
    /// A call's input, once it is finished.
    input: Option<Text>,
    /// It is a call that must say that the server ran it.
    pub is_servers: bool,
    /// The stream broke off in it.
    pub is_cut: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Message,
    Reasoning,
    Function,
    /// A call whose input is free text.
    Custom,
    /// An item that is not streamed in pieces.
    Whole,
}

/// The finished items of a result.
pub fn output(adapted: &Adapted) -> Vec<Object> {
    let (mut items, mut logprobs) = (Vec::<Item>::new(), Some(adapted.logprobs()));
    for (position, block) in adapted.blocks().iter().enumerate() {
        let mut item = items.pop_if(|item| item.takes(block)).unwrap_or_else(|| Item::new(block));
        let logprobs = logprobs.take_if(|_| block.kind() == Kind::Text).unwrap_or_default();
        item.add(block, &Text::or_null(streamed(block)), logprobs);
        item.is_cut = adapted.is_cut_call(position);
        items.push(item);
    }
    items.iter().map(Item::done).collect()
}

pub fn sort(block: &Block) -> Sort {
    match &block.content {
        Content::Text { .. } | Content::Refusal { .. } => Sort::Message,
        Content::Reasoning { .. } | Content::RedactedReasoning { .. } => Sort::Reasoning,
        Content::ToolCall { .. } => match call_type(&block.extra) {
            None => Sort::Function,
            Some(kind) if kind.starts_with("custom") => Sort::Custom,
            Some(_) => Sort::Whole,
        },
        // A part has the id of its message, and an item has its own.
        Content::Other { raw, .. } if block.id.is_some() && string(raw, "id").is_none() => {
            Sort::Message
        }
        _ => Sort::Whole,
    }
}

/// Whether a block is a part of a reasoning item's summary.
pub fn is_summary(block: &Block) -> bool {
    block.kind() == Kind::Reasoning
        && block.extra.get("type").is_none_or(|it| it.as_str() != r#""reasoning_text""#)
}

/// A block as a part of its item, with `text` in place of its own.
pub fn part(block: &Block, text: &Text, citations: &[Json], logprobs: &[Json]) -> Option<Object> {
    Some(match &block.content {
        Content::Text { .. } => {
            object! {"type": "output_text", "annotations": citations, "logprobs": logprobs, "text": text}
        }
        Content::Refusal { .. } => object! {"type": "refusal", "refusal": text},
        // It only stands for an item that showed nothing.
        Content::Reasoning { text } if text.is_empty() => return None,
        Content::Reasoning { .. } if is_summary(block) => {
            object! {"type": "summary_text", "text": text}
        }
        Content::Reasoning { .. } => object! {"type": "reasoning_text", "text": text},
        Content::Other { raw, .. } if sort(block) == Sort::Message => Object::parse(raw.as_str())?,
        _ => return None,
    })
}

impl Item {
    /// The item that `block` begins. The block has yet to be [added](Self::add).
    pub fn new(block: &Block) -> Self {
        let id = match block.kind() {
            Kind::ToolCall => block.extra.get("item_id").map(Text::or_null),
            _ => block.id.as_ref().map(Text::or_null),
        };
        let (summary, content, encrypted) = Default::default();
        Self {
            sort: sort(block),
            id,
            first: block.clone(),
            summary,
            content,
            encrypted,
            input: None,
            is_servers: false,
            is_cut: false,
        }
    }

    /// Whether `block` is this item's next part.
    pub fn takes(&self, block: &Block) -> bool {
        matches!(self.sort, Sort::Message | Sort::Reasoning)
            && self.sort == sort(block)
            && self.encrypted.is_none()
            && self.first.id.is_some()
            && (&self.first.id, self.first.extra.get("phase"))
                == (&block.id, block.extra.get("phase"))
    }

    /// Adds a block that is finished, with `text` in place of its own.
    pub fn add(&mut self, block: &Block, text: &Text, logprobs: &[Json]) {
        match &block.content {
            Content::RedactedReasoning { data } => self.encrypted = Some(data.clone()),
            Content::ToolCall { .. } => {
                (self.first, self.input) = (block.clone(), Some(text.clone()))
            }
            _ => self.first.extra = block.extra.clone(),
        }
        let parts = if is_summary(block) { &mut self.summary } else { &mut self.content };
        parts.extend(part(block, text, citations(block), logprobs));
    }

    /// The item as it is announced.
    pub fn added(&self) -> Object {
        let empty = Text::empty_list();
        let item = match self.sort {
            Sort::Message => object! {"type": "message", "role": "assistant", "content": empty},
            Sort::Reasoning => {
                return object! {"id": self.id, "type": "reasoning", "summary": empty};
            }
            Sort::Function | Sort::Custom => self.call(&Text::or_null("")),
            Sort::Whole => return self.done(),
        };
        object! {"id": self.id, "status": "in_progress"}.and(item).followed_by(self.extras())
    }

    pub fn done(&self) -> Object {
        self.whole().with("status", &self.is_cut.then_some("incomplete"))
    }

    fn whole(&self) -> Object {
        match (self.sort, &self.first.content) {
            (Sort::Message, _) => {
                self.added().and(object! {"status": "completed", "content": self.content})
            }
            (Sort::Reasoning, _) => self
                .added()
                .and(object! {
                    "summary": self.summary,
                    "content": Text::list(&self.content),
                    "encrypted_content": self.encrypted,
                })
                .followed_by(self.extras()),
            (_, Content::ToolCall { .. }) => {
                let input = self.input.clone().unwrap_or_else(Text::null);
                object! {"status": "completed"}.and(self.call(&input)).followed_by(self.extras())
            }
            (_, Content::WebSearch { query, raw }) => {
                Object::parse(raw.as_str()).unwrap_or(object! {
                    "id": self.id,
                    "type": "web_search_call",
                    "status": "completed",
                    "action": object! {"type": "search", "query": query},
                })
            }
            (_, Content::Other { raw, .. }) => Object::parse(raw.as_str())
                .unwrap_or_default()
                .with("execution", &self.is_servers.then_some("server")),
            _ => object! {},
        }
    }

    fn extras(&self) -> Object {
        let mut extra = self.first.extra.clone();
        extra.retain(|key, _| key != "item_id" && key != "type");
        Object::of(&extra)
    }

    fn call(&self, input: &Text) -> Object {
        let (name, arguments) =
            self.first.as_tool_call().map_or(("", ""), |call| (call.name, call.arguments));
        let call = match (self.sort, call_type(&self.first.extra)) {
            (Sort::Whole, Some(kind)) => {
                let field = match kind {
                    "computer_call" if arguments.starts_with('[') => "actions",
                    "computer_call" | "shell_call" | "local_shell_call" => "action",
                    "apply_patch_call" => "operation",
                    _ => "arguments",
                };
                let is_embedded = arguments.starts_with(['{', '[']) && is_json(arguments);
                let value = if is_embedded {
                    Text::or_null(Json::new(arguments))
                } else {
                    Text::or_null(arguments)
                };
                let execution = (kind == "tool_search_call").then_some("client");
                let name = Some(name).filter(|&name| name != kind);
                object! {"type": kind, "name": name, "execution": execution, field: value}
            }
            (Sort::Custom, _) => {
                object! {"type": "custom_tool_call", "name": name, "input": input}
            }
            _ => object! {"type": "function_call", "name": name, "arguments": input},
        };
        object! {"id": self.id, "call_id": self.first.id}.and(call)
    }
}
