//! A fixture's `match`. aimock reshapes every request into chat messages before it compares, so
//! this reads each provider's request as aimock will.

use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde_json::Value;
use wirefold_tape::Request;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Criteria {
    #[serde(skip_serializing_if = "Option::is_none")]
    user_message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    turn_index: usize,
    has_tool_result: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sequence_index: Option<usize>,
}

enum Message {
    /// With its text, unless it has only other parts.
    User(Option<String>),
    Assistant,
    /// With the id of the call that it answers.
    Tool(Option<String>),
}

impl Criteria {
    /// None unless the request holds a conversation.
    pub fn of(request: &Request) -> Option<Self> {
        let body: Value = request.json()?;
        let messages = conversation(&body)?;
        let user_message = messages.iter().rev().find_map(|message| match message {
            Message::User(text) => text.clone(),
            _ => None,
        });
        let user_message = user_message.filter(|text| !text.is_empty());
        let mut since_user = messages.iter().rev().take_while(|m| !matches!(m, Message::User(_)));
        let model = model_in(request.path()).or_else(|| string(&body["model"]));
        Some(Self {
            // A request that continues a stored conversation has nothing else to go by.
            tool_call_id: match messages.last() {
                Some(Message::Tool(id)) if user_message.is_none() => id.clone(),
                _ => None,
            },
            user_message,
            model: model.map(|model| undated(&model).to_owned()),
            turn_index: messages.iter().filter(|m| matches!(m, Message::Assistant)).count(),
            has_tool_result: since_user.any(|message| matches!(message, Message::Tool(_))),
            sequence_index: None,
        })
    }

    /// Leaves out a message that the tape has only as a digest, which no request would match.
    pub fn forget_digest(&mut self) -> bool {
        self.user_message.take_if(|text| Request::is_digest(text)).is_some()
    }

    /// Greater than that of any criteria that match all the same requests and more.
    pub fn strictness(&self) -> [usize; 3] {
        [&self.user_message, &self.tool_call_id, &self.model]
            .map(|text| text.as_ref().map_or(0, String::len))
    }
}

fn conversation(body: &Value) -> Option<Vec<Message>> {
    let (key, turns) = ["messages", "contents", "input", "prompt", "inputText"]
        .into_iter()
        .find_map(|key| Some((key, body.get(key)?)))?;
    let Value::Array(turns) = turns else { return Some(vec![Message::User(Some(string(turns)?))]) };
    // Gemini's Interactions also take the parts of one message.
    if turns.iter().any(|turn| turn["type"] == "text") {
        return Some(vec![Message::User(joined_text(turns))]);
    }
    let mut messages = Vec::new();
    for turn in turns {
        let role = turn["role"].as_str().or(turn["type"].as_str());
        match role.or((key == "contents").then_some("user")) {
            Some("user" | "user_input") => messages.extend(user_turn(turn)),
            Some("assistant" | "model" | "model_output" | "function_call" | "item_reference") => {
                messages.push(Message::Assistant);
            }
            Some("tool" | "function_call_output" | "function_result") => {
                messages.push(Message::Tool(call_id(turn)));
            }
            _ => {}
        }
    }
    Some(messages)
}

/// Several providers put tool results among the parts of a user's message.
fn user_turn(turn: &Value) -> Vec<Message> {
    let content = turn.get("content").unwrap_or(&turn["parts"]);
    let Value::Array(parts) = content else { return vec![Message::User(string(content))] };
    let results = parts.iter().filter_map(|part| match part["type"].as_str() {
        Some("tool_result" | "function_result") => Some(part),
        _ => part.get("functionResponse").or(part.get("toolResult")),
    });
    let mut messages: Vec<_> = results.map(|result| Message::Tool(call_id(result))).collect();
    let text = joined_text(parts);
    // Only OpenAI's chat messages stay as they are, and so can have no text at all.
    let is_chat =
        |part: &Value| matches!(part["type"].as_str(), Some("image_url" | "input_audio" | "file"));
    if messages.is_empty() {
        messages.push(Message::User(text.or((!parts.iter().any(is_chat)).then(String::new))));
    } else if text.is_some() {
        let is_anthropic = parts.iter().any(|part| part["type"] == "tool_result");
        messages.insert(if is_anthropic { 0 } else { messages.len() }, Message::User(text));
    }
    messages
}

fn joined_text(parts: &[Value]) -> Option<String> {
    let spoken = parts.iter().filter(|part| part["thought"] != true);
    spoken.filter_map(|part| string(&part["text"])).reduce(|joined, text| joined + &text)
}

fn call_id(result: &Value) -> Option<String> {
    ["tool_call_id", "tool_use_id", "toolUseId", "call_id"]
        .iter()
        .find_map(|key| string(&result[key]))
}

/// Gemini has `/models/NAME:method`, and Bedrock `/model/NAME/method`.
fn model_in(path: &str) -> Option<String> {
    let gemini = || path.rsplit_once("/models/")?.1.rsplit_once(':');
    let bedrock = || path.split_once("/model/")?.1.rsplit_once('/');
    Some(percent_decode_str(gemini().or_else(bedrock)?.0).decode_utf8_lossy().into_owned())
}

/// aimock matches a name followed by any date, so a fixture outlives the snapshot it came from.
fn undated(model: &str) -> &str {
    let without = |pattern: &str| {
        let (name, end) = model.split_at_checked(model.len().checked_sub(pattern.len())?)?;
        let fits = |(wanted, c): (char, char)| {
            if wanted == '#' { c.is_ascii_digit() } else { c == wanted }
        };
        pattern.chars().zip(end.chars()).all(fits).then_some(name)
    };
    ["-####-##-##", "-########", "-########-v#:#"].into_iter().find_map(without).unwrap_or(model)
}

fn string(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}
