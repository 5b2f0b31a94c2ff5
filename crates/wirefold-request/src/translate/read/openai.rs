//! What Chat Completions and Responses have in common. Where chat nests a thing's members under its
//! type, as in `{"type": "function", "function": {...}}`, Responses has them beside it.

use super::reader::{Claim, Reader, from_url, media_part, parts_for, push_text, type_of};
use crate::lookup::{Lookup, Value};
use crate::translate::conversation::{
    Arguments, Body, Call, Choice, Format, Media, Mode, Outcome, Part, Role, Source, Tool, Turn,
};
use crate::translate::json::{Str, escaped};
use crate::translate::schema::Schema;
use crate::translate::translation::ToolKind;

const ONE_STRING: &str = r#"{"type":"object","properties":{"input":{"type":"string"}},"required":["input"],"additionalProperties":false}"#;

/// The object that has the members of a typed thing.
pub(super) fn inner(outer: Value<'_>) -> Value<'_> {
    outer.claim_object(&outer.claim("type").tag()).unwrap_or(outer)
}

pub(super) fn settings<'a>(r: &mut Reader<'a, '_>, root: Value<'a>) {
    r.read.settings.temperature = r.number(root.get("temperature"));
    r.read.settings.top_p = r.number(root.get("top_p"));
    r.stream_flag(root);
    if root.claim_flag("parallel_tool_calls") == Some(false) {
        r.read.settings.serial_calls = root.given("parallel_tool_calls");
    }
    // Nothing is stored anywhere else.
    if !root.get("store").is_true() {
        root.claim_flag("store");
    }
}

pub(super) fn role(message: Value<'_>) -> Option<Role> {
    let name = message.claim("role").tag();
    let roles = [Role::User, Role::Assistant, Role::System, Role::Developer];
    roles.into_iter().find(|role| role.name() == name)
}

/// A turn of a user or of the system. Only a user's can hold media.
pub(super) fn prompt<'a>(r: &mut Reader<'a, '_>, message: Value<'a>, role: Role) {
    let given = message.get("content");
    let parts = content(r, given);
    let has_media = role != Role::User && parts.iter().any(|part| part.as_media().is_some());
    if has_media {
        r.reports.add(message, "made a user message: a system message holds only text");
    }
    let turn = Turn::new(message, if has_media { Role::User } else { role }, parts);
    r.read.turns.push(Turn { is_plain: given.is_string(), ..turn });
}

pub(super) fn content<'a>(r: &mut Reader<'a, '_>, content: Value<'a>) -> Vec<Part<'a>> {
    let mut parts = parts_for(content);
    match content.claimed_text() {
        Some(text) => push_text(content, text, &mut parts),
        None => content.take().one_or_many().for_each(|it| part(r, it, &mut parts)),
    }
    parts
}

fn part<'a>(r: &mut Reader<'a, '_>, at: Value<'a>, parts: &mut Vec<Part<'a>>) {
    let start = parts.len();
    let kind = at.get("type").tag();
    let implied =
        ["text", "image_url"].into_iter().find(|key| kind.is_empty() && at.given(key).is_some());
    let read = match implied.unwrap_or(&kind) {
        "" if at.is_string() => at.claimed_text().map(|text| push_text(at, text, parts)),
        "text" | "input_text" | "output_text" => at.claim_text("text").map(|text| {
            let lists = [at.get("annotations"), at.get("logprobs")];
            lists.into_iter().filter(|list| !list.is_filled()).for_each(|list| _ = list.take());
            push_text(at, text, parts);
        }),
        "refusal" => at.claim_text("refusal").map(|text| push_text(at, text, parts)),
        "image_url" | "input_image" | "computer_screenshot" => {
            image(r, at).map(|it| parts.push(media_part(at, it)))
        }
        "file" | "input_file" => file(r, at).map(|it| parts.push(media_part(at, it))),
        "input_audio" => audio(r, at).map(|it| parts.push(media_part(at, it))),
        // What a shell tool printed has no type.
        "" if at.is_object() => {
            return parts.push(Part::text(at, escaped(&at.compact())));
        }
        _ => None,
    };
    match read {
        Some(()) => r.close(at, &mut parts[start..]),
        None => r.unsupported(at, type_of(at), parts),
    }
}

fn image<'a>(r: &mut Reader<'a, '_>, at: Value<'a>) -> Option<Media<'a>> {
    let nested = at.claim_object("image_url");
    let url = nested.map_or(at.get("image_url"), |nested| nested.get("url"));
    let mut image = from_url(url, "image/jpeg")?;
    let detail = nested.unwrap_or(at).get("detail");
    if r.profile.image_detail {
        image.detail = ["auto", "low", "high", "original"].into_iter().find(|it| detail.is(it));
        image.detail.map(|_| detail.take());
    }
    nested.inspect(|&nested| r.rest(nested));
    Some(image)
}

fn file<'a>(r: &mut Reader<'a, '_>, at: Value<'a>) -> Option<Media<'a>> {
    let nested = at.claim_object("file");
    let file = nested.unwrap_or(at);
    let media = ["file_data", "file_url"].into_iter();
    let media = media.filter_map(|key| from_url(file.get(key), "application/pdf")).next()?;
    let filename = file.claim_text("filename").filter(|name| !name.is_empty());
    nested.inspect(|&nested| r.rest(nested));
    Some(Media { filename, ..media })
}

fn audio<'a>(r: &mut Reader<'a, '_>, at: Value<'a>) -> Option<Media<'a>> {
    let audio = at.claim_object("input_audio")?;
    let mime = match audio.claim_word("format")? {
        format if format == "mp3" => "audio/mpeg".into(),
        format => format!("audio/{format}"),
    };
    let data = audio.claim_text("data")?;
    r.rest(audio);
    Some(Media::new(mime, Source::Base64(data)))
}

/// A call whose name and arguments, or a custom tool's input, are members of `holder`.
pub(super) fn call<'a>(at: Value<'a>, holder: Value<'a>, id: Option<Str<'a>>) -> Option<Part<'a>> {
    let given = holder.claim("arguments");
    let arguments = match (holder.claim_text("input"), given.claimed_text()) {
        (Some(input), _) => Arguments::Input(input),
        (None, Some(json)) if !json.trim().is_empty() => Arguments::Json(json),
        (None, None) if given.is_present() => Arguments::Value(given),
        _ => Arguments::Empty,
    };
    let name = holder.claim_word("name")?;
    let namespace = holder.claim_text("namespace").filter(|name| !name.is_empty());
    Some(Part::new(at, Body::Call(Call { id: id.unwrap_or_default(), name, namespace, arguments })))
}

pub(super) fn result<'a>(
    r: &mut Reader<'a, '_>,
    at: Value<'a>,
    id: Option<Str<'a>>,
    parts: Vec<Part<'a>>,
) {
    let (id, name) = (id.unwrap_or_default(), at.claim_word("name").unwrap_or_default());
    let mark = parts.iter().rev().find_map(|part| part.mark);
    let result = Part::new(at, Body::Result(Outcome { id, name, is_error: false, parts }));
    r.read.turns.push(Turn::new(at, Role::User, vec![Part { mark, ..result }]));
}

/// Reads a function or a custom tool. Any other is a server's.
pub(super) fn tool<'a>(r: &mut Reader<'a, '_>, at: Value<'a>, namespace: Option<&'a str>) {
    let (kind, holder) = (at.get("type").tag(), inner(at));
    let holder = at.claim_object("function").unwrap_or(holder);
    let tool = match (&*kind, holder.claim_word("name")) {
        ("function" | "", Some(name)) => function(at, holder, ToolKind::Function, name),
        ("custom", Some(name)) => custom(r, at, holder, name),
        ("tool_search", _) if at.claim("execution").is("client") => {
            function(at, at, ToolKind::Search, kind)
        }
        _ => {
            let domains = at.get("filters").given("allowed_domains");
            return r.server_tool(at, kind.starts_with("web_search"), domains);
        }
    };
    let mark = r.mark(at);
    r.read.tools.push(Tool { namespace, mark, ..tool });
    r.rest(holder);
    r.rest(at);
}

fn function<'a>(at: Value<'a>, holder: Value<'a>, kind: ToolKind, name: Str<'a>) -> Tool<'a> {
    Tool {
        description: holder.claim_text("description").map(Into::into),
        schema: holder.claim_object("parameters").map(Schema::Given),
        strict: holder.claim_flag("strict"),
        ..Tool::new(at, kind, name)
    }
}

fn custom<'a>(r: &mut Reader<'a, '_>, at: Value<'a>, holder: Value<'a>, name: Str<'a>) -> Tool<'a> {
    let mut description = holder.claim_text("description").unwrap_or_default().to_owned();
    let grammar = inner(holder.claim("format"));
    if let Some(definition) = grammar.claim_text("definition") {
        let syntax = grammar.claim_text("syntax").unwrap_or("formal");
        description += if description.is_empty() { "" } else { "\\n\\n" };
        description += &format!("The input must follow this {syntax} grammar:\\n{definition}");
    }
    r.reports.add(at, "replaced by a function that takes one string, named input");
    Tool {
        description: Some(description.into()),
        schema: Some(Schema::Made(ONE_STRING.into())),
        ..Tool::new(at, ToolKind::Custom, name)
    }
}

pub(super) fn choice<'a>(r: &mut Reader<'a, '_>, at: Value<'a>) -> Option<Choice<'a>> {
    if !at.is_present() {
        return None;
    }
    let mode = |value: Value<'_>| match &*value.tag() {
        "auto" => Some(Mode::Auto),
        "none" => Some(Mode::None),
        "required" | "any" => Some(Mode::Required),
        _ => None,
    };
    let named = |tool: Value<'a>| {
        let holder = tool.claim_object("function").unwrap_or(inner(tool));
        let name = holder.claim_word("name").or_else(|| tool.claim_word("type"));
        Some((holder.claim_text("namespace"), name?))
    };
    let read = if at.take().get("type").is("allowed_tools") {
        let among = inner(at).get("tools").items().filter_map(named).collect();
        Some((mode(inner(at).get("mode")).unwrap_or(Mode::Auto), among))
    } else if let Some(mode) = mode(at).or(mode(at.get("type"))) {
        Some((mode, Vec::new()))
    } else {
        named(at).map(|tool| (Mode::Required, vec![tool]))
    };
    if read.is_none() {
        r.reports.add(at, "dropped: it is not a known kind of tool choice");
    }
    read.map(|(mode, among)| Choice { at, mode, among })
}

pub(super) fn format<'a>(r: &mut Reader<'a, '_>, at: Value<'a>) -> Option<Format<'a>> {
    let holder = at.is_object().then(|| inner(at))?;
    let schema = match &*at.get("type").tag() {
        "json_schema" => holder.claim_object("schema").map(Schema::Given),
        "json_object" => None,
        "text" => {
            at.take();
            return None;
        }
        _ => return None,
    };
    let description = holder.get("description");
    let format = Format {
        at: at.take(),
        schema,
        name: holder.claim_text("name"),
        description: description.claimed_text().map(|_| description),
        strict: holder.claim_flag("strict"),
    };
    r.rest(holder);
    r.rest(at);
    Some(format)
}
