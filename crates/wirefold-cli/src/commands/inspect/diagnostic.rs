//! What is wrong with a stream: the cause, the place, and what it usually means.

use std::io;
use std::ops::Range;

use flate2::Crc;
use harmony_lexer::Ending;
use memchr::memmem;
use serde::de::IgnoredAny;
use wirefold::{
    Choice, Collapsed, DroppedSample, Integrity, Outcome, Stop, Truncation, TruncationKind,
};

use super::excerpt::Excerpt;
use super::frame::{Frame, Framing};
use super::page::{BAD, BOLD, ODD, PLAIN, Page, count};
use crate::terminal::clip;

const MAX_TITLE: usize = 1000;
const MAX_BROKEN_CALLS_SHOWN: usize = 3;
const PRELUDE: usize = 12;

pub struct Diagnostic {
    /// If false it is a warning, and the result may still be whole.
    is_error: bool,
    pub is_provider_error: bool,
    title: String,
    excerpt: Option<Excerpt>,
    help: Option<&'static str>,
}

impl Diagnostic {
    pub fn warning(title: impl AsRef<str>) -> Self {
        Self { is_error: false, ..Self::error(title.as_ref(), None) }
    }

    pub fn provider_error(error: &str, frame: &Frame) -> Self {
        let says_error =
            |span: &Range<usize>| memmem::find(&frame.raw[span.clone()], b"error").is_some();
        let span = frame.payloads().find(says_error).or(frame.payloads().next());
        let excerpt = span.map(|span| Excerpt::of_frame(frame, telling_line(&frame.raw, span), ""));
        let title = format!("the provider reported an error: {error}");
        Self { is_provider_error: true, ..Self::error(&title, excerpt) }
    }

    /// `frame` is the latest. Some payloads are given up on only later, or lie inside base64.
    pub fn dropped(dropped: &DroppedSample, frame: &Frame) -> Self {
        let sample = dropped.sample.trim_ascii();
        let is_sampled = |span: &Range<usize>| {
            let start = &frame.raw[span.start..span.end.min(span.start + 4 * sample.len())];
            String::from_utf8_lossy(start).starts_with(sample)
        };
        let found = frame.payloads().find(is_sampled).filter(|_| frame.offset == dropped.offset);
        let excerpt = match found {
            Some(payload) => {
                let whole = (0..payload.len(), String::new());
                let (span, label) = json_flaw(&frame.raw[payload.clone()]).unwrap_or(whole);
                Excerpt::of_frame(
                    frame,
                    payload.start + span.start..payload.start + span.end,
                    label,
                )
            }
            None => {
                let (place, sample) =
                    (format!("byte {}", dropped.offset), sample.replace('\n', " "));
                Excerpt::of_text(&place, sample.as_bytes(), 0..sample.len(), "")
            }
        };
        Self::error(&format!("a chunk was dropped: {}", dropped.reason), Some(excerpt))
    }

    /// `frame` is the last, or whatever stood in its place.
    pub fn truncation(truncation: &Truncation, frame: &Frame) -> Self {
        let is_binary = frame.framing == Framing::EventStream;
        let end = if is_binary { frame.raw.len() } else { frame.raw.trim_ascii_end().len() };
        let (span, label) = match truncation.kind {
            TruncationKind::NoEnding if is_binary => {
                (frame.payload.clone(), "the last frame".into())
            }
            TruncationKind::NoEnding => (end..end, "no frame follows this one".into()),
            TruncationKind::NoStart => (end..end, "the last frame".into()),
            TruncationKind::Restarted => {
                (0..end.min(PRELUDE), "the second response starts here".into())
            }
            _ if truncation.offset > frame.offset => (end..end, "reading stopped here".into()),
            TruncationKind::Cut | TruncationKind::Corrupt if is_binary => message_flaw(&frame.raw),
            TruncationKind::Cut => (end..end, "cut off here".into()),
            _ => (0..end.min(PRELUDE), "reading stopped here".into()),
        };
        let help = match truncation.kind {
            TruncationKind::NoEnding => {
                Some("the body ends between frames, as when a server or a proxy gives up")
            }
            TruncationKind::Restarted => {
                Some("a gateway retried in mid-answer, or the file holds several turns")
            }
            TruncationKind::NoStart => {
                Some("the start of the body is missing, and some content may be too")
            }
            TruncationKind::Cut => Some("the connection broke, or the file was not saved in full"),
            TruncationKind::Corrupt if is_binary => Some(
                "the bytes changed on the way; EventStream does not survive being saved as text",
            ),
            _ => None,
        };
        let excerpt = (frame.number > 0).then(|| Excerpt::of_frame(frame, span, label));
        Self { help, ..Self::error(&truncation.reason, excerpt) }
    }

    pub fn write(&self, page: &mut Page, file: &str) -> io::Result<()> {
        let (style, level) = if self.is_error { (BAD, "error") } else { (ODD, "warning") };
        page.end()?;
        page.put(style, level)?.put(BOLD, ":")?.pad(1).put_wrapped(BOLD, &self.title)?.end()?;
        if let Some(excerpt) = &self.excerpt {
            excerpt.write(page, file, style)?;
        }
        if let Some(help) = self.help {
            page.put(BOLD, "help:")?.pad(1).put_wrapped(PLAIN, help)?.end()?;
        }
        Ok(())
    }

    fn error(title: &str, excerpt: Option<Excerpt>) -> Self {
        let title = clip(title, MAX_TITLE);
        Self { is_error: true, is_provider_error: false, title, excerpt, help: None }
    }
}

/// What only the finished message shows.
pub fn of_content(result: &Collapsed) -> Vec<Diagnostic> {
    let mut found = Vec::from_iter(harmony(result));
    let calls = result.choices.iter().flat_map(Choice::tool_calls);
    // A custom tool's input is free text, which the result has not counted.
    let broken = calls.filter(|_| result.integrity.broken_calls > 0).filter_map(|call| {
        let (span, label) = json_flaw(call.arguments.as_bytes())?;
        let place = format!("byte {} of the arguments", span.start);
        let excerpt = Some(Excerpt::of_text(&place, call.arguments.as_bytes(), span, label));
        let title = format!("the arguments of {} are not JSON", clip(call.name, 100));
        Some(Diagnostic::error(&title, excerpt))
    });
    found.extend(broken.take(MAX_BROKEN_CALLS_SHOWN));

    let lacks_calls =
        |it: &Choice| it.stop == Some(Stop::ToolCalls) && it.tool_calls().next().is_none();
    if result.choices.iter().any(lacks_calls) {
        found.push(Diagnostic::error(
            "the finish reason says that there are tool calls, and none came",
            None,
        ));
    }
    let Integrity { unknown_events, markup, .. } = &result.integrity;
    if *unknown_events > 0 {
        found.push(Diagnostic::warning(format!(
            "{} of an unknown type",
            count(*unknown_events, "event")
        )));
    }
    let leak = |family| format!("the text holds {family} markup, which collapse --markup parses");
    found.extend(markup.as_ref().map(leak).map(Diagnostic::warning));

    let stopped = |stop| result.choices.iter().any(|choice| choice.stop == Some(stop));
    let warnings = [
        (stopped(Stop::Length), "the model ran out of tokens, so its answer is unfinished"),
        (stopped(Stop::Filtered), "the provider filtered or refused the answer"),
        (result.integrity.end_marker_missing, "the end marker never came, so usage may be missing"),
    ];
    found.extend(warnings.iter().filter(|(holds, _)| *holds).map(|(_, w)| Diagnostic::warning(w)));
    found
}

fn harmony(result: &Collapsed) -> Option<Diagnostic> {
    let note = result.integrity.harmony_note.as_ref()?;
    if !result.integrity.harmony_unparsed {
        return Some(Diagnostic::warning(note));
    }
    let ending = if result.outcome() == Outcome::Complete { Ending::Complete } else { Ending::Cut };
    let mut choices = result.choices.iter().filter(|choice| choice.tool_calls().next().is_none());
    let excerpt = choices.find_map(|choice| {
        let text = Some(choice.text()).filter(|text| harmony_lexer::has_markup(text))?;
        let at = harmony_lexer::parse(&text, ending).err()?.offset() as usize;
        let rest = text.get(at..)?;
        let len = match rest.strip_prefix("<|") {
            Some(_) => rest.find("|>").map(|end| end + "|>".len()),
            None => rest.find("<|"),
        };
        let place = format!("byte {at} of the text of choice {}", choice.index);
        Some(Excerpt::of_text(&place, text.as_bytes(), at..at + len.unwrap_or(rest.len()), ""))
    });
    let help = Some("the server left gpt-oss control tokens in the text, which is kept as it came");
    Some(Diagnostic {
        help,
        ..Diagnostic::error(&format!("harmony left unparsed: {note}"), excerpt)
    })
}

/// Of an error that spans lines, the one with its message.
fn telling_line(raw: &[u8], span: Range<usize>) -> Range<usize> {
    let json = &raw[span.clone()];
    let message = memmem::find(json, b"\"message\"").filter(|_| json.contains(&b'\n'));
    span.start + message.unwrap_or(0)..span.end
}

/// Where and how JSON goes wrong, if it does.
fn json_flaw(json: &[u8]) -> Option<(Range<usize>, String)> {
    let text = match str::from_utf8(json) {
        Ok(text) => text,
        Err(error) => {
            return Some((error.valid_up_to()..error.valid_up_to() + 1, "not UTF-8".into()));
        }
    };
    let error = serde_json::from_str::<IgnoredAny>(text).err()?;
    if error.is_eof() {
        return Some((json.len()..json.len(), "the JSON stops short".into()));
    }
    let before: usize = text.split_inclusive('\n').take(error.line() - 1).map(str::len).sum();
    let at = text.floor_char_boundary((before + error.column()).saturating_sub(1));
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&message[..], |(cause, _)| cause);
    Some((at..text.ceil_char_boundary(at + 1), cause.to_owned()))
}

/// Where and how an EventStream message goes wrong. `raw` may stop short of its end, or run past.
fn message_flaw(raw: &[u8]) -> (Range<usize>, String) {
    let word = |at: usize| raw.get(at..)?.first_chunk().copied().map(u32::from_be_bytes);
    let mismatch = |at: usize| {
        let (stored, mut crc) = (word(at)?, Crc::new());
        crc.update(&raw[..at]);
        let label = format!("the {at} bytes before this checksum give {:08x}", crc.sum());
        (stored != crc.sum()).then_some((at..at + size_of::<u32>(), label))
    };
    let end = raw.len()..raw.len();
    let Some(len) = word(0).map(|len| len as usize).filter(|_| raw.len() >= PRELUDE) else {
        return (end, "cut off here".into());
    };
    let checksums = [PRELUDE, len].map(|end| end.saturating_sub(size_of::<u32>()));
    checksums.into_iter().find_map(mismatch).unwrap_or_else(|| {
        if raw.len() < len {
            (end, format!("only {} of its {len} bytes could be read", raw.len()))
        } else {
            (0..PRELUDE, "the message that starts here".into())
        }
    })
}
