//! Puts content into blocks, and keeps back what is not ready for them.

use std::borrow::Cow;
use std::mem;

use harmony_lexer::{Lexeme, Lexer};
use json_shape::{Document, Raw, Unescaper};
use stream_collapse::message::At;
use stream_collapse::{Attachment, Field, Kind};

use super::held::Held;
use super::{Applied, Assembler, Fault, Retention};

/// A larger scratch buffer is freed, so that an idle stream stays small.
const MAX_SCRATCH: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Pending {
    /// Half a surrogate pair.
    pub half: Unescaper,
    /// The text so far is only what the block's start proposed.
    is_proposal: bool,
    held: Option<Held>,
}

/// A string's content, or the JSON text of anything else: as sent, unless that spans lines.
#[inline]
pub(crate) fn as_text(value: Raw<'_>) -> Cow<'_, str> {
    if value.is_string() || memchr::memchr2(b'\n', b'\r', value.bytes()).is_none() {
        return value.to_str();
    }
    json_shape::tidy(value.json()).map_or(value.json().into(), Cow::Owned)
}

/// The same as UTF-8, which most strings are without decoding.
#[inline(always)]
pub(crate) fn as_bytes(value: Raw<'_>) -> Cow<'_, [u8]> {
    #[cold]
    fn decoded(value: Raw<'_>) -> Vec<u8> {
        as_text(value).into_owned().into_bytes()
    }
    value.verbatim().map_or_else(|| decoded(value).into(), Cow::Borrowed)
}

/// A block's name. An `Other` block is named for its type, which the provider may have left out.
pub(crate) fn block_name(kind: Kind, sent: Option<&str>) -> Option<&str> {
    match kind {
        Kind::ToolCall => Some(split_name(sent?).0).filter(|name| !name.is_empty()),
        Kind::Other => sent.or(Some("unknown")),
        _ => sent,
    }
}

/// A call's name, and the rest of a harmony header that a server left behind it.
#[inline]
pub(crate) fn split_name(sent: &str) -> (&str, &str) {
    let is_token =
        |&at: &usize| matches!(Lexer::new().next(&mut &sent[at..]), Some(Lexeme::Token(_)));
    sent.split_at(memchr::memchr_iter(b'<', sent.as_bytes()).find(is_token).unwrap_or(sent.len()))
}

/// Parses a forwarded value, whose depth and size were checked with its payload.
pub(crate) fn reread(value: Raw<'_>) -> Option<Document<'_>> {
    Document::parse_lean(value.bytes(), usize::MAX, usize::MAX).ok()
}

impl Assembler<'_, '_> {
    /// Takes a token for a block of any kind.
    #[inline]
    pub fn stream(&mut self, at: At, token: Raw<'_>) -> Applied {
        if self.message.block(at).field() == Field::Raw {
            return self.amend(at, token.bytes().len(), |held| held.add_arguments(token));
        }
        self.notes.token_target = Some(at);
        self.append(at, token)
    }

    /// Appends a string's content, or the JSON text of anything else.
    #[inline(always)]
    pub fn append(&mut self, at: At, value: Raw<'_>) -> Applied {
        match value.verbatim().filter(|_| self.notes.pending.is_empty()) {
            Some(text) => Ok(self.message.append_text(at, text)?),
            None => {
                std::hint::cold_path();
                self.decoded(at, value, |this, text| this.append_decoded(at, text))
            }
        }
    }

    /// Lends the complete characters that `value` adds to a block.
    #[inline(never)]
    pub fn decoded(
        &mut self,
        at: At,
        value: Raw<'_>,
        visit: impl FnOnce(&mut Self, &[u8]) -> Applied,
    ) -> Applied {
        if !value.is_string() {
            return visit(self, as_text(value).as_bytes());
        }
        let mut half = self.take_half(at).unwrap_or_default();
        if let Some(text) = value.verbatim().filter(|_| !half.is_pending()) {
            return visit(self, text);
        }
        let mut scratch = mem::take(&mut self.notes.scratch);
        scratch.clear();
        scratch.reserve(value.bytes().len().max(64));
        half.decode(value.content(), &mut scratch);
        let result = visit(self, &scratch);
        if half.is_pending() {
            self.notes.pending.entry(at).or_default().half = half;
        }
        if scratch.capacity() <= MAX_SCRATCH {
            self.notes.scratch = scratch;
        }
        result
    }

    #[inline]
    pub fn append_decoded(&mut self, at: At, text: &[u8]) -> Applied {
        if self
            .take_pending(at, |pending| mem::take(&mut pending.is_proposal).then_some(()))
            .is_some()
        {
            self.message.reopen(at);
            return Ok(self.message.replace(at, self.message.block(at).field(), text)?);
        }
        Ok(self.message.append_text(at, text)?)
    }

    /// Makes `text` a block's text, with no delta if it is that already.
    pub fn set(&mut self, at: At, text: &[u8]) -> Applied {
        self.take_pending(at, |pending| {
            (pending.half, pending.is_proposal) = Default::default();
            Some(())
        });
        let block = self.message.block(at);
        if block.body.is_empty() && !text.is_empty() {
            return Ok(self.message.append_text(at, text)?);
        }
        Ok(self.message.replace(at, block.field(), text)?)
    }

    /// Gives a block text that its first delta will replace.
    pub fn propose(&mut self, at: At, text: &str) -> Applied {
        if self.message.block(at).body.is_empty() {
            self.set(at, text.as_bytes())?;
            self.set_proposed(at, true);
        }
        Ok(())
    }

    /// Whether a block has no text but what was proposed.
    pub fn is_only_proposed(&self, at: At) -> bool {
        self.message.block(at).body.is_empty()
            || self.notes.pending.get(&at).is_some_and(|it| it.is_proposal)
    }

    /// Says whether a delta will replace a block's text, rather than add to it.
    pub fn set_proposed(&mut self, at: At, is_proposal: bool) {
        self.notes.pending.entry(at).or_default().is_proposal = is_proposal;
    }

    /// Holds a provider's object until its block ends, since deltas may yet change it.
    pub fn hold(&mut self, at: At, raw: &str) -> Applied {
        self.release(at)?;
        self.message.reopen(at);
        if self.notes.retention != Retention::Nothing {
            self.message.charge(0, raw.len())?;
            self.notes.pending.entry(at).or_default().held = Some(Held::new(raw));
        }
        Ok(())
    }

    /// Changes what is held, at the cost of `len` more bytes.
    pub fn amend(&mut self, at: At, len: usize, change: impl FnOnce(&mut Held)) -> Applied {
        if let Some(Pending { held: Some(held), .. }) = self.notes.pending.get_mut(&at) {
            self.message.charge(0, len)?;
            held.charged += len;
            change(held);
        }
        let has_ended = self.message.block(at).has_ended;
        if has_ended { Err(Fault::Dropped("a delta for a block that has ended")) } else { Ok(()) }
    }

    /// Stops holding a block's object.
    pub fn release(&mut self, at: At) -> Applied<Option<Held>> {
        let held = self.take_pending(at, |pending| pending.held.take());
        self.message.charge(held.as_ref().map_or(0, |held| held.charged), 0)?;
        Ok(held)
    }

    /// Turns what looked like a call into an `Other` block of the provider's `kind`.
    pub fn demote(&mut self, at: At, kind: &str) -> Applied {
        self.notes.pending.remove(&at);
        let extra = self.message.block(at).extra.clone();
        self.message.replace(at, Field::Kind, kind.as_bytes())?;
        let mut kept = extra.iter().filter(|&(key, _)| key != "type");
        Ok(kept.try_for_each(|(key, json)| {
            self.message.attach(at.into(), Attachment::Extra { key, json: json.as_sent() })
        })?)
    }

    /// Sends what a block was keeping back.
    #[inline]
    pub(super) fn flush(&mut self, at: At) -> Applied {
        if self.notes.pending.is_empty() {
            return Ok(());
        }
        if let Some(replacement) = self.take_half(at).and_then(|mut half| half.finish()) {
            self.append_decoded(at, replacement.encode_utf8(&mut [0; 4]).as_bytes())?;
        }
        let Some(mut held) = self.release(at)? else { return Ok(()) };
        if let Some(query) = held.query.take().filter(|_| self.message.block(at).body.is_empty()) {
            self.message.append(at, Field::Query, query.as_bytes())?;
        }
        self.set(at, held.into_json(self.notes.max_depth).as_bytes())
    }

    pub(super) fn take_half(&mut self, at: At) -> Option<Unescaper> {
        self.take_pending(at, |pending| {
            pending.half.is_pending().then(|| mem::take(&mut pending.half))
        })
    }

    #[inline]
    fn take_pending<T>(
        &mut self,
        at: At,
        take: impl FnOnce(&mut Pending) -> Option<T>,
    ) -> Option<T> {
        let pending = self.notes.pending.get_mut(&at)?;
        let taken = take(pending);
        if !pending.half.is_pending() && !pending.is_proposal && pending.held.is_none() {
            self.notes.pending.remove(&at);
        }
        taken
    }
}
