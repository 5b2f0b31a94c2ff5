//! Adapts the blocks of one choice to a dialect.

use std::collections::BTreeSet;

use stream_collapse::message::{UNFINISHED, is_marked_unfinished};
use stream_collapse::{Block, Choice, Content, Fields, Json, Kind};

use super::adapter::Adapter;
use super::call_id;
use crate::encode::adapted::MAX_REPEATED;
use crate::encode::json::{Object, is_json, object};
use crate::encode::layout::{Citations, Form, Need, Slot};

const FREE_TEXT: &str = "free text is written as \"input\"";

struct Placed {
    block: Block,
    path: String,
    slot: Slot,
    section: u8,
}

/// `serial` counts blocks across choices, to keep made-up ids apart.
pub(super) fn adapt(choice: &mut Choice, path: &str, serial: &mut usize, adapter: &mut Adapter) {
    let mut placed = Vec::new();
    for (position, block) in std::mem::take(&mut choice.blocks).into_iter().enumerate() {
        let path = format!("{path}.blocks[{position}]");
        for (block, slot) in adapt_one(block, choice.index, &path, serial, adapter) {
            placed.push(Placed { block, path: path.clone(), slot, section: 0 });
        }
    }
    if adapter.form == Form::Native {
        sort_into_sections(&mut placed, adapter);
    }
    report_neighbours(&placed, adapter);
    choice.blocks = placed.into_iter().map(|placed| placed.block).collect();
}

/// What is written for one block: nothing, a block, or audio and then its words.
pub(crate) fn adapt_one(
    block: Block,
    choice: u64,
    path: &str,
    serial: &mut usize,
    adapter: &mut Adapter,
) -> Vec<(Block, Slot)> {
    let mut adapted = Vec::new();
    for mut block in convert(block, path, adapter).into_iter().flatten() {
        let Some(slot) = find_slot(&block, path, adapter) else { continue };
        *serial += 1;
        let mut custom_type = None;
        if block.kind() == Kind::ToolCall {
            custom_type = adapt_input(&mut block, &slot, path, adapter);
            call_id::adapt(&mut block, &slot, (choice, *serial), path, adapter);
        }
        join_or_part(&mut block, &slot, path, *serial, adapter);
        trim(&mut block, &slot, path, *serial, adapter);
        if slot.has_typed_id && matches!(block.kind(), Kind::Text | Kind::Refusal) {
            adapter.message_ids.extend(block.id.clone().map(|id| (*serial, id)));
        }
        if let Some(name) = custom_type {
            adapter
                .reports
                .changed(format_args!("{path}.extra.type"), format_args!("written as {name:?}"));
            block.extra.set("type", &json_shape::quoted(name));
        }
        if !is_empty(&block, &slot) {
            adapted.push((block, slot));
        }
    }
    adapted
}

/// The type of a call that is not a function's, such as a custom tool's.
pub(crate) fn call_type(extra: &Fields) -> Option<&str> {
    let json = extra.get("type")?.as_str();
    Some(json.strip_prefix('"')?.strip_suffix('"')?).filter(|it| !it.starts_with("function"))
}

/// Where every call is a function's, free text must become its one argument. Gives the type that a
/// custom call of another provider has here.
fn adapt_input(
    block: &mut Block,
    slot: &Slot,
    path: &str,
    adapter: &mut Adapter,
) -> Option<&'static str> {
    // Harmony's built-in tools have a string, which no function takes.
    if let (Content::ToolCall { arguments, .. }, false) = (&mut block.content, adapter.is_own)
        && arguments.starts_with('"')
        && call_type(&block.extra).is_none()
        && is_json(arguments)
    {
        adapter.reports.changed(format_args!("{path}.arguments"), FREE_TEXT);
        *arguments = object! {"input": Json::new(arguments)}.text();
    }
    let is_custom = call_type(&block.extra)?.starts_with("custom");
    if slot.custom_type.is_some() && (adapter.is_kin || is_custom) {
        block.extra.retain(|key, _| adapter.is_kin || key != "type");
        return slot.custom_type.filter(|_| !adapter.is_kin);
    }
    if let Content::ToolCall { arguments, .. } = &mut block.content
        && Object::parse(arguments).is_none()
    {
        adapter.reports.changed(format_args!("{path}.arguments"), FREE_TEXT);
        *arguments = object! {"input": *arguments}.to_string();
    }
    None
}

/// Responses has messages and summaries, where other dialects have only blocks.
fn join_or_part(block: &mut Block, slot: &Slot, path: &str, serial: usize, adapter: &mut Adapter) {
    let kind = block.kind();
    let (Content::Text { text, .. } | Content::Reasoning { text }) = &mut block.content else {
        return;
    };
    if adapter.source != Some("openai-responses") {
        let earlier = adapter.message_ids.get(&(serial - 1)).filter(|_| kind == Kind::Text);
        if let (Some(id), None) = (earlier, &block.id) {
            adapter.reports.invented(format_args!("{path}.id"), block.id.insert(id.clone()));
        }
    } else if slot.runs_on && !text.is_empty() {
        let latest = adapter.latest_prose.entry(kind).or_insert((serial, None));
        let is_apart = kind == Kind::Reasoning || block.id.is_none() || block.id != latest.1;
        if serial > latest.0 && is_apart {
            text.insert_str(0, "\n\n");
            adapter.reports.changed(path, "a blank line parts it from the one before");
        }
        if serial >= latest.0 {
            *latest = (serial, block.id.clone());
        }
    }
}

/// Reasoning or a refusal that the dialect has no block for is still worth having as text.
fn convert(mut block: Block, path: &str, adapter: &mut Adapter) -> [Option<Block>; 2] {
    let slot = (adapter.layout.slot)(&block, adapter.form);
    let as_text =
        |text: &mut String| Content::Text { text: std::mem::take(text), citations: vec![] };
    let mut caption = None;
    match &mut block.content {
        Content::Refusal { text } if slot.is_none() => {
            adapter.reports.changed(path, "the refusal is written as text");
            block.content = as_text(text);
        }
        Content::Audio { transcript, .. }
            if !transcript.is_empty() && !slot.is_some_and(|slot| slot.transcript) =>
        {
            adapter.reports.changed(format_args!("{path}.transcript"), "written as text");
            caption = Some(Block::new(as_text(transcript)));
        }
        _ => {}
    }
    [Some(block), caption]
}

fn find_slot(block: &Block, path: &str, adapter: &mut Adapter) -> Option<Slot> {
    let slot = (adapter.layout.slot)(block, adapter.form);
    let what = match &block.content {
        Content::ToolCall { name, .. } if name.trim().is_empty() => "a call with no name",
        Content::ToolCall { arguments, .. }
            if !adapter.is_own
                && slot.as_ref().is_some_and(|it| would_be_mended(block, arguments, it)) =>
        {
            "a call that is not whole"
        }
        Content::Other { raw, .. } | Content::WebSearch { raw, .. } if slot.is_some() => {
            return slot.filter(|_| adapter.passes(path, raw, true));
        }
        _ if slot.is_some() => return slot,
        Content::RedactedReasoning { .. } => "this redacted reasoning",
        Content::WebSearch { .. } => "this web search",
        Content::Audio { .. } => "this audio",
        Content::Media { .. } => "this media",
        Content::Other { kind, .. } => &format!("content of kind {kind:?}"),
        _ => "this block",
    };
    adapter.reports.no_place(path, what);
    None
}

/// Whether a call that is not whole would look whole, so that a client would run it.
fn would_be_mended(call: &Block, arguments: &str, slot: &Slot) -> bool {
    let is_cut =
        || !arguments.trim().is_empty() && call_type(&call.extra).is_none() && !is_json(arguments);
    is_marked_unfinished(&call.extra) && slot.item_id.is_none() || slot.parses_arguments && is_cut()
}

fn trim(block: &mut Block, slot: &Slot, path: &str, serial: usize, adapter: &mut Adapter) {
    block.signature.take_if(|signature| signature.is_empty());
    if !slot.signature && block.signature.take().is_some() {
        adapter.reports.no_place(format_args!("{path}.signature"), "it");
    }
    if slot.decodes_signature
        && !adapter.is_own
        && block.signature.take_if(|it| !is_base64(it)).is_some()
    {
        adapter.reports.no_place(format_args!("{path}.signature"), "one that is not base64");
    }
    let is_unfinished = block.kind() == Kind::ToolCall && is_marked_unfinished(&block.extra);
    // This is our own note, and no provider's member.
    if block.extra.get("sent_name").is_some() {
        block.extra.retain(|key, _| key != "sent_name");
        adapter.reports.no_place(format_args!("{path}.extra.sent_name"), "it");
    }
    if is_unfinished && !adapter.is_own {
        block.extra.retain(|key, _| key != UNFINISHED.0);
    }
    adapter.adapt_extras(&format!("{path}."), &mut block.extra, slot.extras);
    if is_unfinished && slot.item_id.is_some() {
        block.extra.set(UNFINISHED.0, UNFINISHED.1);
    }
    match &mut block.content {
        Content::Text { citations, .. } => {
            let has_place = slot.citations != Citations::NoPlace;
            adapter.adapt_list(format_args!("{path}.citations"), citations, has_place);
        }
        Content::Audio { mime_type, .. } | Content::Media { mime_type, .. } => {
            adapter.supply(format_args!("{path}.mime_type"), mime_type, slot.mime_type, "");
        }
        Content::ToolCall { arguments, .. }
            if arguments.trim() == "null" || arguments.trim().is_empty() && !is_unfinished =>
        {
            "{}".clone_into(arguments);
        }
        Content::ToolCall { arguments, .. }
            if slot.parses_arguments && Object::parse(arguments).is_none() =>
        {
            let path = format!("{path}.arguments");
            if adapter.is_own {
                adapter.reports.changed(path, "written as a string: they are not a JSON object");
            } else {
                adapter.reports.changed(path, "written as \"input\": they are not a JSON object");
                *arguments = object! {"input": Json::new(arguments)}.text();
            }
        }
        _ => {}
    }
    let need = if is_empty(block, slot) { Need::NoPlace } else { slot.id };
    if let Need::Expected(start) = need
        && slot.has_typed_id
    {
        let is_unfit =
            |id: &mut String| id.len() > MAX_REPEATED || !adapter.is_own && !id.starts_with(start);
        if block.id.take_if(is_unfit).is_some() {
            adapter.reports.no_place(format_args!("{path}.id"), "an id of that form");
        }
    }
    let ending = adapter.id_ending(serial);
    adapter.supply(format_args!("{path}.id"), &mut block.id, need, &ending);
    call_id::adapt_item(block, slot, &ending, path, adapter);
}

/// In either alphabet, with or without padding.
fn is_base64(text: &str) -> bool {
    let digits = text.trim_end_matches('=');
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte);
    digits.len() % 4 != 1 && digits.bytes().all(is_digit)
}

fn is_empty(block: &Block, slot: &Slot) -> bool {
    // The next request repeats reasoning by its id, even if none of it was shown.
    let is_named = slot.has_typed_id && block.kind() == Kind::Reasoning && block.id.is_some();
    block.signature.is_none()
        && (!is_named || block.extra.is_empty())
        && match &block.content {
            Content::Text { text, citations } => text.is_empty() && citations.is_empty(),
            Content::Reasoning { text } | Content::Refusal { text } => text.is_empty(),
            Content::RedactedReasoning { data } | Content::Media { data, .. } => data.is_empty(),
            Content::Audio { data, transcript, .. } => data.is_empty() && transcript.is_empty(),
            _ => false,
        }
}

/// A body that keeps text, reasoning and calls in separate members cannot interleave them.
fn sort_into_sections(placed: &mut [Placed], adapter: &mut Adapter) {
    let mut reached = 0;
    for Placed { path, slot, section, .. } in placed.iter_mut() {
        *section = reached.clamp(*slot.sections.start(), *slot.sections.end());
        if *section < reached {
            adapter.reports.changed(path, "moved up: the body keeps its kinds of content apart");
        }
        reached = reached.max(*section);
    }
    placed.sort_by_key(|placed| placed.section);
}

/// Reports the blocks that a reader will not be able to tell from an earlier one.
fn report_neighbours(placed: &[Placed], adapter: &mut Adapter) {
    let last_text = placed.iter().rposition(|placed| placed.block.kind() == Kind::Text);
    let (mut kinds, mut tracks) = (BTreeSet::new(), BTreeSet::new());
    for (position, Placed { block, path, slot, .. }) in placed.iter().enumerate() {
        let before = position.checked_sub(1).map(|before| &placed[before].block);
        let follows_its_like =
            before.is_some_and(|it| it.kind() == block.kind() && it.signature.is_none());
        let is_joined = match &block.content {
            Content::Audio { mime_type, .. } => !tracks.insert(mime_type),
            // With no text to open a block, what is attached goes to the latest one.
            Content::Text { text, citations } if text.is_empty() && !citations.is_empty() => {
                slot.runs_on && kinds.contains(&Kind::Text)
            }
            _ => slot.runs_on && follows_its_like,
        };
        if is_joined {
            adapter.reports.changed(path, "joined to the block of its kind before it");
        }
        if let Content::Text { citations, .. } = &block.content
            && !citations.is_empty()
            && slot.citations == Citations::OnMessage
            && last_text != Some(position)
        {
            adapter.reports.changed(format_args!("{path}.citations"), "moved to the last text");
        }
        kinds.insert(block.kind());
    }
}
