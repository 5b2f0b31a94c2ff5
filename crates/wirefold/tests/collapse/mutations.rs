//! The corpus streams, spliced, with frames repeated or swapped, and with members that nobody knows.

use std::collections::BTreeSet;

use base64_simd::STANDARD;
use fastrand::Rng;
use serde_json::{Value, json};
use wirefold::{Collapsed, Content, Dialect, TruncationKind};

use crate::support::{cases, collapse, message, named};

/// The keys that lead to a response, choice, message, delta, block, item, part or call.
const LEVELS: [&str; 22] = [
    "candidates",
    "choices",
    "content",
    "content_block",
    "delta",
    "function",
    "functionCall",
    "inlineData",
    "interaction",
    "item",
    "message",
    "output",
    "part",
    "parts",
    "reasoningContent",
    "reasoning_details",
    "response",
    "start",
    "step",
    "summary",
    "toolUse",
    "tool_calls",
];

/// A label and a payload, which is null for `[DONE]`.
type Event = (String, Value);

#[derive(Clone)]
struct Stream {
    name: String,
    dialect: Dialect,
    events: Vec<Event>,
}

#[test]
fn a_splice_keeps_the_first_response_and_is_not_whole() {
    let (streams, mut rng, mut tried) = (streams(), Rng::with_seed(1), Vec::new());
    for first in &streams {
        for second in streams.iter().filter(|it| it.dialect == first.dialect && it.size() > 0) {
            let mut cut = first.clone();
            cut.events.truncate(rng.usize(1..first.events.len() * 2));
            let mut second = second.clone();
            for (_, payload) in &mut second.events {
                for key in ["/id", "/responseId", "/response/id"] {
                    payload.pointer_mut(key).into_iter().for_each(|id| *id = json!("the second"));
                }
            }
            if cut.size() == 0 || !shows_a_restart(&cut, &second) {
                continue;
            }
            let spliced =
                Stream { events: [&cut.events[..], &second.events].concat(), ..cut.clone() };
            let result = spliced.collapse();
            let kind = result.integrity.truncation.as_ref().map(|it| it.kind);
            assert_eq!(kind, Some(TruncationKind::Restarted), "{} + {}", first.name, second.name);
            assert_eq!(
                content(&result),
                content(&cut.collapse()),
                "{} + {}",
                first.name,
                second.name
            );
            tried.push(first.dialect);
        }
    }
    assert!(Dialect::ALL.iter().all(|dialect| tried.contains(dialect)), "{tried:?}");
}

/// A token that is sent twice looks like two tokens. All else that repeats adds nothing.
#[test]
fn a_repeated_frame_doubles_no_content() {
    for stream in streams() {
        let before = stream.collapse();
        for at in 0..stream.events.len() {
            let mut changed = stream.clone();
            changed.events.insert(at, stream.events[at].clone());
            let size_of_first =
                |count| Stream { events: stream.events[..count].to_vec(), ..stream.clone() }.size();
            let is_delta = stream.dialect != Dialect::OpenAiResponses
                || stream.events[at].1.get("delta").is_some();
            let token =
                if is_delta { size_of_first(at + 1).saturating_sub(size_of_first(at)) } else { 0 };
            let after = changed.collapse();
            let place = format!("{}, frame {at}", stream.name);
            assert!(changed.size() <= stream.size() + token || !after.is_whole(), "{place}");
            if !matches!(stream.dialect, Dialect::Gemini | Dialect::Ollama) {
                assert!(
                    repeated_call_ids(&after) <= repeated_call_ids(&before) || !after.is_whole(),
                    "{place}"
                );
            }
        }
    }
}

#[test]
fn swapped_frames_double_no_content() {
    let mut rng = Rng::with_seed(2);
    for stream in streams() {
        let len = stream.events.len();
        let far = (0..len).map(|at| (at, rng.usize(..len))).collect::<Vec<_>>();
        for (a, b) in (1..len).map(|at| (at - 1, at)).chain(far) {
            let mut changed = stream.clone();
            changed.events.swap(a, b);
            let (before, after) = (stream.collapse(), changed.collapse());
            let twice =
                |result: &Collapsed, text: &str| content(result).concat().matches(text).count();
            for text in content(&before).iter().filter(|text| text.len() > 4 && after.is_whole()) {
                assert!(
                    twice(&after, text) <= twice(&before, text),
                    "{}, frames {a} and {b}: {text}",
                    stream.name
                );
            }
        }
    }
}

#[test]
fn an_unknown_member_at_any_level_is_kept() {
    let mut lost = Vec::new();
    for stream in streams() {
        let unknown_events = stream.collapse().integrity.unknown_events;
        for (at, (_, payload)) in stream.events.iter().enumerate() {
            if unknown_events > 0 || payload["type"] == "ping" {
                continue;
            }
            for pointer in levels(payload, String::new()) {
                // A finished item that is kept whole takes the place of its announcement and its recap.
                let kind = payload.pointer(&pointer).unwrap()["type"].as_str().unwrap_or_default();
                let is_whole_item =
                    kind.contains("_call") && kind != "function_call" && pointer.len() > 1;
                if is_whole_item && payload["type"] != "response.output_item.done" {
                    continue;
                }
                let mut changed = stream.clone();
                changed.events[at].1.pointer_mut(&pointer).unwrap()["novelty"] =
                    json!("never seen");
                let result = changed.collapse();
                if result.is_whole() && !json!(result).to_string().contains("never seen") {
                    lost.push(format!("{}, frame {at}, {pointer}", stream.name));
                }
            }
        }
    }
    assert!(lost.is_empty(), "{lost:#?}");
}

/// Whether the table of evidence in `docs/result.md` has a row for this splice.
fn shows_a_restart(first: &Stream, second: &Stream) -> bool {
    let start = &second.events[0].1;
    let has = |pointer| first.events.iter().all(|(_, it)| it.pointer(pointer).is_some());
    match first.dialect {
        Dialect::Ollama => first.events.iter().any(|(_, it)| it["done"] == true),
        Dialect::Gemini => has("/responseId") && start.get("responseId").is_some(),
        Dialect::OpenAiChat => {
            let (opener, last) = (&start["choices"][0], &first.events.last().unwrap().1);
            let is_steady = has("/id") && first.events.iter().all(|(_, it)| it["id"] == last["id"]);
            let roles =
                first.events.iter().skip(1).any(|(_, it)| it.to_string().contains("\"role\""));
            let looks_first = start.get("id").is_some()
                && opener["delta"]["role"].is_string()
                && opener["finish_reason"].is_null();
            let has_later_content =
                Stream { events: first.events[1..].to_vec(), ..first.clone() }.size() > 0;
            last.is_null() || is_steady && !roles && looks_first && has_later_content
        }
        Dialect::BedrockInvoke => {
            start["type"] == "message_start" || start.get("messageStart").is_some()
        }
        Dialect::OpenAiResponses => start["type"] == "response.created",
        Dialect::GeminiInteractions => start["event_type"] == "interaction.created",
        _ => true,
    }
}

fn levels(value: &Value, pointer: String) -> Vec<String> {
    match value {
        Value::Array(items) => {
            (0..).zip(items).flat_map(|(at, it)| levels(it, format!("{pointer}/{at}"))).collect()
        }
        Value::Object(members) => {
            let inner = members.iter().filter(|(key, _)| LEVELS.contains(&key.as_str()));
            inner
                .flat_map(|(key, it)| levels(it, format!("{pointer}/{key}")))
                .chain([pointer.clone()])
                .collect()
        }
        _ => Vec::new(),
    }
}

fn content(result: &Collapsed) -> Vec<String> {
    let blocks = result.choices.iter().flat_map(|choice| &choice.blocks);
    let texts = blocks.filter_map(|block| match &block.content {
        Content::Text { text, .. } | Content::Reasoning { text } | Content::Refusal { text } => {
            Some(text.clone())
        }
        Content::ToolCall { name, arguments } => {
            Some(format!("{name}({})", arguments.trim_start_matches("{}")))
        }
        _ => None,
    });
    texts.collect()
}

fn repeated_call_ids(result: &Collapsed) -> usize {
    let ids = || result.tool_calls().filter_map(|call| call.id);
    ids().count() - ids().collect::<BTreeSet<_>>().len()
}

/// The whole streams of the corpus that survive being taken apart and written again.
fn streams() -> Vec<Stream> {
    let markup = testkit::corpus("markup");
    let streams = cases().filter(|case| !case.path.starts_with(&markup)).filter_map(|case| {
        let name = case.path.strip_prefix(testkit::corpus("")).ok()?.display().to_string();
        let stream =
            Stream { name, dialect: case.dialect, events: events(&case.bytes, case.dialect)? };
        let (original, again) =
            (collapse(named(case.dialect).harmony(false), [&case.bytes[..]]), stream.collapse());
        let is_usable =
            original.is_whole() && again.is_whole() && (2..40).contains(&stream.events.len());
        is_usable.then_some(stream)
    });
    streams.collect()
}

fn events(mut bytes: &[u8], dialect: Dialect) -> Option<Vec<Event>> {
    if !matches!(dialect, Dialect::BedrockConverse | Dialect::BedrockInvoke) {
        let lines = str::from_utf8(bytes).ok()?.lines();
        let payloads = lines.filter_map(|line| {
            if dialect == Dialect::Ollama { Some(line) } else { line.strip_prefix("data:") }
        });
        return payloads
            .map(|it| {
                Some((String::new(), serde_json::from_str(&it.replace("[DONE]", "null")).ok()?))
            })
            .collect();
    }
    let (mut parser, mut events) = (eventstream::Parser::new(), Vec::new());
    while let Some(frame) = parser.next(&mut bytes).ok()? {
        let mut payload: Value = serde_json::from_slice(frame.payload()).ok()?;
        if let Some(wrapped) = payload["bytes"].as_str() {
            payload = serde_json::from_slice(&STANDARD.decode_to_vec(wrapped).ok()?).ok()?;
        }
        let eventstream::Value::String(label) = frame.header(":event-type")? else { return None };
        events.push((label.to_owned(), payload));
    }
    Some(events)
}

impl Stream {
    fn collapse(&self) -> Collapsed {
        let frame = |(label, payload): &Event| match self.dialect {
            Dialect::Ollama => format!("{payload}\n").into_bytes(),
            Dialect::BedrockConverse => message(&[(":event-type", label)], &payload.to_string()),
            Dialect::BedrockInvoke => {
                let wrapper = json!({"bytes": STANDARD.encode_to_string(payload.to_string())});
                message(&[(":event-type", label)], &wrapper.to_string())
            }
            _ if payload.is_null() => b"data: [DONE]\n\n".to_vec(),
            _ => format!("data: {payload}\n\n").into_bytes(),
        };
        let frames: Vec<_> = self.events.iter().map(frame).collect();
        collapse(named(self.dialect).harmony(false), frames.iter().map(Vec::as_slice))
    }

    fn size(&self) -> usize {
        content(&self.collapse()).concat().len()
    }
}
