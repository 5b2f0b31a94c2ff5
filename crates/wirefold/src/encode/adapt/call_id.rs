//! Rewrites the ids of a tool call so that the dialect's clients accept them.

use std::fmt::Write;

use json_shape::quoted;
use stream_collapse::Block;

use super::adapter::Adapter;
use crate::encode::adapted::MAX_REPEATED;
use crate::encode::layout::{IdRule, Slot};

/// Starts an escaped id. Translating the next request takes the escape off again.
const PREFIX: &str = "wf-";

/// Takes away an id that an earlier call has, and escapes one that the dialect would refuse.
pub(super) fn adapt(
    call: &mut Block,
    slot: &Slot,
    (choice, serial): (u64, usize),
    path: &str,
    adapter: &mut Adapter,
) {
    let Some(id) = call.id.as_mut().filter(|id| !adapter.is_own && !id.trim().is_empty()) else {
        return;
    };
    if *adapter.call_ids.entry((choice, id.clone())).or_insert(serial) != serial {
        call.id = None;
        adapter.reports.lost(format_args!("{path}.id"), "an earlier call has the same id");
    } else if let Some(rule) = slot.id_rule {
        let path = format_args!("{path}.id");
        let escaped = escape(id, rule);
        if escaped.as_ref().unwrap_or(id).len() > rule.max_len {
            call.id = None;
            adapter.reports.lost(path, "it is too long");
        } else if let Some(escaped) = escaped {
            adapter.reports.changed(path, format_args!("escaped as {escaped:?}"));
            *id = escaped;
        }
    }
}

/// Gives the item that holds a call an id of its own.
pub(super) fn adapt_item(
    call: &mut Block,
    slot: &Slot,
    ending: &str,
    path: &str,
    adapter: &mut Adapter,
) {
    let Some(start) = slot.item_id else { return };
    let is_fit = call.extra.get("item_id").is_some_and(|json| {
        let json = json.as_str();
        let is_typed = json.strip_prefix('"').is_some_and(|id| id.starts_with(start));
        let is_distinct = call.id.as_deref().is_none_or(|id| quoted(id) != json);
        json.len() <= MAX_REPEATED && (adapter.is_own || is_typed && is_distinct)
    });
    if !is_fit {
        let id = format!("{start}{ending}");
        call.extra.set("item_id", &quoted(&id));
        adapter.reports.invented(format_args!("{path}.extra.item_id"), id);
    }
}

fn escape(id: &str, rule: IdRule) -> Option<String> {
    let is_kept = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    if !id.starts_with(PREFIX)
        && id.bytes().all(|byte| is_kept(byte) || byte == b'-' || rule.others.contains(&byte))
    {
        return None;
    }
    Some(id.bytes().fold(PREFIX.to_owned(), |mut escaped, byte| {
        _ = if is_kept(byte) {
            escaped.write_char(byte.into())
        } else {
            write!(escaped, "-{byte:02X}")
        };
        escaped
    }))
}
