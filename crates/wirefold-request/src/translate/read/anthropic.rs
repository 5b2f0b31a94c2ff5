//! Anthropic Messages.

use super::call_id;
use super::reader::{
    Claim, Reader, from_url, media_part, mime, parts_for, push_signature, push_text, type_of,
};
use crate::block::Source as SourceKind;
use crate::lookup::{Lookup, Value};
use crate::translate::conversation::{
    Arguments, Body, Call, Choice, Format, Media, Mode, Outcome, Part, Reasoning, Role, Source,
    Tool, Turn, Wish,
};
use crate::translate::schema::Schema;
use crate::translate::translation::ToolKind;

/// It changes with every request, and so would defeat a server's prefix cache.
const BILLING_HEADER: &str = "x-anthropic-billing-header:";

type Parts<'a> = Vec<Part<'a>>;
type ReadBlock<'a> = fn(&mut Reader<'a, '_>, Value<'a>, &mut Parts<'a>);

pub(super) fn read<'a>(r: &mut Reader<'a, '_>, root: Value<'a>) {
    r.read.system = content(r, root.get("system"), system_block);
    let messages = root.claim("messages").items();
    r.read.turns = Vec::with_capacity(messages.clone().count());
    messages.for_each(|it| message(r, it));
    r.list(root.get("tools")).for_each(|it| tool(r, it));
    r.list(root.get("mcp_servers")).for_each(|it| r.server_tool(it, false, None));
    r.read.choice = root.claim_object("tool_choice").and_then(|it| choice(r, it));
    settings(r, root);
}

fn message<'a>(r: &mut Reader<'a, '_>, message: Value<'a>) {
    let (role, each): (_, ReadBlock<'a>) = match &*message.claim("role").tag() {
        "user" => (Role::User, user_block),
        "assistant" => (Role::Assistant, assistant_block),
        "system" => (Role::System, system_block),
        _ => return r.reports.add(message, "dropped: its role is not user, assistant or system"),
    };
    let given = message.get("content");
    let turn = Turn::new(message, role, content(r, given, each));
    r.read.turns.push(Turn { is_plain: given.is_string(), ..turn });
    r.rest(message);
}

fn content<'a>(r: &mut Reader<'a, '_>, content: Value<'a>, each: ReadBlock<'a>) -> Parts<'a> {
    let mut parts = parts_for(content);
    append_content(r, content, each, &mut parts);
    parts
}

fn append_content<'a>(
    r: &mut Reader<'a, '_>,
    content: Value<'a>,
    each: ReadBlock<'a>,
    parts: &mut Parts<'a>,
) {
    match content.claimed_text() {
        Some(text) => push_text(content, text, parts),
        None => r.list(content).for_each(|block| each(r, block, parts)),
    }
}

/// Reads a text block, and gives `None` for any other.
fn text<'a>(r: &mut Reader<'a, '_>, block: Value<'a>, parts: &mut Parts<'a>) -> Option<()> {
    let text = block.get("type").is("text").then(|| block.claim_text("text"))??;
    let start = parts.len();
    push_text(block, text, parts);
    r.close(block, &mut parts[start..]);
    Some(())
}

fn system_block<'a>(r: &mut Reader<'a, '_>, block: Value<'a>, parts: &mut Parts<'a>) {
    let head = block.get_text("text").unwrap_or_default().head(BILLING_HEADER.len());
    if head.starts_with(BILLING_HEADER) {
        r.reports.add(block, "dropped: a billing header would defeat prefix caching");
    } else if text(r, block, parts).is_none() {
        r.reports.add(block, "dropped: a system message holds only text");
    }
}

fn assistant_block<'a>(r: &mut Reader<'a, '_>, block: Value<'a>, parts: &mut Parts<'a>) {
    let read = match &*block.get("type").tag() {
        "text" => text(r, block, parts),
        "tool_use" => call(r, block, parts),
        "thinking" => block.claim_text("thinking").map(|text| {
            parts.push(Part::new(block, Body::Reasoning(text.into())));
            push_signature(block, block.get("signature"), parts);
            r.close(block, &mut []);
        }),
        "redacted_thinking" => block.get("data").has_text().then(|| {
            parts.push(Part::new(block, Body::Redacted));
            push_signature(block, block.get("data"), parts);
        }),
        // The client may have dropped the turns that this sums up.
        "compaction" => block.claim_text("content").map(|summary| {
            push_text(block, summary, parts);
            r.reports.add(block, "replaced by the text of its summary");
        }),
        _ => None,
    };
    if read.is_none() {
        r.reports.add(block, "dropped: only an assistant's text, reasoning and calls are kept");
    }
}

fn call<'a>(r: &mut Reader<'a, '_>, block: Value<'a>, parts: &mut Parts<'a>) -> Option<()> {
    let (id, name) = (call_id::original(block.claim_word("id")?), block.claim_word("name")?);
    let input = block.claim("input");
    if !input.is_present() {
        r.reports.add(block, "invented empty arguments: the call has no input");
    }
    let arguments = if input.is_present() { Arguments::Value(input) } else { Arguments::Empty };
    parts.push(Part::new(block, Body::Call(Call { id, name, namespace: None, arguments })));
    r.close(block, parts);
    Some(())
}

fn user_block<'a>(r: &mut Reader<'a, '_>, block: Value<'a>, parts: &mut Parts<'a>) {
    if !block.get("type").is("tool_result") {
        return content_block(r, block, parts);
    }
    let outcome = Outcome {
        id: call_id::original(block.claim_word("tool_use_id").unwrap_or_default()),
        name: "".into(),
        is_error: failure(block).is_some(),
        parts: content(r, block.get("content"), content_block),
    };
    let mark = outcome.parts.iter().rev().find_map(|part| part.mark);
    parts.push(Part { mark, ..Part::new(block, Body::Result(outcome)) });
    r.close(block, parts);
}

/// The member that says that a result's tool failed.
fn failure(result: Value<'_>) -> Option<Value<'_>> {
    let (flag, status) = (result.claim("is_error"), result.claim("status"));
    flag.is_true().then_some(flag).or(status.is("failed").then_some(status))
}

/// A block of a user's message or of a result. The check has passed, so its payload is sound.
fn content_block<'a>(r: &mut Reader<'a, '_>, block: Value<'a>, parts: &mut Parts<'a>) {
    let start = parts.len();
    let read = match &*block.get("type").tag() {
        "image" => media(r, block, "image/jpeg").map(|image| parts.push(image)),
        "document" => document(r, block, parts),
        "tool_reference" => block.claim_text("tool_name").map(|name| {
            parts.push(Part::text(block, format!("[tool available: {name}]")));
            r.reports.add(block, "replaced by a note that names the tool");
        }),
        "search_result" => {
            let [title, source] = ["title", "source"].map(|it| block.claim_text(it).unwrap_or(""));
            parts.push(Part::text(block, format!("[search result: {title} ({source})]")));
            append_content(r, block.get("content"), only_text, parts);
            Some(())
        }
        "tool_result" => {
            block.claim("tool_use_id");
            if let Some(flag) = failure(block) {
                r.reports.add(flag, "dropped: a nested result is flattened");
            }
            append_content(r, block.get("content"), content_block, parts);
            Some(())
        }
        _ => return only_text(r, block, parts),
    };
    match read {
        Some(()) => r.close(block, &mut parts[start..]),
        None => r.unsupported(block, type_of(block), parts),
    }
}

fn only_text<'a>(r: &mut Reader<'a, '_>, block: Value<'a>, parts: &mut Parts<'a>) {
    if text(r, block, parts).is_none() {
        r.unsupported(block, type_of(block), parts);
    }
}

fn media<'a>(r: &mut Reader<'a, '_>, block: Value<'a>, usual: &'static str) -> Option<Part<'a>> {
    let source = block.claim("source");
    let media = match SourceKind::of(source) {
        SourceKind::Base64 => {
            let data = Source::Base64(source.claim_text("data")?);
            Media::new(mime(source.claim("media_type").tag()), data)
        }
        SourceKind::Url => from_url(source.get("url"), usual)?,
        _ => return None,
    };
    r.close(source, &mut []);
    Some(media_part(block, media))
}

fn document<'a>(r: &mut Reader<'a, '_>, block: Value<'a>, parts: &mut Parts<'a>) -> Option<()> {
    let source = block.claim("source");
    let mut inside = match SourceKind::of(source) {
        SourceKind::Text => {
            source.claim("media_type");
            source.get("data").is_string().then(|| content(r, source.get("data"), only_text))?
        }
        SourceKind::Content => content(r, source.get("content"), content_block),
        _ => vec![media(r, block, "application/pdf")?],
    };
    r.close(source, &mut []);
    for key in ["title", "context"] {
        if let Some(text) = block.claim_text(key).filter(|text| !text.is_empty()) {
            parts.push(Part::text(block, format!("[document {key}: {text}]")));
        }
    }
    parts.append(&mut inside);
    Some(())
}

fn tool<'a>(r: &mut Reader<'a, '_>, at: Value<'a>) {
    let kind = at.claim("type");
    let is_custom = !kind.is_present() || kind.is("custom");
    let Some(name) = at.claim_word("name").filter(|_| is_custom) else {
        return r.server_tool(
            at,
            kind.tag().starts_with("web_search"),
            at.given("allowed_domains"),
        );
    };
    let tool = Tool {
        description: at.claim_text("description").map(Into::into),
        schema: at.claim_object("input_schema").map(Schema::Given),
        strict: at.claim_flag("strict"),
        mark: r.mark(at),
        ..Tool::new(at, ToolKind::Function, name)
    };
    r.read.tools.push(tool);
    r.rest(at);
}

fn choice<'a>(r: &mut Reader<'a, '_>, at: Value<'a>) -> Option<Choice<'a>> {
    let serial = at.claim("disable_parallel_tool_use");
    r.read.settings.serial_calls = serial.is_true().then_some(serial);
    let (mode, name) = match &*at.claim("type").tag() {
        "auto" => (Mode::Auto, None),
        "any" => (Mode::Required, None),
        "none" => (Mode::None, None),
        "tool" if at.get("name").is_string() => (Mode::Required, at.claim_word("name")),
        _ => {
            r.reports.add(at, "dropped: it is not a known kind of tool choice");
            return None;
        }
    };
    r.rest(at);
    Some(Choice { at, mode, among: Vec::from_iter(name.map(|name| (None, name))) })
}

fn settings<'a>(r: &mut Reader<'a, '_>, root: Value<'a>) {
    r.read.settings.max_tokens = r.count(root.get("max_tokens"));
    r.read.settings.temperature = r.number(root.get("temperature"));
    r.read.settings.top_p = r.number(root.get("top_p"));
    r.read.settings.top_k = r.count(root.get("top_k"));
    r.stream_flag(root);
    r.stop_sequences(root.get("stop_sequences"));
    root.claim_object("output_config");
    let config = root.get("output_config");
    r.read.settings.wish = wish(r, root.get("thinking"), config.get("effort"));
    r.read.settings.format = format(r, config.claim("format"), root.claim("output_format"));
    r.rest(config);
}

fn wish<'a>(r: &mut Reader<'a, '_>, thinking: Value<'a>, effort: Value<'a>) -> Option<Wish<'a>> {
    let asked = match &*thinking.claim("type").tag() {
        "disabled" | "between_tools" => Reasoning::Off,
        "enabled" | "adaptive" => match r.count(thinking.get("budget_tokens")) {
            Some(budget) => Reasoning::Budget(budget.value as u64),
            None => Reasoning::Adaptive,
        },
        _ => {
            let reasoning = r.effort(effort)?;
            return Some(Wish { at: effort, also_at: None, reasoning, is_shown: false });
        }
    };
    let is_shown = !thinking.claim("display").is("omitted");
    r.rest(thinking.take());
    let level = if asked == Reasoning::Off { None } else { r.effort(effort) };
    let (also_at, reasoning) = (level.map(|_| effort), level.unwrap_or(asked));
    Some(Wish { at: thinking, also_at, reasoning, is_shown })
}

fn format<'a>(r: &mut Reader<'a, '_>, newer: Value<'a>, older: Value<'a>) -> Option<Format<'a>> {
    if newer.is_present() && older.is_present() {
        r.reports.add(older, "dropped: output_config.format takes its place");
    }
    let at = Some(newer.or(older)).filter(|at| at.is_present())?;
    let Some(schema) = at.claim_object("schema").filter(|_| at.claim("type").is("json_schema"))
    else {
        r.reports.add(at, "dropped: it is not a json_schema format with a schema");
        return None;
    };
    r.rest(at);
    let schema = Some(Schema::Given(schema));
    Some(Format { at, schema, name: None, description: None, strict: Some(true) })
}
