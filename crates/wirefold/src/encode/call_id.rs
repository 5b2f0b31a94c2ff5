//! Rewrites the ids of a tool call so that the dialect's clients accept them.

use std::fmt::Write;

use json_shape::quoted;
use stream_collapse::Block;

use super::Slot;
use super::fit::Fitter;
use super::writer::MAX_REPEATED;

/// Starts an escaped id. Translating the next request takes the escape off again.
const PREFIX: &str = "wf-";

/// Takes away an id that an earlier call has, and escapes one that the dialect would refuse.
pub(super) fn fit(
    call: &mut Block,
    slot: &Slot,
    (choice, serial): (u64, usize),
    path: &str,
    fitter: &mut Fitter,
) {
    let Some(id) = call.id.as_mut().filter(|id| !fitter.is_own && !id.trim().is_empty()) else {
        return;
    };
    if *fitter.call_ids.entry((choice, id.clone())).or_insert(serial) != serial {
        call.id = None;
        fitter.reports.lost(format_args!("{path}.id"), "an earlier call has the same id");
    } else if let Some(escaped) = escape(id).filter(|_| slot.escapes_id) {
        fitter.reports.changed(format_args!("{path}.id"), format_args!("escaped as {escaped:?}"));
        *id = escaped;
    }
}

/// Gives the item that holds a call an id of its own.
pub(super) fn fit_item(
    call: &mut Block,
    slot: &Slot,
    ending: &str,
    path: &str,
    fitter: &mut Fitter,
) {
    let Some(start) = slot.item_id else { return };
    let is_fit = call.extra.get("item_id").is_some_and(|json| {
        let json = json.as_str();
        let is_typed = json.strip_prefix('"').is_some_and(|id| id.starts_with(start));
        let is_distinct = call.id.as_deref().is_none_or(|id| quoted(id) != json);
        json.len() <= MAX_REPEATED && (fitter.is_own || is_typed && is_distinct)
    });
    if !is_fit {
        let id = format!("{start}{ending}");
        call.extra.set("item_id", &quoted(&id));
        fitter.reports.invented(format_args!("{path}.extra.item_id"), id);
    }
}

fn escape(id: &str) -> Option<String> {
    let is_kept = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    if !id.starts_with(PREFIX) && id.bytes().all(|byte| is_kept(byte) || byte == b'-') {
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
