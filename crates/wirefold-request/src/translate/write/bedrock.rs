//! Amazon Bedrock's Converse.

use super::pieces;
use crate::report::Reports;
use crate::translate::conversation::{
    Body, Choice, Conversation, Mark, Media, MediaKind, Mode, Outcome, Part, Settings, Tool, json,
};
use crate::translate::json::{Members, Out};
use crate::translate::schema::NO_ARGUMENTS;

pub(super) fn write<'a>(
    conversation: &Conversation<'a>,
    is_claude: bool,
    out: &mut Out<'_>,
    reports: &mut Reports<'a>,
) {
    let mut blocks = Blocks { reports, documents: 0 };
    if !conversation.system.is_empty() {
        out.plain_key("system").array(|out| blocks.marked(&conversation.system, out));
    }
    // The roles must alternate.
    out.objects("messages", conversation.turns.chunk_by(|a, b| a.role == b.role), |out, turns| {
        out.text("role", turns[0].role.name());
        out.plain_key("content")
            .array(|out| turns.iter().for_each(|turn| blocks.marked(&turn.parts, out)));
    });
    if !conversation.tools.is_empty() {
        out.nest("toolConfig", |out| {
            out.plain_key("tools")
                .array(|out| conversation.tools.iter().for_each(|it| tool(it, out)));
            conversation.choice.as_ref().map(|it| out.nest("toolChoice", |out| choice(it, out)));
        });
    }
    settings(&conversation.settings, is_claude, out);
}

struct Blocks<'a, 'r> {
    reports: &'r mut Reports<'a>,
    /// Each needs a name of its own.
    documents: usize,
}

impl<'a> Blocks<'a, '_> {
    fn marked(&mut self, parts: &[Part<'a>], out: &mut Out<'_>) {
        for part in parts {
            out.object(|out| self.block(part, out));
            mark(part.mark, out);
        }
    }

    fn block(&mut self, part: &Part<'a>, out: &mut Out<'_>) {
        match &part.body {
            Body::Text(text) => out.text("text", text),
            Body::Media(media) => self.media(media, out),
            Body::Reasoning(text) => out.nest("reasoningContent", |out| {
                out.nest("reasoningText", |out| {
                    out.text("text", text).text_if("signature", part.signature());
                });
            }),
            Body::Redacted | Body::Signature(_) => out.nest("reasoningContent", |out| {
                _ = out.text_if("redactedContent", part.signature())
            }),
            Body::Call(call) => out.nest("toolUse", |out| {
                out.text("toolUseId", &call.id).text("name", &call.name);
                pieces::arguments_as_object(
                    part,
                    call.arguments,
                    out.plain_key("input"),
                    self.reports,
                );
            }),
            Body::Result(outcome) => out.nest("toolResult", |out| self.result(outcome, out)),
        };
    }

    fn result(&mut self, outcome: &Outcome<'a>, out: &mut Out<'_>) {
        out.text("toolUseId", &outcome.id).text_if("status", outcome.is_error.then_some("error"));
        if outcome.parts.is_empty() {
            out.objects("content", [pieces::EMPTY_RESULT], |out, text| _ = out.text("text", text));
        } else {
            out.objects("content", &outcome.parts, |out, part| self.block(part, out));
        }
    }

    fn media<'o, 'b>(&mut self, media: &Media<'_>, out: &'o mut Out<'b>) -> &'o mut Out<'b> {
        let key = match media.kind() {
            MediaKind::Image => "image",
            MediaKind::Audio => "audio",
            MediaKind::Video => "video",
            MediaKind::Pdf | MediaKind::OtherFile => "document",
        };
        out.nest(key, |out| {
            if key == "document" {
                self.documents += 1;
                out.text("name", &format!("document {}", self.documents));
            }
            out.text_if("format", media.format())
                .nest("source", |out| pieces::base64("bytes", media, out));
        })
    }
}

fn mark(mark: Option<Mark>, out: &mut Out<'_>) {
    if let Some(mark) = mark {
        out.object(|out| {
            out.nest("cachePoint", |out| {
                _ = out.text("type", "default").text_if("ttl", mark.ttl())
            });
        });
    }
}

fn tool(tool: &Tool<'_>, out: &mut Out<'_>) {
    let schema = tool.schema.as_ref().map_or(NO_ARGUMENTS.into(), |it| it.json());
    out.object(|out| {
        out.nest("toolSpec", |out| {
            out.text("name", tool.upstream_name())
                .text_if("description", tool.description.as_deref().filter(|it| !it.is_empty()))
                .nest("inputSchema", |out| _ = out.plain_key("json").raw(&schema))
                .raw_if("strict", (tool.strict == Some(true)).then_some("true"));
        });
    });
    mark(tool.mark, out);
}

fn choice(choice: &Choice<'_>, out: &mut Out<'_>) {
    match (choice.forced(), choice.mode) {
        (Some(name), _) => out.nest("tool", |out| _ = out.text("name", name)),
        (None, Mode::Required) => out.plain_key("any").raw("{}"),
        (None, _) => out.plain_key("auto").raw("{}"),
    };
}

fn settings(settings: &Settings<'_>, is_claude: bool, out: &mut Out<'_>) {
    out.nest("inferenceConfig", |out| {
        out.raw_if("maxTokens", json(&settings.max_tokens))
            .raw_if("temperature", json(&settings.temperature))
            .raw_if("topP", json(&settings.top_p));
        pieces::stop("stopSequences", settings, out);
    });
    if settings.reasoning.is_some() {
        out.nest("additionalModelRequestFields", |out| {
            if !is_claude {
                out.text_if("reasoning_effort", pieces::openai_effort(settings));
            } else if let Some(effort) = pieces::claude_thinking(settings, out) {
                out.nest("output_config", |out| _ = out.text("effort", effort));
            }
        });
    }
    let Some((format, schema)) =
        settings.format.as_ref().and_then(|it| Some((it, it.schema.as_ref()?)))
    else {
        return;
    };
    let definition = |out: &mut Out<'_>| {
        out.text("name", format.name.unwrap_or("response"));
        out.text_if("description", pieces::description(format))
            .plain_key("schema")
            .string(&schema.json());
    };
    out.nest("outputConfig", |out| {
        out.nest("textFormat", |out| {
            out.text("type", "json_schema")
                .nest("structure", |out| _ = out.nest("jsonSchema", definition));
        });
    });
}
