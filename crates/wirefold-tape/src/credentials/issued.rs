//! Masks the credentials that a response issues, such as a login's `access_token`.

use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::names::Name;
use super::places::clean_url;
use crate::json::{Node, Shape};
use crate::secrets::Secrets;

/// Members under which a credential's name is only a word: schemas, and what a model said.
const CONTENT: &[&str] =
    &["candidates", "choices", "content", "definitions", "defs", "logprobs", "messages"];
/// Deeper than any login's answer. Each level reads its value once more.
const MAX_DEPTH: usize = 12;
/// Tokens that are not named beyond doubt must be this long, since a tokenizer has tokens too.
const SHORTEST_LIKELY: usize = 16;

/// Overwrites them in one frame of JSON, XML or a form, and notes them. True if there was one.
pub fn mask(frame: &mut [u8], tokens: &mut Secrets) -> bool {
    let Ok(text) = str::from_utf8(frame) else { return false };
    let mut places: Vec<Range<usize>> = Vec::new();
    let mut on_member = |name: &str, value: &str| {
        let plain = || serde_json::from_str(&format!("\"{value}\"")).unwrap_or(value.to_owned());
        if is_credential(&Name::new(name), value) {
            tokens.note(&plain());
            let start = value.as_ptr().addr() - text.as_ptr().addr();
            places.push(start..start + value.len());
        } else if value.starts_with("http") && value.contains(['?', '@']) {
            // A signed URL goes on working on replay, where its signature does not count.
            clean_url(&plain(), tokens);
        }
    };
    if text.trim_start().starts_with('<') {
        let elements = text.split('<').filter_map(|element| element.split_once('>'));
        elements.for_each(|(name, value)| on_member(name, value.trim()));
    } else if let Some(start) = text.find(['{', '[']) {
        let read =
            |at| <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(&text[at..]));
        // An array's first frame has its opening bracket too.
        if let Ok(json) = read(start).or_else(|_| read(start + 1)) {
            each_string("", Node::trusted(json.get()), MAX_DEPTH, &mut on_member);
        }
    } else if !text.trim().contains(' ') {
        let fields = text.trim().split('&').filter_map(|field| field.split_once('='));
        fields.for_each(|(name, value)| on_member(name, value));
    }
    places.iter().for_each(|place| frame[place.clone()].fill(b'*'));
    !places.is_empty()
}

/// Gives each string as it is written, with the name that it stands under.
fn each_string(name: &str, value: Node<'_>, depth: usize, take: &mut dyn FnMut(&str, &str)) {
    match value.shape() {
        Shape::String => take(name, &value.text()[1..value.text().len() - 1]),
        Shape::Array if depth > 0 => {
            value.children().for_each(|item| each_string(name, item, depth - 1, take));
        }
        Shape::Object if depth > 0 => {
            for (inner, member) in value.members() {
                let word = Name::new(&inner);
                if !word.is(CONTENT) && !word.ends_in(&["schema"]) {
                    // As in `"client_secret": {"value": …, "expires_at": …}`.
                    each_string(
                        if inner == "value" { name } else { &inner },
                        member,
                        depth - 1,
                        take,
                    );
                }
            }
        }
        _ => {}
    }
}

fn is_credential(name: &Name, value: &str) -> bool {
    // An error says `"password": "is required"`.
    let is_prose =
        value.contains(' ') && !value.starts_with("Bearer ") && !value.starts_with("-----");
    let is_named = name.is_certain() && !name.ends_in(&["headers"]) || name.is(&["idtoken"]);
    !value.is_empty()
        && !is_prose
        && (is_named || value.len() >= SHORTEST_LIKELY && name.is_likely())
}
