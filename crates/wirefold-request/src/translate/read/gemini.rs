//! Gemini's `generateContent`, which takes every key in camel case or in snake case.

use super::google_schema;
use super::reader::{Claim, Reader, linked, media_part, mime, push_signature, push_text};
use crate::lookup::{Lookup, Value};
use crate::translate::conversation::{
    Arguments, Body, Call, Choice, Format, Media, Mode, Outcome, Part, Reasoning, Role, Source,
    Tool, Turn, UNKNOWN_TYPE, Wish,
};
use crate::translate::json::escaped;
use crate::translate::schema::Schema;
use crate::translate::translation::ToolKind;

#[inline(always)]
fn either<'a>(object: Value<'a>, camel: &str, snake: &str) -> Value<'a> {
    object.get(camel).or(object.get(snake))
}

pub(super) fn read<'a>(r: &mut Reader<'a, '_>, root: Value<'a>) {
    system(r, either(root, "systemInstruction", "system_instruction").take());
    let contents = root.claim("contents");
    r.read.turns = Vec::with_capacity(contents.items().count());
    contents.one_or_many().for_each(|it| content(r, it));
    root.claim("tools").one_or_many().for_each(|it| tools(r, it));
    let config = either(root, "toolConfig", "tool_config");
    if config.is_object() {
        r.read.choice =
            choice(r, either(config, "functionCallingConfig", "function_calling_config"));
        r.rest(config.take());
    }
    let config = either(root, "generationConfig", "generation_config");
    if config.is_object() {
        settings(r, config.take());
    }
}

/// A content's parts. It may also be one bare part or string.
fn parts_of(content: Value<'_>) -> Value<'_> {
    let is_bare = content.member("parts").is_none() && content.member("role").is_none();
    if is_bare { content } else { content.claim("parts") }
}

fn system<'a>(r: &mut Reader<'a, '_>, instruction: Value<'a>) {
    for part in parts_of(instruction).one_or_many() {
        match part.claimed_text().or_else(|| part.claim_text("text")) {
            Some(text) => {
                push_text(part, text, &mut r.read.system);
                r.rest(part);
            }
            None => r.reports.add(part, "dropped: a system message holds only text"),
        }
    }
}

fn content<'a>(r: &mut Reader<'a, '_>, content: Value<'a>) {
    let mut role = match &*content.claim("role").tag() {
        "model" | "assistant" | "MODEL" => Role::Assistant,
        "system" => Role::System,
        _ => Role::User,
    };
    let (given, mut count) = (parts_of(content), 0);
    // Gemini is lenient about the role beside a call or a result.
    for part in given.one_or_many() {
        count += 1;
        if either(part, "functionResponse", "function_response").is_object() {
            role = Role::User;
        } else if either(part, "functionCall", "function_call").is_object() {
            // Its signature takes room too.
            (role, count) = (Role::Assistant, count + 1);
        }
    }
    // Clients keep a streamed turn as it came, with a content for each chunk.
    let earlier = r.read.turns.pop_if(|last| role == Role::Assistant && last.role == role);
    let mut turn = earlier.unwrap_or_else(|| Turn::new(content, role, Vec::with_capacity(count)));
    given.one_or_many().for_each(|at| part(r, at, role, &mut turn.parts));
    if role == Role::System && turn.parts.iter().any(|part| part.as_text().is_none()) {
        turn.role = Role::User;
    }
    turn.is_plain = matches!(&turn.parts[..], [only] if only.as_text().is_some());
    r.read.turns.push(turn);
    if content.member("parts").is_some() {
        r.rest(content);
    }
}

fn part<'a>(r: &mut Reader<'a, '_>, at: Value<'a>, role: Role, parts: &mut Vec<Part<'a>>) {
    let signature = either(at, "thoughtSignature", "thought_signature");
    let is_models = role == Role::Assistant;
    let is_thought = at.claim_flag("thought") == Some(true);
    let (call, response) = (
        either(at, "functionCall", "function_call"),
        either(at, "functionResponse", "function_response"),
    );
    let text = at.claimed_text().or_else(|| at.claim_text("text"));
    if let Some(text) = text.filter(|text| !text.is_empty()) {
        if is_models { push_chunk(at, text, is_thought, parts) } else { push_text(at, text, parts) }
    } else if let Some(name) = call.claim_word("name").filter(|_| is_models) {
        let arguments =
            call.given("args").map_or(Arguments::Empty, |it| Arguments::Value(it.take()));
        let id = call.claim_word("id").unwrap_or_default();
        parts.push(Part::new(at, Body::Call(Call { id, name, namespace: None, arguments })));
        r.rest(call.take());
    } else if response.is_object() && !is_models {
        parts.push(Part::new(at, Body::Result(outcome(r, response.take()))));
    } else if !media(r, at, parts) && !signature.is_present() && text.is_none() {
        return r.reports.add(at, "dropped: this kind of part is not translated");
    }
    if is_models {
        push_signature(signature, signature, parts);
    }
    r.rest(at);
}

/// Adds a piece of a model's text or thought, which goes on from the piece before it.
fn push_chunk<'a>(at: Value<'a>, text: &'a str, is_thought: bool, parts: &mut Vec<Part<'a>>) {
    let mut recent = parts.iter_mut().rev().take(2).map(|part| &mut part.body);
    match (recent.find(|body| !matches!(body, Body::Signature(_))), is_thought) {
        (Some(Body::Text(earlier)), false) => earlier.to_mut().push_str(text),
        (_, false) => parts.push(Part::text(at, text)),
        (_, true) => parts.push(Part::new(at, Body::Reasoning(text.into()))),
    }
}

/// Reads a part that is a file, and tells whether it was one.
fn media<'a>(r: &mut Reader<'a, '_>, at: Value<'a>, parts: &mut Vec<Part<'a>>) -> bool {
    let blob = either(at, "inlineData", "inline_data").or(either(at, "fileData", "file_data"));
    if !blob.is_object() {
        return false;
    }
    let declared = mime(either(blob.take(), "mimeType", "mime_type").take().tag());
    let (data, uri) = (blob.get("data"), either(blob, "fileUri", "file_uri"));
    let media = if let Some(text) = data.claimed_text() {
        let digits = if data.has_escape() { escaped(&data.tag()) } else { text.into() };
        Media::new(declared, Source::LooseBase64(digits))
    } else if let Some(url) = is_public(&uri.tag()).then(|| uri.claimed_text()).flatten() {
        let guess = || linked(url, UNKNOWN_TYPE);
        if declared.is_empty() { guess() } else { Media::new(declared, Source::Url(url)) }
    } else {
        r.unsupported(at, if declared.is_empty() { "file" } else { &declared }, parts);
        return true;
    };
    parts.push(media_part(at, media));
    r.rest(blob);
    true
}

/// Whether a server that is not Google's can fetch it.
fn is_public(uri: &str) -> bool {
    let rest = uri.strip_prefix("https://").or(uri.strip_prefix("http://"));
    rest.is_some_and(|rest| !rest.starts_with("generativelanguage.googleapis.com"))
}

fn outcome<'a>(r: &mut Reader<'a, '_>, at: Value<'a>) -> Outcome<'a> {
    let response = at.claim("response");
    let error = response.get("error");
    let is_error = error.is_present() && (!error.is_bool() || error.is_true())
        || either(response, "isError", "is_error").is_true();
    let wrapped = response.get("output").or(error);
    let is_wrapper = wrapped.is_present() && response.members().count() == 1;
    let content = if is_wrapper { wrapped } else { response };
    let mut parts = Vec::with_capacity(1);
    match content.claimed_text() {
        Some(text) => push_text(content, text, &mut parts),
        None if is_wrapper || content.is_filled() => {
            parts.push(Part::text(content, escaped(&content.compact())));
        }
        None => {}
    }
    for part in at.claim("parts").one_or_many() {
        if let Some(text) = part.claim_text("text") {
            push_text(part, text, &mut parts);
        } else {
            media(r, part, &mut parts);
        }
        r.rest(part);
    }
    let [id, name] = ["id", "name"].map(|key| at.claim_word(key).unwrap_or_default());
    r.rest(at);
    Outcome { id, name, is_error, parts }
}

fn tools<'a>(r: &mut Reader<'a, '_>, group: Value<'a>) {
    if !group.is_object() {
        r.reports.add(group, "dropped: it is not a tool");
    }
    for member in group.members().filter(|member| member.is_present()) {
        let name = member.name();
        if matches!(&*name, "functionDeclarations" | "function_declarations") {
            member.one_or_many().for_each(|at| function(r, at));
        } else {
            let is_search = name.starts_with("googleSearch") || name.starts_with("google_search");
            r.server_tool(member, is_search, None);
        }
    }
}

fn function<'a>(r: &mut Reader<'a, '_>, at: Value<'a>) {
    let Some(name) = at.claim_word("name") else {
        return r.reports.add(at, "dropped: the function has no name");
    };
    let standard = either(at, "parametersJsonSchema", "parameters_json_schema");
    let tool = Tool {
        description: at.claim_text("description").map(Into::into),
        schema: schema(r, standard, at.get("parameters")),
        ..Tool::new(at, ToolKind::Function, name)
    };
    r.read.tools.push(tool);
    r.rest(at);
}

fn schema<'a>(r: &mut Reader<'a, '_>, standard: Value<'a>, own: Value<'a>) -> Option<Schema<'a>> {
    if standard.is_object() {
        return Some(Schema::Given(standard.take()));
    }
    own.is_object().then(|| Schema::Made(google_schema::standard(own.take(), r.reports).into()))
}

fn choice<'a>(r: &mut Reader<'a, '_>, at: Value<'a>) -> Option<Choice<'a>> {
    let mode = at.claim("mode").raw().to_str().to_ascii_uppercase();
    let mode = match &*mode {
        "ANY" | "2" => Mode::Required,
        "NONE" | "3" => Mode::None,
        _ if at.is_object() => Mode::Auto,
        _ => return None,
    };
    let names = either(at, "allowedFunctionNames", "allowed_function_names").take().one_or_many();
    let among = names.filter_map(|name| Some((None, name.claimed_text()?.into()))).collect();
    r.rest(at.take());
    Some(Choice { at, mode, among })
}

fn settings<'a>(r: &mut Reader<'a, '_>, config: Value<'a>) {
    let get = |camel, snake| either(config, camel, snake);
    r.read.settings.max_tokens = r.count(get("maxOutputTokens", "max_output_tokens"));
    r.read.settings.temperature = r.number(config.get("temperature"));
    r.read.settings.top_p = r.number(get("topP", "top_p"));
    r.read.settings.top_k = r.count(get("topK", "top_k"));
    r.read.settings.seed = r.count(config.get("seed"));
    r.read.settings.frequency_penalty = r.number(get("frequencyPenalty", "frequency_penalty"));
    r.read.settings.presence_penalty = r.number(get("presencePenalty", "presence_penalty"));
    r.stop_sequences(get("stopSequences", "stop_sequences"));
    r.read.settings.wish = wish(r, get("thinkingConfig", "thinking_config"));

    r.read.settings.format = format(r, config);
    // These ask for what every target does anyway.
    let count = get("candidateCount", "candidate_count");
    if count.source() == "1" {
        count.take();
    }
    let modalities = get("responseModalities", "response_modalities");
    if modalities.one_or_many().all(|it| it.tag().eq_ignore_ascii_case("text")) {
        modalities.take();
    }
    r.rest(config);
}

fn format<'a>(r: &mut Reader<'a, '_>, config: Value<'a>) -> Option<Format<'a>> {
    let get = |camel, snake| either(config, camel, snake);
    let mut kind = get("responseMimeType", "response_mime_type");
    let mut standard = get("responseJsonSchema", "response_json_schema");
    // The newer form has a member for each modality.
    for newer in get("responseFormat", "response_format").take().one_or_many() {
        if let Some(text) = newer.claim_object("text") {
            (kind, standard) = (either(text, "mimeType", "mime_type"), text.get("schema"));
        }
        r.rest(newer);
    }
    match &*kind.take().tag() {
        "" | "application/json" | "APPLICATION_JSON" => {}
        "text/plain" | "TEXT_PLAIN" => return None,
        _ => {
            r.reports.add(kind, "dropped: only an answer in JSON can be asked for");
            return None;
        }
    }
    let own = get("responseSchema", "response_schema");
    let (schema, at) = (schema(r, standard, own), standard.or(own).or(kind));
    let strict = schema.is_some().then_some(true);
    at.is_present().then_some(Format { at, schema, name: None, description: None, strict })
}

fn wish<'a>(r: &mut Reader<'a, '_>, at: Value<'a>) -> Option<Wish<'a>> {
    if !at.is_object() {
        return None;
    }
    let is_shown = either(at, "includeThoughts", "include_thoughts").take().is_true();
    let reasoning = r.effort(either(at, "thinkingLevel", "thinking_level")).or_else(|| {
        Some(match r.count(either(at, "thinkingBudget", "thinking_budget"))?.value as i64 {
            0 => Reasoning::Off,
            ..0 => Reasoning::Adaptive,
            budget => Reasoning::Budget(budget as u64),
        })
    });
    r.rest(at.take());
    let reasoning = reasoning.or(is_shown.then_some(Reasoning::Adaptive))?;
    Some(Wish { at, also_at: None, reasoning, is_shown })
}
