//! The peers' JSON: for each dialect, borrowed structs with only the fields that a summary needs.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};
use smallvec::SmallVec;

use crate::peers::Summary;

pub trait Event<'a>: Deserialize<'a> {
    fn add_to(self, summary: &mut Summary);
}

/// serde borrows a `Cow` only when it is a field by itself, not inside an `Option`.
#[derive(Default, Deserialize)]
pub struct Str<'a>(#[serde(borrow)] pub Cow<'a, str>);
pub type Text<'a> = Option<Str<'a>>;
type List<T> = Option<SmallVec<[T; 1]>>;

macro_rules! records {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Deserialize)]
        #[serde(bound(deserialize = "'de: 'a"))]
        #[allow(non_snake_case)]
        pub struct $name<'a> {
            $($(#[$attribute])* pub $field: $type),*
        }
    )*};
}

#[derive(Deserialize)]
pub struct Usage {
    #[serde(
        alias = "prompt_tokens",
        alias = "promptTokenCount",
        alias = "total_input_tokens",
        alias = "inputTokens"
    )]
    input_tokens: Option<u64>,
    #[serde(
        alias = "completion_tokens",
        alias = "candidatesTokenCount",
        alias = "total_output_tokens",
        alias = "outputTokens"
    )]
    output_tokens: Option<u64>,
}

#[derive(Deserialize)]
pub struct Nested {
    #[serde(alias = "tokens")]
    usage: Option<Usage>,
}

impl Summary {
    fn usage(&mut self, usage: Option<Usage>) {
        if let Some(usage) = usage {
            self.count(usage.input_tokens, usage.output_tokens);
        }
    }

    fn function(&mut self, function: Option<Function<'_>>) {
        if let Some(function) = function {
            self.call(function.name);
            self.arguments(function.arguments);
        }
    }
}

records! {
    Chat { choices: List<ChatChoice<'a>>, usage: Option<Usage>, x_groq: Option<Nested> }
    ChatChoice { index: Option<u32>, delta: Option<ChatDelta<'a>>, finish_reason: Text<'a> }
    ChatDelta { content: Option<Content<'a>>, reasoning: Text<'a>, reasoning_content: Text<'a>, tool_calls: List<Call<'a>> }
    Call { function: Option<Function<'a>> }
    Function { name: Text<'a>, #[serde(alias = "input")] arguments: Text<'a> }
    Part { text: Text<'a> }
    Named { name: Text<'a> }
}

/// A string, or a list of parts.
pub struct Content<'a>(Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Cow<'de, str>;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("content")
            }
            fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
                Ok(text.into())
            }
            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(text.to_owned().into())
            }
            fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Self::Value, A::Error> {
                let mut joined = Cow::default();
                while let Some(part) = parts.next_element::<Part<'de>>()? {
                    joined += part.text.unwrap_or_default().0;
                }
                Ok(joined)
            }
        }
        deserializer.deserialize_any(Either).map(Content)
    }
}

impl<'a> Event<'a> for Chat<'a> {
    fn add_to(self, summary: &mut Summary) {
        for choice in
            self.choices.into_iter().flatten().filter(|choice| choice.index.unwrap_or(0) == 0)
        {
            if let Some(delta) = choice.delta {
                summary.text(delta.content.map(|content| Str(content.0)));
                summary.reasoning(delta.reasoning_content.or(delta.reasoning));
                delta
                    .tool_calls
                    .into_iter()
                    .flatten()
                    .for_each(|call| summary.function(call.function));
            }
            summary.finish(choice.finish_reason);
        }
        summary.usage(self.usage.or(self.x_groq.and_then(|groq| groq.usage)));
    }
}

records! {
    Responses { r#type: Str<'a>, delta: Text<'a>, item: Option<Named<'a>>, response: Option<Status<'a>> }
    Status { status: Text<'a>, usage: Option<Usage> }
}

impl<'a> Event<'a> for Responses<'a> {
    fn add_to(self, summary: &mut Summary) {
        match &*self.r#type.0 {
            "response.output_text.delta" => summary.text(self.delta),
            "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
                summary.reasoning(self.delta)
            }
            "response.function_call_arguments.delta" => summary.arguments(self.delta),
            "response.output_item.added" => summary.call(self.item.and_then(|item| item.name)),
            _ => self.response.into_iter().for_each(|status| status.add_to(summary)),
        }
    }
}

impl<'a> Event<'a> for Status<'a> {
    fn add_to(self, summary: &mut Summary) {
        summary.finish(self.status);
        summary.usage(self.usage);
    }
}

records! {
    Anthropic { delta: Option<AnthropicDelta<'a>>, content_block: Option<Named<'a>>, message: Option<Nested>, usage: Option<Usage> }
    AnthropicDelta { text: Text<'a>, thinking: Text<'a>, partial_json: Text<'a>, stop_reason: Text<'a> }
}

impl<'a> Event<'a> for Anthropic<'a> {
    fn add_to(self, summary: &mut Summary) {
        if let Some(delta) = self.delta {
            summary.text(delta.text);
            summary.reasoning(delta.thinking);
            summary.arguments(delta.partial_json);
            summary.finish(delta.stop_reason);
        }
        summary.call(self.content_block.and_then(|block| block.name));
        summary.usage(self.usage.or(self.message.and_then(|message| message.usage)));
    }
}

records! {
    Gemini { candidates: List<Candidate<'a>>, usageMetadata: Option<Usage> }
    Candidate { content: Option<Parts<'a>>, finishReason: Option<IgnoredAny> }
    Parts { parts: List<GeminiPart<'a>> }
    GeminiPart { text: Text<'a>, thought: Option<bool>, functionCall: Option<Named<'a>> }
}

impl<'a> Event<'a> for Gemini<'a> {
    fn add_to(self, summary: &mut Summary) {
        for candidate in self.candidates.into_iter().flatten() {
            for part in candidate.content.and_then(|content| content.parts).into_iter().flatten() {
                if part.thought == Some(true) {
                    summary.reasoning(part.text)
                } else {
                    summary.text(part.text)
                }
                summary.call(part.functionCall.and_then(|call| call.name));
            }
            summary.finish(candidate.finishReason.map(|_| Str("finished".into())));
        }
        summary.usage(self.usageMetadata);
    }
}

records! {
    Interactions { delta: Option<StepDelta<'a>>, step: Option<Named<'a>>, interaction: Option<Status<'a>> }
    StepDelta { text: Text<'a>, content: Option<Part<'a>>, arguments: Text<'a> }
}

impl<'a> Event<'a> for Interactions<'a> {
    fn add_to(self, summary: &mut Summary) {
        if let Some(delta) = self.delta {
            summary.text(delta.text);
            summary.reasoning(delta.content.and_then(|content| content.text));
            summary.arguments(delta.arguments);
        }
        summary.call(self.step.and_then(|step| step.name));
        self.interaction.into_iter().for_each(|status| status.add_to(summary));
    }
}

records! {
    Ollama { message: Option<OllamaMessage<'a>>, response: Text<'a>, done_reason: Text<'a>, prompt_eval_count: Option<u64>, eval_count: Option<u64> }
    OllamaMessage { content: Text<'a>, thinking: Text<'a>, tool_calls: List<OllamaCall<'a>> }
    OllamaCall { function: Named<'a> }
}

impl<'a> Event<'a> for Ollama<'a> {
    fn add_to(self, summary: &mut Summary) {
        if let Some(message) = self.message {
            summary.text(message.content);
            summary.reasoning(message.thinking);
            message
                .tool_calls
                .into_iter()
                .flatten()
                .for_each(|call| summary.call(call.function.name));
        }
        summary.text(self.response);
        summary.finish(self.done_reason);
        summary.count(self.prompt_eval_count, self.eval_count);
    }
}

records! {
    Cohere { delta: Option<CohereDelta<'a>> }
    CohereDelta { message: Option<CohereMessage<'a>>, finish_reason: Text<'a>, usage: Option<Nested> }
    CohereMessage { content: Option<CohereContent<'a>>, tool_plan: Text<'a>, tool_calls: Option<Call<'a>> }
    CohereContent { text: Text<'a>, thinking: Text<'a> }
}

impl<'a> Event<'a> for Cohere<'a> {
    fn add_to(self, summary: &mut Summary) {
        let Some(delta) = self.delta else { return };
        if let Some(message) = delta.message {
            if let Some(content) = message.content {
                summary.text(content.text);
                summary.reasoning(content.thinking);
            }
            summary.reasoning(message.tool_plan);
            summary.function(message.tool_calls.and_then(|call| call.function));
        }
        summary.finish(delta.finish_reason);
        summary.usage(delta.usage.and_then(|usage| usage.usage));
    }
}

records! {
    Converse { #[serde(alias = "start")] delta: Option<ConverseDelta<'a>>, stopReason: Text<'a>, usage: Option<Usage> }
    ConverseDelta { text: Text<'a>, reasoningContent: Option<Part<'a>>, toolUse: Option<Function<'a>> }
    Wrapper { bytes: Str<'a> }
    OtherFamily {
        #[serde(alias = "contentBlockStart", alias = "messageStop", alias = "metadata")] contentBlockDelta: Option<Converse<'a>>,
        #[serde(alias = "outputText")] generation: Text<'a>,
        #[serde(alias = "completionReason")] stop_reason: Text<'a>,
        #[serde(alias = "inputTextTokenCount")] prompt_token_count: Option<u64>,
        #[serde(alias = "totalOutputTextTokenCount")] generation_token_count: Option<u64>,
    }
}

impl<'a> Event<'a> for Converse<'a> {
    fn add_to(self, summary: &mut Summary) {
        if let Some(delta) = self.delta {
            summary.text(delta.text);
            summary.reasoning(delta.reasoningContent.and_then(|reasoning| reasoning.text));
            summary.function(delta.toolUse);
        }
        summary.finish(self.stopReason);
        summary.usage(self.usage);
    }
}

/// Nova, Titan or Llama.
impl<'a> Event<'a> for OtherFamily<'a> {
    fn add_to(self, summary: &mut Summary) {
        self.contentBlockDelta.into_iter().for_each(|event| event.add_to(summary));
        summary.text(self.generation);
        summary.finish(self.stop_reason);
        summary.count(self.prompt_token_count, self.generation_token_count);
    }
}
