//! Fits the blocks of one choice to a dialect.

use std::collections::BTreeSet;

use stream_collapse::{Block, Choice, Content, Fields, Json, Kind};

use super::fit::Fitter;
use super::writer::MAX_REPEATED;
use super::{Citations, Form, Need, Object, Slot, call_id, is_json, object};

struct Placed {
    block: Block,
    path: String,
    slot: Slot,
    section: u8,
}

/// `serial` counts blocks across choices, to keep made-up ids apart.
pub(super) fn fit(choice: &mut Choice, path: &str, serial: &mut usize, fitter: &mut Fitter) {
    let mut placed = Vec::new();
    for (position, block) in std::mem::take(&mut choice.blocks).into_iter().enumerate() {
        let path = format!("{path}.blocks[{position}]");
        for (block, slot) in fit_one(block, choice.index, &path, serial, fitter) {
            placed.push(Placed { block, path: path.clone(), slot, section: 0 });
        }
    }
    if fitter.form == Form::Native {
        sort_into_sections(&mut placed, fitter);
    }
    report_neighbours(&placed, fitter);
    choice.blocks = placed.into_iter().map(|placed| placed.block).collect();
}

/// What is written for one block: nothing, a block, or audio and then its words.
pub(super) fn fit_one(
    block: Block,
    choice: u64,
    path: &str,
    serial: &mut usize,
    fitter: &mut Fitter,
) -> Vec<(Block, Slot)> {
    let mut fitted = Vec::new();
    for mut block in convert(block, path, fitter).into_iter().flatten() {
        let Some(slot) = find_slot(&block, path, fitter) else { continue };
        *serial += 1;
        let mut custom_type = None;
        if block.kind() == Kind::ToolCall {
            custom_type = fit_input(&mut block, &slot, path, fitter);
            call_id::fit(&mut block, &slot, (choice, *serial), path, fitter);
        }
        trim(&mut block, &slot, path, *serial, fitter);
        if let Some(name) = custom_type {
            fitter
                .reports
                .changed(format_args!("{path}.extra.type"), format_args!("written as {name:?}"));
            block.extra.set("type", &json_shape::quoted(name));
        }
        if !is_empty(&block, &slot) {
            fitted.push((block, slot));
        }
    }
    fitted
}

/// The type of a call that is not a function's, such as a custom tool's.
pub(crate) fn call_type(extra: &Fields) -> Option<&str> {
    let json = extra.get("type")?.as_str();
    Some(json.strip_prefix('"')?.strip_suffix('"')?).filter(|it| !it.starts_with("function"))
}

/// Where every call is a function's, free text must become its one argument. Gives the type that a
/// custom call of another provider has here.
fn fit_input(
    block: &mut Block,
    slot: &Slot,
    path: &str,
    fitter: &mut Fitter,
) -> Option<&'static str> {
    let is_custom = call_type(&block.extra)?.starts_with("custom");
    if slot.custom_type.is_some() && (fitter.is_kin || is_custom) {
        block.extra.retain(|key, _| fitter.is_kin || key != "type");
        return slot.custom_type.filter(|_| !fitter.is_kin);
    }
    if let Content::ToolCall { arguments, .. } = &mut block.content
        && Object::parse(arguments).is_none()
    {
        fitter
            .reports
            .changed(format_args!("{path}.arguments"), "free text is written as \"input\"");
        *arguments = object! {"input": *arguments}.to_string();
    }
    None
}

/// Reasoning or a refusal that the dialect has no block for is still worth having as text.
fn convert(mut block: Block, path: &str, fitter: &mut Fitter) -> [Option<Block>; 2] {
    let slot = (fitter.layout.slot)(&block, fitter.form);
    let as_text =
        |text: &mut String| Content::Text { text: std::mem::take(text), citations: vec![] };
    let mut caption = None;
    match &mut block.content {
        Content::Refusal { text } if slot.is_none() => {
            fitter.reports.changed(path, "the refusal is written as text");
            block.content = as_text(text);
        }
        Content::Audio { transcript, .. }
            if !transcript.is_empty() && !slot.is_some_and(|slot| slot.transcript) =>
        {
            fitter.reports.changed(format_args!("{path}.transcript"), "written as text");
            caption = Some(Block::new(as_text(transcript)));
        }
        _ => {}
    }
    [Some(block), caption]
}

fn find_slot(block: &Block, path: &str, fitter: &mut Fitter) -> Option<Slot> {
    let slot = (fitter.layout.slot)(block, fitter.form);
    let what = match &block.content {
        Content::ToolCall { name, .. } if name.trim().is_empty() => "a call with no name",
        Content::Other { raw, .. } | Content::WebSearch { raw, .. } if slot.is_some() => {
            return slot.filter(|_| fitter.passes(path, raw, true));
        }
        _ if slot.is_some() => return slot,
        Content::RedactedReasoning { .. } => "this redacted reasoning",
        Content::WebSearch { .. } => "this web search",
        Content::Audio { .. } => "this audio",
        Content::Media { .. } => "this media",
        Content::Other { kind, .. } => &format!("content of kind {kind:?}"),
        _ => "this block",
    };
    fitter.reports.no_place(path, what);
    None
}

fn trim(block: &mut Block, slot: &Slot, path: &str, serial: usize, fitter: &mut Fitter) {
    block.signature.take_if(|signature| signature.is_empty());
    if !slot.signature && block.signature.take().is_some() {
        fitter.reports.no_place(format_args!("{path}.signature"), "it");
    }
    fitter.fit_extras(&format!("{path}."), &mut block.extra, slot.extras);
    match &mut block.content {
        Content::Text { citations, .. } => {
            let has_place = slot.citations != Citations::NoPlace;
            fitter.fit_list(format_args!("{path}.citations"), citations, has_place);
        }
        Content::Audio { mime_type, .. } | Content::Media { mime_type, .. } => {
            fitter.supply(format_args!("{path}.mime_type"), mime_type, slot.mime_type, "");
        }
        Content::ToolCall { arguments, .. } if arguments.trim().is_empty() => {
            "{}".clone_into(arguments);
        }
        Content::ToolCall { arguments, .. }
            if slot.parses_arguments && Object::parse(arguments).is_none() =>
        {
            let path = format!("{path}.arguments");
            if fitter.is_own {
                fitter.reports.changed(path, "written as a string: they are not a JSON object");
            } else if is_json(arguments) {
                fitter.reports.changed(path, "written as \"input\": they are not a JSON object");
                *arguments = object! {"input": Json::new(arguments)}.text();
            } else {
                fitter.reports.no_place(path, "arguments that are not a JSON object");
                "{}".clone_into(arguments);
            }
        }
        _ => {}
    }
    let need = if is_empty(block, slot) { Need::NoPlace } else { slot.id };
    if let Need::Expected(start) = need
        && slot.has_typed_id
    {
        let is_unfit =
            |id: &mut String| id.len() > MAX_REPEATED || !fitter.is_own && !id.starts_with(start);
        if block.id.take_if(is_unfit).is_some() {
            fitter.reports.no_place(format_args!("{path}.id"), "an id of that form");
        }
    }
    let ending = fitter.id_ending(serial);
    fitter.supply(format_args!("{path}.id"), &mut block.id, need, &ending);
    call_id::fit_item(block, slot, &ending, path, fitter);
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
fn sort_into_sections(placed: &mut [Placed], fitter: &mut Fitter) {
    let mut reached = 0;
    for Placed { path, slot, section, .. } in placed.iter_mut() {
        *section = reached.clamp(*slot.sections.start(), *slot.sections.end());
        if *section < reached {
            fitter.reports.changed(path, "moved up: the body keeps its kinds of content apart");
        }
        reached = reached.max(*section);
    }
    placed.sort_by_key(|placed| placed.section);
}

/// Reports the blocks that a reader will not be able to tell from an earlier one.
fn report_neighbours(placed: &[Placed], fitter: &mut Fitter) {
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
            fitter.reports.changed(path, "joined to the block of its kind before it");
        }
        if let Content::Text { citations, .. } = &block.content
            && !citations.is_empty()
            && slot.citations == Citations::OnMessage
            && last_text != Some(position)
        {
            fitter.reports.changed(format_args!("{path}.citations"), "moved to the last text");
        }
        kinds.insert(block.kind());
    }
}
