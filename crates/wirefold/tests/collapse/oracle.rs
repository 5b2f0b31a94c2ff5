//! A slow, obvious fold of deltas into the result's JSON, which shares no code with the real one.

use std::collections::BTreeMap;

use base64_simd::STANDARD;
use serde_json::{Value, json};
use wirefold::{Attachment, Collapsed, Delta, Field, Json, Metadata, Scope};

#[derive(Default)]
pub struct Oracle {
    response: Value,
    choices: BTreeMap<u64, (Value, Vec<Value>)>,
    dropped: u64,
    unknown: u64,
}

impl Oracle {
    pub fn push(&mut self, delta: Delta<'_>) {
        match delta {
            Delta::Metadata(Metadata::Id(id)) => self.response["id"] = json!(id),
            Delta::Metadata(Metadata::Model(model) | Metadata::Fallback(model)) => {
                self.response["model"] = json!(model)
            }
            Delta::Metadata(Metadata::Choice(index)) => {
                assert!(self.choices.insert(index, (json!({"index": index}), vec![])).is_none());
            }
            Delta::Start { choice, block, kind, id, name } => {
                let blocks = &mut self.choices.get_mut(&choice).unwrap().1;
                assert_eq!(block, blocks.len());
                blocks.push(json!({"type": kind, "id": id, "name": name}));
            }
            Delta::Append { choice, block, field, text } => {
                let block = self.at(Scope::Block { choice, block });
                let old = block[key(field)].as_str().unwrap_or_default();
                block[key(field)] = json!(if block["type"] == "audio" && field == Field::Data {
                    let bytes = [old, text].map(|piece| STANDARD.decode_to_vec(piece).unwrap());
                    STANDARD.encode_to_string(bytes.concat())
                } else {
                    [old, text].concat()
                });
            }
            Delta::Replace { choice, block, field, text } => {
                let block = self.at(Scope::Block { choice, block });
                assert_ne!(block[key(field)], text, "a replacement changes something");
                match field {
                    Field::Kind => *block = json!({"type": "other", "name": text}),
                    Field::Name | Field::Id | Field::Citations if text.is_empty() => {
                        block[key(field)] = Value::Null
                    }
                    _ if text.is_empty() => {
                        (block[key(field)], block["extra"]) = Default::default()
                    }
                    _ => block[key(field)] = json!(text),
                }
            }
            Delta::Attach { to, attachment } => attach(self.at(to), attachment),
            Delta::End { choice, block } => _ = self.at(Scope::Block { choice, block }),
            Delta::Finish { choice, reason, stop } => {
                let choice = self.at(Scope::Choice(choice));
                (choice["finish_reason"], choice["stop"]) = (json!(reason), json!(stop));
            }
            Delta::Usage(usage) => self.response["usage"] = json!(format!("{usage:?}")),
            Delta::Error(error) => self.response["error"] = json!(format!("{error:?}")),
            Delta::Dropped { .. } => self.dropped += 1,
            Delta::Unknown { .. } => self.unknown += 1,
            Delta::Truncated(truncation) => self.response["truncation"] = json!(truncation),
            Delta::EndMarkerMissing => self.response["end_marker_missing"] = json!(true),
            other => panic!("the oracle does not know {other:?}"),
        }
    }

    #[track_caller]
    pub fn assert_gives(self, result: &Collapsed) {
        let (ours, integrity) = (&self.response, &result.integrity);
        let debug = |value: Option<&dyn std::fmt::Debug>| json!(value.map(|it| format!("{it:?}")));
        assert_eq!([&ours["id"], &ours["model"]], [&json!(result.id), &json!(result.model)]);
        assert_eq!(ours["usage"], debug(result.usage.as_ref().map(|it| it as _)));
        assert_eq!(ours["error"], debug(result.error.as_ref().map(|it| it as _)));
        assert_eq!(ours["extra"], extras(&result.extra));
        assert_eq!(ours["truncation"], json!(integrity.truncation));
        assert_eq!(ours["end_marker_missing"] == true, integrity.end_marker_missing);
        assert_eq!(
            [self.dropped, self.unknown],
            [integrity.dropped_chunks, integrity.unknown_events]
        );

        assert_eq!(self.choices.len(), result.choices.len());
        for ((mut choice, blocks), real) in self.choices.into_values().zip(&result.choices) {
            let is_cut = choice["stop"] == "length" || choice["stop"] == "filtered";
            let blocks = (0..blocks.len()).rev().zip(blocks);
            let blocks: Vec<_> = blocks
                .filter_map(|(later, it)| finish(it, is_cut && later == 0, &mut choice))
                .collect();
            if choice["stop"] == "end" && blocks.iter().any(|block| block["type"] == "tool_call") {
                choice["stop"] = json!("tool_calls");
            }
            let expected = json!({
                "index": real.index, "finish_reason": real.finish_reason, "stop": real.stop,
                "logprobs": texts(&real.logprobs), "extra": extras(&real.extra),
            });
            assert_eq!(without_nulls(choice), without_nulls(expected));
            assert_eq!(blocks, real.blocks.iter().map(flatten).collect::<Vec<_>>());
        }
    }

    fn at(&mut self, scope: Scope) -> &mut Value {
        match scope {
            Scope::Choice(choice) => &mut self.choices.get_mut(&choice).unwrap().0,
            Scope::Block { choice, block } => &mut self.choices.get_mut(&choice).unwrap().1[block],
            _ => &mut self.response,
        }
    }
}

/// Kept JSON stays text here, since serde_json refuses some of what streams hold.
fn attach(owner: &mut Value, attachment: Attachment<'_>) {
    let tidy = |json| json!(Json::new(json).as_str());
    let mut add = |key, json| match &mut owner[key] {
        Value::Array(list) => list.push(tidy(json)),
        nothing => *nothing = json!([tidy(json)]),
    };
    match attachment {
        Attachment::Citation(json) => add("citations", json),
        Attachment::Logprobs(json) => add("logprobs", json),
        Attachment::Extra { key, json } => owner["extra"][key] = tidy(json),
        Attachment::Signature(piece) => {
            owner["signature"] =
                json!([owner["signature"].as_str().unwrap_or_default(), piece].concat());
        }
        other => panic!("the oracle does not know {other:?}"),
    }
}

fn key(field: Field) -> &'static str {
    match field {
        Field::Transcript | Field::Query => "caption",
        Field::Name => "name",
        Field::Id => "id",
        Field::Citations => "citations",
        _ => "body",
    }
}

fn finish(mut block: Value, is_cut: bool, choice: &mut Value) -> Option<Value> {
    let body = block["body"].as_str().unwrap_or_default().to_owned();
    let has = |key| !block[key].is_null();
    if block["type"] == "tool_call" {
        has("name").then_some(())?;
        let unfinished = json!("\"incomplete\"");
        match body.trim_ascii() {
            "" | "null" if is_cut => block["extra"]["status"] = unfinished,
            "" | "null" if block["extra"]["status"] != unfinished => block["body"] = json!("{}"),
            _ => {}
        }
    } else if !["body", "caption", "signature", "citations"].into_iter().any(has) {
        if !(block["type"] == "reasoning" && has("id") && has("extra")) {
            for (key, json) in block["extra"].as_object().into_iter().flatten() {
                if choice["extra"][key].is_null() {
                    choice["extra"][key] = json.clone();
                }
            }
            return None;
        }
    } else if block["type"] == "other" || block["type"] == "web_search" {
        block["body"] = json!(Json::new(if body.is_empty() { "null" } else { &body }).as_str());
    }
    Some(without_nulls(block))
}

fn flatten(block: &wirefold::Block) -> Value {
    use wirefold::Content::*;
    let (name, body, caption, citations) = match &block.content {
        Text { text, citations } => (None, &text[..], None, &citations[..]),
        Reasoning { text } | Refusal { text } | RedactedReasoning { data: text } => {
            (None, &text[..], None, &[][..])
        }
        ToolCall { name, arguments } => (Some(name), &arguments[..], None, &[][..]),
        WebSearch { query, raw } => (None, raw.as_str(), query.as_ref(), &[][..]),
        Audio { mime_type, data, transcript } => {
            (mime_type.as_ref(), &data[..], Some(transcript), &[][..])
        }
        Media { mime_type, data } => (mime_type.as_ref(), &data[..], None, &[][..]),
        Other { kind, raw } => (Some(kind), raw.as_str(), None, &[][..]),
        other => panic!("the oracle does not know {other:?}"),
    };
    without_nulls(json!({
        "type": block.kind(), "id": block.id, "name": name, "body": body, "caption": caption,
        "signature": block.signature, "citations": texts(citations), "extra": extras(&block.extra),
    }))
}

fn texts(list: &[Json]) -> Value {
    json!((!list.is_empty()).then(|| list.iter().map(Json::as_str).collect::<Vec<_>>()))
}

fn extras(fields: &wirefold::Fields) -> Value {
    let all: BTreeMap<_, _> = fields.iter().map(|(key, json)| (key, json.as_str())).collect();
    json!((!all.is_empty()).then_some(all))
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().unwrap().retain(|_, value| !value.is_null() && value != "");
    object
}
