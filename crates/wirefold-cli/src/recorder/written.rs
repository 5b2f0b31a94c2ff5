//! Answers and faults that a test has queued.

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use wirefold::{Collapsed, ErrorClass, ProviderError, Stop, Usage};

#[derive(Default)]
pub struct Written {
    /// None if the fault is to happen to the tape that matches.
    pub answer: Option<Collapsed>,
    /// How many frames of a stream come before the answer's error.
    pub error_after: Option<usize>,
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy)]
pub struct Fault {
    /// A number of frames.
    pub after: usize,
    pub then: Then,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Then {
    Cut,
    Stall,
}

/// One entry of `POST /_wirefold/answers`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    text: Option<String>,
    reasoning: Option<String>,
    tool_calls: Option<Vec<Call>>,
    stop: Option<Stop>,
    usage: Option<Usage>,
    result: Option<Collapsed>,
    error: Option<String>,
    message: Option<String>,
    retry_after_ms: Option<u64>,
    after: Option<usize>,
    then: Option<Then>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    id: Option<String>,
    name: String,
    arguments: Option<Box<RawValue>>,
}

pub fn parse(json: &[u8]) -> anyhow::Result<Vec<Written>> {
    let entries: Vec<Entry> = serde_json::from_slice(json).context("expected a list of answers")?;
    let check =
        |(number, entry): (_, Entry)| entry.check().with_context(|| format!("answer {number}"));
    (1..).zip(entries).map(check).collect()
}

impl Entry {
    fn check(mut self) -> anyhow::Result<Written> {
        let (mut answer, error) = (self.answer()?, self.error()?);
        let fault = self.then.map(|then| Fault { after: self.after.unwrap_or(0), then });
        let error_after = self.after.filter(|_| fault.is_none());
        ensure!(error_after.is_none() || error.is_some(), "`after` needs `then` or `error`");
        ensure!(error.is_none() || fault.is_none(), "give `error` or `then`, not both");
        if error.is_some() {
            answer.get_or_insert_default().error = error;
        }
        ensure!(answer.is_some() || fault.is_some(), "it has no answer, error or fault");
        Ok(Written { answer, error_after, fault })
    }

    fn answer(&mut self) -> anyhow::Result<Option<Collapsed>> {
        let prose = [("reasoning", &self.reasoning), ("text", &self.text)].into_iter();
        let prose =
            prose.filter_map(|(kind, text)| Some(json!({"type": kind, "text": text.as_ref()?})));
        let calls = self.tool_calls.as_deref().unwrap_or_default();
        let blocks: Vec<_> = prose.chain(calls.iter().map(Call::to_block)).collect();
        if blocks.is_empty()
            && self.tool_calls.is_none()
            && self.stop.is_none()
            && self.usage.is_none()
        {
            return Ok(self.result.take());
        }
        ensure!(self.result.is_none(), "`result` is the whole answer, so it stands alone");
        let stop = self.stop.unwrap_or(if calls.is_empty() { Stop::End } else { Stop::ToolCalls });
        let result = json!({"outcome": "complete", "choices": [{"blocks": blocks, "stop": stop}]});
        let mut result: Collapsed = serde_json::from_str(&result.to_string())?;
        result.usage = self.usage.take();
        Ok(Some(result))
    }

    fn error(&mut self) -> anyhow::Result<Option<ProviderError>> {
        let Some(name) = &self.error else {
            let is_stray = self.message.is_some() || self.retry_after_ms.is_some();
            ensure!(!is_stray, "`message` and `retry_after_ms` need `error`");
            return Ok(None);
        };
        let class: ErrorClass = serde_json::from_value(json!(name))?;
        ensure!(json!(class) == **name, "{name:?} is no class of error, such as rate_limit");
        let mut error = ProviderError::default();
        error.message = self.message.take().unwrap_or_else(|| name.replace('_', " "));
        (error.class, error.retry_after_ms) = (Some(class), self.retry_after_ms);
        Ok(Some(error))
    }
}

impl Call {
    /// Arguments in a string are sent as they are, JSON or not.
    fn to_block(&self) -> Value {
        let json = self.arguments.as_deref().map_or("{}", RawValue::get);
        let arguments = serde_json::from_str(json).unwrap_or_else(|_| json.to_owned());
        json!({"type": "tool_call", "id": self.id, "name": self.name, "arguments": arguments})
    }
}
