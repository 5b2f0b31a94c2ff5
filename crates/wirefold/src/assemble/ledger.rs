//! The one way out for deltas: to the listener, to the fold, and against the size limit.

use json_shape::Raw;
use stream_collapse::{Attachment, Delta, Field, Fold, Json, Scope};

use super::Fault;
use super::message::At;
use crate::limits::Limit;

/// Whoever wants live deltas.
pub(crate) type Listener<'a> = Option<&'a mut dyn FnMut(Delta<'_>)>;

/// What is kept of the content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Retention {
    #[default]
    Everything,
    /// Only what cannot be passed on before its block ends.
    UntilSent,
    Nothing,
}

/// Counted for each entry of a list or map, so that tiny entries cannot hide their cost.
pub(super) const ENTRY: usize = 32;

#[derive(Debug)]
pub(super) struct Ledger {
    pub fold: Fold,
    pub retention: Retention,
    /// Bytes left under the limit on a result's size.
    room: usize,
}

impl Ledger {
    pub fn new(retention: Retention, room: usize) -> Self {
        let fold =
            if retention == Retention::Everything { Fold::new() } else { Fold::metadata_only() };
        Self { fold, retention, room }
    }

    #[inline]
    pub fn keeps_content(&self) -> bool {
        self.retention == Retention::Everything
    }

    #[inline]
    pub fn charge(&mut self, bytes: usize) -> Result<(), Fault> {
        self.room = self.room.checked_sub(bytes).ok_or(Fault::Limit(Limit::Result))?;
        Ok(())
    }

    pub fn refund(&mut self, bytes: usize) {
        self.room = self.room.saturating_add(bytes);
    }

    /// Charges for `new` bytes that take the place of `old` ones.
    #[inline]
    pub fn exchange(&mut self, old: usize, new: usize) -> Result<(), Fault> {
        self.refund(old.saturating_sub(new));
        self.charge(new.saturating_sub(old))
    }

    /// Charges for bytes that are held only if content is.
    #[inline]
    pub fn charge_content(&mut self, bytes: usize) -> Result<(), Fault> {
        if self.keeps_content() { self.charge(bytes) } else { Ok(()) }
    }

    pub fn emit(&mut self, delta: Delta<'_>, listener: &mut Listener<'_>) {
        self.fold.push(delta);
        if let Some(listener) = listener {
            listener(delta);
        }
    }

    /// Emits an append of `text`, which is UTF-8.
    #[inline(always)]
    pub fn emit_text(
        &mut self,
        At { choice, block }: At,
        field: Field,
        text: &[u8],
        listener: &mut Listener<'_>,
    ) -> Result<(), Fault> {
        self.charge_content(text.len())?;
        self.fold.push_utf8(choice, block, text);
        if let Some(listener) = listener {
            listener(Delta::Append { choice, block, field, text: validated(text) });
        }
        Ok(())
    }

    /// Emits an extra, unless it is empty or has that value already.
    pub fn emit_extra(
        &mut self,
        to: Scope,
        key: &str,
        value: Raw<'_>,
        listener: &mut Listener<'_>,
    ) -> Result<(), Fault> {
        let old = self.fold.extra(to).and_then(|extra| extra.get(key)).map_or("", Json::as_sent);
        if old.as_bytes() == value.bytes() || value.is_empty() {
            return Ok(());
        }
        let json = value.json();
        self.exchange(old.len(), json.len())?;
        self.emit(Delta::Attach { to, attachment: Attachment::Extra { key, json } }, listener);
        Ok(())
    }
}

/// Makes a `str` of bytes that the JSON reader has validated.
#[inline]
pub(super) fn validated(text: &[u8]) -> &str {
    simdutf8::basic::from_utf8(text).unwrap_or_default()
}
