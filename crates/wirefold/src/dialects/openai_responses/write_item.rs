//! Groups blocks into the items of a response's output.

use stream_collapse::{Block, Content, Json, Kind};

use crate::encode::{Fitted, Form, Object, Text, is_json, object, string};

pub struct Item<'a> {
    pub sort: Sort,
    /// At least one.
    pub blocks: &'a [Block],
    form: Form,
    pub logprobs: &'a [Json],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Message,
    Reasoning,
    Function,
    /// A call whose input is free text.
    Custom,
    /// An item that is not streamed in pieces.
    Whole,
}

pub fn items(fitted: &Fitted, form: Form) -> Vec<Item<'_>> {
    let are_one = |first: &Block, next: &Block| {
        let sort = sort(first, fitted);
        matches!(sort, Sort::Message | Sort::Reasoning)
            && sort == self::sort(next, fitted)
            && first.kind() != Kind::RedactedReasoning
            && first.id.is_some()
            && (&first.id, &first.extra) == (&next.id, &next.extra)
    };
    let mut logprobs = Some(fitted.logprobs());
    let item = |blocks| {
        let blocks: &[Block] = blocks;
        let has_text = blocks.iter().any(|block| block.kind() == Kind::Text);
        let logprobs = logprobs.take_if(|_| has_text).unwrap_or_default();
        Item { sort: sort(&blocks[0], fitted), blocks, form, logprobs }
    };
    fitted.blocks().chunk_by(are_one).map(item).collect()
}

fn sort(block: &Block, fitted: &Fitted) -> Sort {
    match &block.content {
        Content::Text { .. } | Content::Refusal { .. } => Sort::Message,
        Content::Reasoning { .. } | Content::RedactedReasoning { .. } => Sort::Reasoning,
        // A result names a built-in call by its type, and does not otherwise say what sort it was.
        Content::ToolCall { name, arguments } if fitted.is_own => {
            if built_in_field(name, arguments).is_some() && block.id.is_some() {
                Sort::Whole
            } else if arguments.trim_start().starts_with('{') || block.id.is_none() {
                Sort::Function
            } else {
                Sort::Custom
            }
        }
        Content::ToolCall { .. } => Sort::Function,
        // A part has the id of its message, and an item has its own.
        Content::Other { raw, .. } if block.id.is_some() && string(raw, "id").is_none() => {
            Sort::Message
        }
        _ => Sort::Whole,
    }
}

/// Where a built-in call keeps its arguments.
fn built_in_field(name: &str, arguments: &str) -> Option<&'static str> {
    let field = match name {
        "computer_call" if arguments.starts_with('[') => "actions",
        "computer_call" | "shell_call" | "local_shell_call" => "action",
        "apply_patch_call" => "operation",
        "tool_search_call" => "arguments",
        _ => return None,
    };
    (arguments.starts_with(['{', '[']) && is_json(arguments)).then_some(field)
}

impl Item<'_> {
    /// Events must name their item, so a call that has no item id goes by its `call_id`.
    pub fn id(&self) -> Option<Text> {
        let first = &self.blocks[0];
        let stand_in = first
            .id
            .as_ref()
            .filter(|_| self.form == Form::Stream || first.kind() != Kind::ToolCall);
        first.extra.get("item_id").map(Text::or_null).or(stand_in.map(Text::or_null))
    }

    /// The item as it is announced.
    pub fn added(&self) -> Object {
        let empty = Text::empty_list();
        let item = match self.sort {
            Sort::Message => object! {"type": "message", "role": "assistant", "content": empty},
            Sort::Reasoning => {
                return object! {"id": self.id(), "type": "reasoning", "summary": empty};
            }
            Sort::Function | Sort::Custom => self.call(""),
            Sort::Whole => return self.done(),
        };
        object! {"id": self.id(), "status": "in_progress"}.and(item).and(self.extras())
    }

    pub fn done(&self) -> Object {
        let first = &self.blocks[0];
        match (self.sort, &first.content) {
            (Sort::Message, _) => {
                self.added().and(object! {"status": "completed", "content": self.parts()})
            }
            (Sort::Reasoning, _) => {
                let encrypted = self.blocks.iter().find_map(|block| match &block.content {
                    Content::RedactedReasoning { data } => Some(data),
                    _ => None,
                });
                self.added().and(object! {"summary": self.parts(), "encrypted_content": encrypted})
            }
            (_, Content::ToolCall { arguments, .. }) => {
                object! {"status": "completed"}.and(self.call(arguments)).and(self.extras())
            }
            (_, Content::WebSearch { query, raw }) => {
                Object::parse(raw.as_str()).unwrap_or(object! {
                    "id": self.id(),
                    "type": "web_search_call",
                    "status": "completed",
                    "action": object! {"type": "search", "query": query},
                })
            }
            (_, Content::Other { raw, .. }) => Object::parse(raw.as_str()).unwrap_or_default(),
            _ => object! {},
        }
    }

    /// A message's content or a reasoning item's summary, with an entry for each block.
    pub fn parts(&self) -> Vec<Option<Object>> {
        let mut logprobs = Some(self.logprobs);
        let part = |block: &Block| match &block.content {
            Content::Text { text, citations } => Some(object! {
                "type": "output_text",
                "annotations": citations,
                "logprobs": logprobs.take().unwrap_or_default(),
                "text": text,
            }),
            Content::Refusal { text } => Some(object! {"type": "refusal", "refusal": text}),
            Content::Reasoning { text } => Some(object! {"type": "summary_text", "text": text}),
            Content::Other { raw, .. } => Object::parse(raw.as_str()),
            _ => None,
        };
        self.blocks.iter().map(part).collect()
    }

    fn extras(&self) -> Object {
        let extra = &self.blocks[0].extra;
        object! {"phase": extra.get("phase"), "namespace": extra.get("namespace")}
    }

    fn call(&self, arguments: &str) -> Object {
        let name = self.blocks[0].as_tool_call().map_or("", |call| call.name);
        let call = match (self.sort, built_in_field(name, arguments)) {
            (Sort::Whole, Some(field)) => {
                let execution = (name == "tool_search_call").then_some("client");
                object! {"type": name, "execution": execution, field: Json::new(arguments)}
            }
            (Sort::Custom, _) => {
                object! {"type": "custom_tool_call", "name": name, "input": arguments}
            }
            _ => object! {"type": "function_call", "name": name, "arguments": arguments},
        };
        object! {"id": self.id(), "call_id": self.blocks[0].id}.and(call)
    }
}
