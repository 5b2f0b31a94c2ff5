//! Puts everything from one assistant message to the next in the order that OpenAI demands.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};

use json_shape::Value;

use super::call_id;
use super::content::{Part, Parts, read_result};
use super::output::{Json, Rope, join_lines, rope};
use super::report::Reports;
use crate::lookup::Lookup;
use crate::text::Text;

#[derive(Default)]
pub(super) struct Turn<'a> {
    /// Each call's id and block, in order, until it is answered.
    calls: Vec<Option<(Text<'a>, Value<'a>)>>,
    /// Where in `calls` each id is still waiting. Some servers give every call the same id.
    waiting: HashMap<Cow<'a, str>, VecDeque<usize>>,
    answers: Vec<Json<'a>>,
    /// User messages that carry the images and PDFs of tool results, which a tool message cannot
    /// hold.
    carriers: Vec<Json<'a>>,
    messages: Vec<Json<'a>>,
}

impl<'a> Turn<'a> {
    pub(super) fn add_call(&mut self, id: Text<'a>, block: Value<'a>) {
        self.waiting.entry(id.decode()).or_default().push_back(self.calls.len());
        self.calls.push(Some((id, block)));
    }

    pub(super) fn add_message(&mut self, message: Json<'a>) {
        self.messages.push(message);
    }

    pub(super) fn add_result(&mut self, result: Value<'a>, reports: &mut Reports) {
        let failed = read_result(result, reports);
        let parts = Parts::of_content(result.given("content"), reports);
        let given_id = result.get_text("tool_use_id");
        let Some(id) = given_id.and_then(|id| self.answer(id)) else {
            reports.add(result, "moved to a user message: no call is waiting for this result");
            return self.carriers.push(carrier(given_id.unwrap_or_default(), parts));
        };
        let (mut texts, mut media) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                Part::Text(text) => texts.push(text),
                Part::Media(_) => media.push(part),
            }
        }
        let mut body = join_lines(texts);
        if !media.is_empty() {
            body.extend((!body.is_empty()).then_some("\\n\\n".into()));
            body.extend(["[multimodal content for tool_use_id=".into(), call_id::original(id)]);
            body.push(" delivered in the following message]".into());
            self.carriers.push(carrier(id, media));
        }
        if body.is_empty() {
            body.push("[empty tool result]".into());
        }
        if failed {
            body.insert(0, "Error: ".into());
        }
        self.answers.push(tool_message(id, body));
    }

    pub(super) fn finish(self, output: &mut Vec<Json<'a>>, reports: &mut Reports) {
        output.extend(self.answers);
        for (id, call) in self.calls.into_iter().flatten() {
            reports.add(call, "invented a tool message: the call has no result");
            output.push(tool_message(id, rope(["[no tool result provided]"])));
        }
        output.extend(self.carriers);
        output.extend(self.messages);
    }

    /// Marks the first call that is waiting under `id` as answered, and gives its id.
    fn answer(&mut self, id: Text<'a>) -> Option<Text<'a>> {
        let place = self.waiting.get_mut(&id.decode())?.pop_front()?;
        self.calls[place].take().map(|(id, _)| id)
    }
}

fn tool_message<'a>(id: Text<'a>, body: Rope<'a>) -> Json<'a> {
    Json::Object(vec![
        ("role", Json::word("tool")),
        ("tool_call_id", Json::word(call_id::original(id))),
        ("content", Json::String(body)),
    ])
}

fn carrier<'a>(id: Text<'a>, parts: Vec<Part<'a>>) -> Json<'a> {
    let opening =
        Part::Text(vec!["[content for tool_use_id=".into(), call_id::original(id), "]".into()]);
    let parts = [opening].into_iter().chain(parts).map(Part::into_json);
    Json::message("user", Json::Array(parts.collect()))
}
