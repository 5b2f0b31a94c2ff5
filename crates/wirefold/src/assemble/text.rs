//! Puts content into blocks.

use std::borrow::Cow;
use std::mem;

use json_shape::Raw;
use stream_collapse::{Delta, Field, Json};

use super::Fault;
use super::digest::Digest;
use super::held::Held;
use super::ledger::{Retention, validated};
use super::message::At;
use super::writer::Writer;

/// A larger scratch buffer is freed, so that an idle stream stays small.
pub(super) const MAX_SCRATCH: usize = 1024;

/// A string's content, or the JSON text of anything else: as sent, unless that spans lines.
pub(super) fn as_text(value: Raw<'_>) -> Cow<'_, str> {
    if value.is_string() || memchr::memchr2(b'\n', b'\r', value.bytes()).is_none() {
        return value.to_str();
    }
    Cow::Owned(Json::new(value.json()).into())
}

impl Writer<'_, '_> {
    /// Appends a string's content, or the JSON text of anything else.
    #[inline]
    pub fn append(&mut self, at: At, value: Raw<'_>) -> Result<(), Fault> {
        self.decoded(at, value, |writer, text| writer.append_utf8(at, text))
    }

    /// Lends the whole characters that `value` adds to a block.
    #[inline]
    pub fn decoded(
        &mut self,
        at: At,
        value: Raw<'_>,
        visit: impl FnOnce(&mut Self, &[u8]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if !value.is_string() {
            return visit(self, as_text(value).as_bytes());
        }
        if let Some(text) = value.verbatim()
            && !self.message.block(at).unescaper.is_pending()
        {
            return visit(self, text);
        }
        let mut scratch = mem::take(&mut self.message.scratch);
        scratch.clear();
        scratch.reserve(value.bytes().len().max(64));
        self.message.block(at).unescaper.decode(value.content(), &mut scratch);
        let result = visit(self, &scratch);
        if scratch.capacity() <= MAX_SCRATCH {
            self.message.scratch = scratch;
        }
        result
    }

    #[inline]
    pub fn append_utf8(&mut self, at: At, text: &[u8]) -> Result<(), Fault> {
        self.reopen(at);
        let keeps_content = self.message.ledger.keeps_content();
        let block = self.message.block(at);
        let field = block.field();
        if mem::take(&mut block.provisional) {
            return self.replace(at, validated(text));
        }
        if !keeps_content {
            block.body.extend(text);
        }
        match field {
            _ if text.is_empty() => Ok(()),
            Field::Transcript => self.append_to(at, field, validated(text)),
            _ => self.message.ledger.emit_text(at, field, text, self.listener),
        }
    }

    /// Appends text that is decoded already, and leaves any digest to the caller.
    pub fn append_to(&mut self, at: At, field: Field, text: &str) -> Result<(), Fault> {
        self.reopen(at);
        self.message.ledger.charge_content(text.len())?;
        self.emit(Delta::Append { choice: at.choice, block: at.block, field, text });
        Ok(())
    }

    /// Makes `text` a block's text, with no delta if it is that already.
    pub fn set(&mut self, at: At, text: &str) -> Result<(), Fault> {
        let block = self.message.block(at);
        block.provisional = false;
        block.unescaper.finish();
        if self.message.len(at) == 0 && !text.is_empty() {
            if !self.message.ledger.keeps_content() {
                self.message.block(at).body = Digest::of(text);
            }
            let field = self.message.block(at).field();
            return self.append_to(at, field, text);
        }
        self.replace(at, text)
    }

    fn replace(&mut self, at: At, text: &str) -> Result<(), Fault> {
        if self.message.holds(at, text) {
            return Ok(());
        }
        if self.message.ledger.keeps_content() {
            let old = self.message.len(at);
            self.message.ledger.exchange(old, text.len())?;
        } else {
            self.message.block(at).body = Digest::of(text);
        }
        let field = self.message.block(at).field();
        self.emit_replace(at, field, text);
        Ok(())
    }

    /// Gives a block text that its first delta will replace.
    pub fn propose(&mut self, at: At, text: &str) -> Result<(), Fault> {
        if self.message.len(at) == 0 {
            self.set(at, text)?;
            self.message.block(at).provisional = true;
        }
        Ok(())
    }

    /// Holds a provider's object until its block ends, since deltas may yet change it.
    pub fn hold(&mut self, at: At, raw: &str) -> Result<(), Fault> {
        self.release(at);
        self.reopen(at);
        if self.message.ledger.retention != Retention::Nothing {
            self.charge(raw.len())?;
            self.message.block(at).held = Some(Box::new(Held::new(raw)));
        }
        Ok(())
    }

    /// Changes what is held, at the cost of `len` more bytes.
    pub fn amend(
        &mut self,
        at: At,
        len: usize,
        change: impl FnOnce(&mut Held),
    ) -> Result<(), Fault> {
        if self.message.block(at).held.is_some() {
            self.charge(len)?;
        }
        let block = self.message.block(at);
        if let Some(held) = &mut block.held {
            held.charged += len;
            change(held);
        }
        if block.ended { Err(Fault::Dropped("a delta for a block that has ended")) } else { Ok(()) }
    }

    /// Stops holding a block's object.
    pub fn release(&mut self, at: At) -> Option<Box<Held>> {
        let held = self.message.block(at).held.take()?;
        self.message.ledger.refund(held.charged);
        Some(held)
    }

    /// Sends what a block was keeping back.
    pub fn flush(&mut self, at: At) -> Result<(), Fault> {
        if let Some(replacement) = self.message.block(at).unescaper.finish() {
            self.append_utf8(at, replacement.encode_utf8(&mut [0; 4]).as_bytes())?;
        }
        if let Some(mut held) = self.release(at) {
            match held.query.take() {
                Some(query) if self.message.len(at) == 0 => {
                    self.append_to(at, Field::Query, &query)?
                }
                _ => {}
            }
            self.set(at, &held.into_json(self.message.limits.depth))?;
        }
        Ok(())
    }
}
