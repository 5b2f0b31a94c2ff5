//! Finds the block that an operation is for, and opens and ends blocks.

use std::ops::RangeInclusive;

use json_shape::{Raw, quoted};
use stream_collapse::message::{At, ENTRY, Opening, UNFINISHED};
use stream_collapse::{Attachment, Field, Kind, Stop};

use super::{Applied, Assembler, Fault, Key, NO_CALL, Target, as_text, block_name, reread};

impl Assembler<'_, '_> {
    /// Opens a block in the selected choice, and makes it the current one.
    pub fn open(&mut self, opening: Opening<'_>) -> Applied<At> {
        // Nothing can extend unnumbered prose once it is no longer last.
        if let Some(last) = self.message.last(self.notes.choice)
            && self.message.block(last).number == Opening::UNNUMBERED
            && self.message.block(last).kind.is_prose()
        {
            self.end(last)?;
        }
        let at = self.message.open(self.notes.choice, opening)?;
        if opening.kind == Kind::ToolCall && opening.name.is_none() {
            self.notes.nameless.push((at, None));
        }
        Ok(*self.notes.current.insert(at))
    }

    pub fn end(&mut self, at: At) -> Applied {
        self.flush(at)?;
        self.message.end(at);
        Ok(())
    }

    /// Ends the blocks that have one of the provider's `numbers`.
    pub fn end_numbered(&mut self, choice: u64, numbers: RangeInclusive<i64>) -> Applied {
        loop {
            let Some(at) = self.message.first_unended(choice, numbers.clone()) else {
                return Ok(());
            };
            self.end(at)?;
        }
    }

    /// The same where no event has stopped them.
    pub(super) fn abandon_numbered(&mut self, numbers: RangeInclusive<i64>) -> Applied {
        while let Some(at) = self.message.first_unended(self.notes.choice, numbers.clone()) {
            self.abandon(at)?;
            self.end(at)?;
        }
        Ok(())
    }

    /// Where blocks are stopped, only its stop shows that a call was meant to have no arguments.
    pub(super) fn abandon(&mut self, at: At) -> Applied {
        let block = self.message.block(at);
        if block.kind == Kind::ToolCall && block.number != Opening::UNNUMBERED {
            // A block can be abandoned again and again, so only its start is looked at.
            let is_blank =
                |body: &[u8]| matches!(body[..body.len().min(64)].trim_ascii(), b"" | b"null");
            if block.body.bytes().map_or(block.body.is_empty(), is_blank) {
                let (key, json) = UNFINISHED;
                self.message.attach(at.into(), Attachment::Extra { key, json })?;
            }
        }
        Ok(())
    }

    /// Keeps a call's name as it was `sent`, if that had more than the name.
    pub fn keep_sent_name(&mut self, at: At, sent: Option<&str>) -> Applied {
        let block = self.message.block(at);
        let differs = |sent: &&str| block.kind == Kind::ToolCall && *sent != block.name;
        match sent.filter(differs).filter(|_| self.keeps(b"sent_name")) {
            Some(sent) => {
                Ok(self.message.set_extra(at.into(), b"sent_name", quoted(sent).as_bytes())?)
            }
            None => Ok(()),
        }
    }

    /// Gives a block its name and its body: an object to hold, or text. Unless that `is_final`, a
    /// delta replaces it.
    pub fn fill(
        &mut self,
        at: At,
        name: Option<&str>,
        body: Option<Raw<'_>>,
        is_final: bool,
    ) -> Applied {
        if let Some(name) = name {
            self.message.replace(at, Field::Name, name.as_bytes())?;
        }
        match body {
            Some(raw) if self.message.block(at).field() == Field::Raw => self.hold(at, raw.json()),
            // In a call that came whole, this shows that there are no arguments.
            Some(body) if body.is_empty() && is_final && body.bytes().starts_with(b"{") => {
                if self.message.block(at).body.is_empty() { self.set(at, b"{}") } else { Ok(()) }
            }
            Some(body) if body.is_empty() => Ok(()),
            Some(body) if is_final => self.set(at, as_text(body).as_bytes()),
            Some(body) => self.propose(at, &as_text(body)),
            None => Ok(()),
        }
    }

    /// Folds a delta into an `Other` block: its members, or else all of it into one `field`.
    pub fn merge(&mut self, at: At, field: Option<&str>, value: Raw<'_>) -> Applied {
        self.amend(at, ENTRY + value.bytes().len(), |held| match field {
            Some(field) => held.merge_field(field, value.json()),
            None => reread(value).iter().for_each(|delta| held.merge_members(delta.root())),
        })
    }

    /// The block for more of something. Only a call cannot open that way.
    #[inline]
    pub(super) fn find(&mut self, (key, kind): Target) -> Applied<At> {
        let at = match (self.known((key, kind)), kind) {
            (Some(at), _) => at,
            (None, Kind::ToolCall) if key == Key::Numbered => {
                self.numbered(Kind::Other).ok_or(NO_CALL)?
            }
            (None, Kind::ToolCall) => return Err(NO_CALL),
            (None, _) => self.open_as(key, Opening::of(kind))?,
        };
        Ok(*self.notes.current.insert(at))
    }

    #[inline(never)]
    pub(super) fn add_block(
        &mut self,
        (key, kind): Target,
        id: Option<&str>,
        name: Option<&str>,
        body: Option<Raw<'_>>,
    ) -> Applied {
        let opening = Opening { id, name: block_name(kind, name), ..Opening::of(kind) };
        let at = self.known((key, opening.kind)).map_or_else(|| self.open_as(key, opening), Ok)?;
        self.notes.current = Some(at);
        self.fill(at, opening.name, body, key == Key::New)?;
        self.keep_sent_name(at, name)?;
        // An unnumbered block comes in one piece, though a call may yet be given arguments by path.
        if key == Key::New && opening.kind != Kind::ToolCall { self.end(at) } else { Ok(()) }
    }

    /// Adds to a block's signature, unless this only repeats it.
    #[inline(never)]
    pub(super) fn sign(&mut self, (mut key, mut kind): Target, piece: &str) -> Applied {
        match self.known((key, kind)).map(|at| &self.message.block(at).signature) {
            Some(old) if old.is(piece.as_bytes()) => return self.find((key, kind)).map(drop),
            Some(old) if !old.is_empty() && (key, kind) == (Key::Latest, Kind::Reasoning) => {
                key = Key::New
            }
            None if key == Key::Numbered && self.numbered(Kind::ToolCall).is_some() => {
                kind = Kind::ToolCall;
                return self.sign((key, kind), piece);
            }
            _ => {}
        }
        let at = self.find((key, kind))?;
        Ok(self.message.attach(at.into(), Attachment::Signature(piece))?)
    }

    #[inline(never)]
    pub(super) fn merge_numbered(
        &mut self,
        field: Option<&str>,
        value: Raw<'_>,
        payload: Raw<'_>,
    ) -> Applied {
        match (self.numbered(Kind::Other), field) {
            (Some(at), _) => self.merge(at, field, value),
            (None, Some(_)) => Err(Fault::Dropped("a delta for a block that was never opened")),
            (None, None) => {
                let delta = reread(value);
                let name = delta.as_ref().map(|delta| delta.root().get("type").tag());
                self.message.pass_unknown(&name.unwrap_or_default(), payload.json());
                Ok(())
            }
        }
    }

    #[inline(never)]
    pub(super) fn keep_delta(&mut self, name: Option<&str>, delta: Raw<'_>) -> Applied {
        match self.numbered(Kind::Other) {
            Some(at) => self.merge(at, None, delta),
            None => self.add_block((Key::New, Kind::Other), None, name, Some(delta)),
        }
    }

    /// The selected number's block that has this id, unless it was withdrawn.
    pub fn numbered_with(&self, id: &str) -> Option<At> {
        if self.is_withdrawn() {
            return None;
        }
        let mut blocks =
            [Kind::ToolCall, Kind::Other].into_iter().filter_map(|kind| self.numbered(kind));
        blocks.find(|&at| self.message.block(at).id.as_deref() == Some(id))
    }

    #[inline(never)]
    pub(super) fn filter_choice(&mut self) -> Applied {
        let choice = self.message.choices().find(|choice| choice.index == self.notes.choice);
        let reason = choice.and_then(|choice| choice.finish_reason.clone()).unwrap_or_default();
        self.notes.is_filtered = true;
        Ok(self.message.finish(self.notes.choice, &reason, Stop::Filtered)?)
    }

    pub(super) fn restart_number(&mut self) -> Applied {
        let number = self.notes.number;
        self.notes.numbered.forget(number);
        self.abandon_numbered(number..=number)
    }

    pub(super) fn finish_choice(&mut self, reason: &str, stop: Stop) -> Applied {
        let choice = self.notes.choice;
        // Some servers give a finish reason with every token, even with half a character.
        let half = self.message.last(choice).and_then(|at| Some((at, self.take_half(at)?)));
        self.abandon_numbered(i64::MIN..=i64::MAX)?;
        if let Some((at, half)) = half {
            self.notes.pending.entry(at).or_default().half = half;
            self.message.reopen(at);
        }
        Ok(self.message.finish(
            choice,
            reason,
            if self.notes.is_filtered { Stop::Filtered } else { stop },
        )?)
    }

    #[inline]
    pub fn known(&self, (key, kind): Target) -> Option<At> {
        let choice = self.notes.choice;
        match key {
            Key::Last => self.message.last(choice).filter(|&at| {
                let last = self.message.block(at);
                last.kind == kind && last.signature.is_empty()
            }),
            Key::Latest => self.message.latest(choice, kind),
            Key::New => None,
            Key::Current => self.notes.current,
            Key::Numbered => self.numbered(kind),
            Key::NumberedOrLatest => self.numbered(kind).or(self.message.latest(choice, kind)),
        }
    }

    #[inline]
    fn numbered(&self, kind: Kind) -> Option<At> {
        self.notes.numbered.get((self.notes.number, kind))
    }

    fn open_as(&mut self, key: Key, opening: Opening<'_>) -> Applied<At> {
        if key != Key::Numbered {
            return self.open(opening);
        }
        let at = self.open(Opening { number: self.notes.number, ..opening })?;
        self.notes.numbered.insert((self.notes.number, opening.kind), at);
        Ok(at)
    }
}
