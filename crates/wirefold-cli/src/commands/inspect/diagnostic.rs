//! What is wrong with a stream: the cause, the place, and what it usually means.

use std::ops::Range;

use annotate_snippets::{Group, Level};
use harmony_lexer::Ending;
use memchr::memmem;
use serde::de::IgnoredAny;
use wirefold::{Choice, Collapsed, DroppedSample, Outcome, Stop, Truncation, TruncationKind};

use super::excerpt::{self, Excerpt};
use super::frame::{Frame, Framing};
use super::page::count;
use crate::terminal::clip;

const MAX_TITLE: usize = 1000;
const MAX_BROKEN_CALLS_SHOWN: usize = 3;

pub type Diagnostic = Group<'static>;

/// What deserves a look, though the result may still be whole.
pub fn warning(title: impl AsRef<str>) -> Diagnostic {
    Group::with_title(Level::WARNING.primary_title(clip(title.as_ref(), MAX_TITLE)))
}

/// Marks the payload that speaks of an error. If that spans lines, the one with its message.
pub fn provider_error(message: &str, frame: &Frame) -> Diagnostic {
    let find = |span: &Range<usize>, word: &[u8]| memmem::find(&frame.raw[span.clone()], word);
    let span = frame.payloads().find(|span| find(span, b"error").is_some());
    let excerpt = span.or(frame.payloads().next()).map(|span| {
        let skipped = find(&span, b"\n").and(find(&span, b"\"message\"")).unwrap_or(0);
        excerpt::of_frame(frame, span.start + skipped, "")
    });
    error(&format!("the provider reported an error: {message}"), excerpt)
}

/// `frame` is the latest. Some payloads are given up on only later, or lie inside base64.
pub fn dropped(dropped: &DroppedSample, frame: &Frame) -> Diagnostic {
    let (sample, place) = (dropped.sample.trim_ascii(), format!("byte {}", dropped.offset));
    let is_sampled =
        |span: &Range<usize>| String::from_utf8_lossy(&frame.raw[span.clone()]).starts_with(sample);
    let excerpt = match frame.payloads().find(is_sampled) {
        Some(Range { start, end }) if frame.offset == dropped.offset => {
            let (at, label) = json_flaw(&frame.raw[start..end]).unwrap_or_default();
            excerpt::of_frame(frame, start + at, &label)
        }
        _ => excerpt::of_text(&place, None, sample.replace('\n', " ").as_bytes(), 0, ""),
    };
    error(&format!("a chunk was dropped: {}", dropped.reason), Some(excerpt))
}

/// `frame` is the last, or whatever stood in its place.
pub fn truncation(truncation: &Truncation, frame: &Frame) -> Diagnostic {
    use TruncationKind::{Corrupt, Cut, NoEnding, NoStart, Restarted};
    let is_binary = frame.framing == Framing::EventStream;
    let end = if is_binary { frame.raw.len() } else { frame.raw.trim_ascii_end().len() };
    let (at, label) = match truncation.kind {
        NoEnding | NoStart => (end, "no frame follows this one"),
        Restarted => (0, "the second response starts here"),
        _ if truncation.offset > frame.offset => (end, "reading stopped here"),
        Cut => (end, "cut off here"),
        _ => (0, "reading stopped here"),
    };
    let help = match truncation.kind {
        NoEnding => "the body ends between frames, as when a server or a proxy gives up",
        Restarted => "a gateway retried in mid-answer, or the file holds several turns",
        NoStart => "the start of the body is missing, and some content may be too",
        Cut => "the connection broke, or the file was not saved in full",
        Corrupt if is_binary => "the bytes changed on the way, as they do when saved as text",
        _ => "",
    };
    let excerpt = (frame.number > 0).then(|| excerpt::of_frame(frame, at, label));
    error(&truncation.reason, excerpt)
        .elements((!help.is_empty()).then(|| Level::HELP.message(help)))
}

/// What only the finished message shows.
pub fn of_content(result: &Collapsed) -> Vec<Diagnostic> {
    let (integrity, mut found) = (&result.integrity, Vec::from_iter(harmony(result)));
    let calls = result.choices.iter().flat_map(Choice::tool_calls);
    // A custom tool's input is free text, which the result has not counted.
    let broken = calls.filter(|_| integrity.broken_calls > 0).filter_map(|call| {
        let (at, label) = json_flaw(call.arguments.as_bytes())?;
        let place = format!("byte {at} of the arguments");
        let excerpt = excerpt::of_text(&place, None, call.arguments.as_bytes(), at, &label);
        Some(error(
            &format!("the arguments of {} are not JSON", clip(call.name, 100)),
            Some(excerpt),
        ))
    });
    found.extend(broken.take(MAX_BROKEN_CALLS_SHOWN));

    let stopped = |stop| result.choices.iter().filter(move |choice| choice.stop == Some(stop));
    if stopped(Stop::ToolCalls).any(|choice| choice.tool_calls().next().is_none()) {
        found.push(error("the finish reason says that there are tool calls, and none came", None));
    }
    let unknown = format!("{} of an unknown type", count(integrity.unknown_events, "event"));
    let leak = |family| format!("the text holds {family} markup, which collapse --markup parses");
    found.extend(integrity.markup.as_ref().map(leak).map(warning));
    let warnings = [
        (integrity.unknown_events > 0, &unknown[..]),
        (
            stopped(Stop::Length).count() > 0,
            "the model ran out of tokens, so its answer is unfinished",
        ),
        (stopped(Stop::Filtered).count() > 0, "the provider filtered or refused the answer"),
        (integrity.end_marker_missing, "the end marker never came, so usage may be missing"),
    ];
    found.extend(warnings.iter().filter(|(holds, _)| *holds).map(|(_, title)| warning(title)));
    found
}

fn error(title: &str, excerpt: Option<Excerpt>) -> Diagnostic {
    Level::ERROR.primary_title(clip(title, MAX_TITLE)).elements(excerpt.into_iter().flatten())
}

fn harmony(result: &Collapsed) -> Option<Diagnostic> {
    let note = result.integrity.harmony_note.as_ref()?;
    if !result.integrity.harmony_unparsed {
        return Some(warning(note));
    }
    let ending = if result.outcome() == Outcome::Complete { Ending::Complete } else { Ending::Cut };
    let mut choices = result.choices.iter().filter(|choice| choice.tool_calls().next().is_none());
    let excerpt = choices.find_map(|choice| {
        let text = Some(choice.text()).filter(|text| harmony_lexer::has_markup(text))?;
        let at = harmony_lexer::parse(&text, ending).err()?.offset() as usize;
        let place = format!("byte {at} of the text of choice {}", choice.index);
        Some(excerpt::of_text(&place, None, text.as_bytes(), at, ""))
    });
    let help = "the server left gpt-oss control tokens in the text, which is kept as it came";
    Some(
        error(&format!("harmony left unparsed: {note}"), excerpt)
            .element(Level::HELP.message(help)),
    )
}

/// Where and how JSON goes wrong, if it does.
fn json_flaw(json: &[u8]) -> Option<(usize, String)> {
    let text = match str::from_utf8(json) {
        Ok(text) => text,
        Err(error) => return Some((error.valid_up_to(), "not UTF-8".into())),
    };
    let error = serde_json::from_str::<IgnoredAny>(text).err()?;
    if error.is_eof() {
        return Some((json.len(), "the JSON stops short".into()));
    }
    let before: usize = text.split_inclusive('\n').take(error.line() - 1).map(str::len).sum();
    let at = text.floor_char_boundary((before + error.column()).saturating_sub(1));
    Some((at, error.to_string().split(" at line ").next()?.to_owned()))
}
