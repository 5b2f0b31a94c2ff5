//! The repairs, each as a replacement for one span of the request's text.

use std::ops::Range;

use json_shape::{Writer, quoted};
use media_sniff::DataUrl;

use crate::FindingKind;
use crate::base64::tidy;
use crate::block::{Role, Shape};
use crate::lookup::{Lookup, Value};
use crate::payload::Label;
use crate::rules::Rules;
use crate::walk::{Found, Stop};

pub(crate) struct Edit {
    pub(crate) span: Range<usize>,
    pub(crate) reason: String,
    json: String,
}

pub(crate) fn tidy_base64(found: &Found<'_>) -> Option<Edit> {
    let (inline, Err(_)) = found.inline.as_ref()? else { return None };
    let text = inline.text().decode();
    let tidied = match (inline.label, DataUrl::parse(text.trim_ascii_start())) {
        (Label::DataUrl, Some(url)) if url.is_base64 => {
            text.trim_ascii_start().strip_suffix(url.payload)?.to_owned() + &tidy(url.payload)?
        }
        (Label::DataUrl, Some(_)) => return None,
        (_, Some(stray)) => tidy(stray.payload)?,
        (_, None) => tidy(&text)?,
    };
    let reason = "the payload was rewritten as canonical base64".into();
    Some(Edit { span: inline.data?.span(), json: quoted(&tidied), reason })
}

pub(crate) fn relabel(found: &Found<'_>) -> Option<Edit> {
    let (inline, Ok(payload)) = found.inline.as_ref()? else { return None };
    let real = payload.mismatch(inline.label)?;
    // In Gemini's shape only the label says whether an image or a PDF was meant.
    let meant = match payload.declared.as_deref().map(str::to_ascii_lowercase) {
        Some(mime) if found.shape == Shape::Gemini && mime.starts_with("image/") => Role::Image,
        Some(mime) if found.shape == Shape::Gemini && mime.ends_with("/pdf") => Role::Document,
        _ => found.role,
    };
    if real.is_image() != (meant == Role::Image) {
        return None;
    }
    let label = inline.label.spell(real);
    let (span, json) = match inline.label.key().map(|key| (key, inline.holder.member(key))) {
        Some((_, Some(old))) => (old.span(), quoted(label)),
        Some((key, None)) => {
            let end = inline.holder.members().last()?.span().end;
            (end..end, format!(",{}:{}", quoted(key), quoted(label)))
        }
        None => (inline.data?.span(), quoted(&with_type(&inline.text().decode(), label))),
    };
    Some(Edit { span, json, reason: format!("the declared type was changed to {label}") })
}

pub(crate) fn omit_over_budget(found: &Found<'_>, budget: usize) -> Option<Edit> {
    found.number_in_result.filter(|&number| number > budget)?;
    let note = format!("[image omitted: tool result image budget is {budget}]");
    let reason = format!("the image was replaced by a note: its tool result's budget is {budget}");
    Some(replace_by_note(found.block, found.shape, &note, reason))
}

/// For each block that the walk found, the note that replaces it if the provider would refuse it.
pub(crate) fn omit_refused(rules: &Rules<'_>) -> Vec<Option<Edit>> {
    let stops = &rules.survey.stops;
    let is_image = |stop: &Stop<'_>| matches!(stop, Stop::Media(Found { role: Role::Image, .. }));
    let own_fault = |stop| {
        let blocking = rules.findings(stop).filter(|finding| finding.is_blocking());
        blocking.map(|finding| finding.kind).find(|&kind| kind != FindingKind::ImageCount)
    };
    let mut faults: Vec<_> = stops.iter().map(|stop| (stop, own_fault(stop))).collect();
    // Images that go anyway make room, and then the newest of the others stay.
    let sound = faults.iter_mut().filter(|(stop, fault)| is_image(stop) && fault.is_none());
    for (_, fault) in sound.rev().skip(rules.limits.max_images) {
        *fault = Some(FindingKind::ImageCount);
    }
    let edit = |(stop, fault): (&Stop<'_>, Option<FindingKind>)| {
        let (Stop::TooDeep(block, shape) | Stop::Media(Found { block, shape, .. })) = *stop;
        let (what, kind) = (if is_image(stop) { "image" } else { "document" }, fault?);
        let reason = format!("the {what} was replaced by a note: {kind}");
        Some(replace_by_note(block, shape, &format!("[{what} omitted: {kind}]"), reason))
    };
    faults.into_iter().map(edit).collect()
}

fn replace_by_note(block: Value<'_>, shape: Shape, text: &str, reason: String) -> Edit {
    let mut json = String::new();
    Writer::new(&mut json).object(|note| {
        match shape {
            Shape::Anthropic | Shape::Chat => _ = note.key("type").string("text"),
            Shape::Responses => _ = note.key("type").string("input_text"),
            Shape::Gemini | Shape::Converse => {}
        }
        note.key("text").string(text);
        if let Some(inherited) = block.member("cache_control") {
            note.key("cache_control").raw(inherited.source());
        }
    });
    Edit { span: block.span(), json, reason }
}

/// Spans cannot overlap, since each lies in a block of its own and the walk enters none of those.
pub(crate) fn apply(request: &str, edits: Vec<Edit>) -> String {
    splice(request, edits.into_iter().map(|edit| (edit.span, edit.json)).collect())
}

/// Replaces spans that do not overlap.
pub(crate) fn splice(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let len = edits.iter().fold(text.len(), |len, (span, new)| len + new.len() - span.len());
    let mut edited = String::with_capacity(len);
    let mut copied = 0;
    for (span, new) in edits {
        edited += &text[copied..span.start];
        edited += &new;
        copied = span.end;
    }
    edited + &text[copied..]
}

/// A `data:` URL, or bare base64, as a `data:` URL of the type `mime`.
fn with_type(url: &str, mime: &str) -> String {
    match url.find(';') {
        Some(parameters) => format!("data:{mime}{}", &url[parameters..]),
        None => format!("data:{mime};base64,{url}"),
    }
}
