//! Matches OpenAI chat's tool-call deltas to calls. `docs/dialects.md` gives the rules.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use json_shape::{Raw, Validator};
use stream_collapse::Kind;

use super::digest::Digest;
use super::ledger::{ENTRY, validated};
use super::message::At;
use super::text::as_text;
use super::writer::{Opening, Writer};
use super::{Fault, NO_CALL};

/// One delta. A blank id or name is absent.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub choice: u64,
    pub index: Option<i64>,
    pub id: Option<&'a str>,
    pub name: Option<&'a str>,
    pub arguments: Option<Raw<'a>>,
}

/// The calls of one choice.
#[derive(Debug, Default)]
pub(super) struct Calls {
    calls: Vec<Call>,
    by_id: BTreeMap<String, usize>,
    by_index: BTreeMap<i64, usize>,
    /// Calls whose arguments may have been resent rather than continued.
    suspects: BTreeSet<usize>,
}

#[derive(Debug)]
struct Call {
    at: At,
    id: Option<String>,
    name: String,
    /// How far the arguments have been followed, and where that left them.
    progress: (usize, Validator),
    pieces: Pieces,
}

#[derive(Debug)]
enum Pieces {
    None,
    One(Digest),
    /// Each has started with all of the one before. This is the last.
    Growing(Vec<u8>),
    Unrelated,
}

impl Calls {
    /// Gives the call that the piece went to, if any.
    #[inline]
    pub fn add(&mut self, piece: Piece<'_>, out: &mut Writer) -> Result<Option<At>, Fault> {
        let holder = self.holder(piece.index);
        let (call, repeats) = match holder {
            Some(call) if piece.id.is_none() && piece.name.is_none() => (call, false),
            _ => match self.select(piece, holder, out)? {
                Some(selected) => selected,
                None => return Ok(None),
            },
        };
        let at = self.calls[call].at;
        if let Some(arguments) = piece.arguments.filter(|_| !repeats) {
            out.decoded(at, arguments, |out, text| self.add_arguments(call, text, out))?;
        }
        Ok(Some(at))
    }

    /// Whether the call with this index could yet turn out to have its arguments resent.
    pub fn may_be_resending(&self, index: Option<i64>) -> bool {
        self.holder(index).is_none_or(|call| !matches!(self.calls[call].pieces, Pieces::Unrelated))
    }

    /// Replaces arguments that turn out to have been resent in ever longer pieces.
    pub fn settle(&mut self, is_over: bool, out: &mut Writer) -> Result<(), Fault> {
        let due =
            if is_over { (0..self.calls.len()).collect() } else { mem::take(&mut self.suspects) };
        due.into_iter().try_for_each(|call| self.calls[call].settle(is_over, out))
    }

    fn holder(&self, index: Option<i64>) -> Option<usize> {
        match index {
            Some(index) => self.by_index.get(&index).copied(),
            None => self.calls.len().checked_sub(1),
        }
    }

    /// Finds or opens the call for a piece, and takes its id and name. Tells too whether the piece
    /// only repeats the call.
    fn select(
        &mut self,
        piece: Piece<'_>,
        holder: Option<usize>,
        out: &mut Writer,
    ) -> Result<Option<(usize, bool)>, Fault> {
        let candidate = piece.id.and_then(|id| self.by_id.get(id).copied()).or(holder);
        let arguments = piece.arguments.map(as_text).unwrap_or_default();
        // Another name ends any resending, after which the arguments may prove complete.
        if let Some(call) =
            candidate.filter(|&call| piece.name.is_some_and(|name| name != self.calls[call].name))
            && self.suspects.remove(&call)
        {
            self.calls[call].settle(false, out)?;
        }
        let repeats =
            candidate.is_some_and(|call| self.calls[call].is_repeated(piece, &arguments, out));
        let call = match candidate {
            Some(call) if repeats || !self.calls[call].is_followed(piece, &arguments, out) => call,
            None if piece.id.is_none() && piece.name.is_none() && arguments.is_empty() => {
                return Ok(None);
            }
            None if piece.id.is_none() && piece.name.is_none() && piece.index.is_none() => {
                return Err(NO_CALL);
            }
            _ => self.open(piece, out)?,
        };

        if let Some(index) = piece.index
            && self.by_index.insert(index, call).is_none()
        {
            out.charge(ENTRY)?;
        }
        let Call { at, id, name, pieces, .. } = &mut self.calls[call];
        if let Some(new) = piece.id.filter(|_| id.is_none()) {
            out.set_id(*at, id.insert(new.to_owned()))?;
            self.by_id.insert(new.to_owned(), call);
        }
        let may_grow = name.is_empty() || matches!(pieces, Pieces::None);
        if let Some(more) = piece.name.filter(|more| more != name && may_grow) {
            if name.len() > MAX_NAME {
                return Err(Fault::Dropped("a tool's name goes on past 1024 bytes"));
            }
            name.push_str(more);
            out.set_name(*at, name)?;
        }
        Ok(Some((call, repeats)))
    }

    fn open(&mut self, piece: Piece<'_>, out: &mut Writer) -> Result<usize, Fault> {
        let opening = Opening { id: piece.id, name: piece.name, ..Opening::of(Kind::ToolCall) };
        let at = out.open(piece.choice, opening)?;
        let (name, progress) = (String::new(), (0, Validator::new(128)));
        self.calls.push(Call { at, id: None, name, progress, pieces: Pieces::None });
        Ok(self.calls.len() - 1)
    }

    #[inline]
    fn add_arguments(&mut self, index: usize, text: &[u8], out: &mut Writer) -> Result<(), Fault> {
        let call = &mut self.calls[index];
        out.append_utf8(call.at, text)?;
        if !out.message.ledger.keeps_content() {
            call.follow(text);
        }
        let (grows, held) = match &call.pieces {
            Pieces::Unrelated => return Ok(()),
            Pieces::None => {
                call.pieces = Pieces::One(Digest::of(text));
                return Ok(());
            }
            Pieces::One(first) => (text.get(..first.len).map(Digest::of) == Some(*first), 0),
            Pieces::Growing(last) => (text.starts_with(last), last.len()),
        };
        out.message.ledger.exchange(held, if grows { text.len() } else { 0 })?;
        self.suspects.extend(grows.then_some(index));
        call.pieces = if grows { Pieces::Growing(text.to_owned()) } else { Pieces::Unrelated };
        Ok(())
    }
}

/// Each piece of a name resends all of it, which for an endless name would take quadratic time.
const MAX_NAME: usize = 1024;

impl Call {
    /// Until the stream is over, more may come, so only a last piece that is whole JSON is taken.
    fn settle(&mut self, is_over: bool, out: &mut Writer) -> Result<(), Fault> {
        let Pieces::Growing(last) = &mut self.pieces else { return Ok(()) };
        let mut alone = Validator::new(128);
        alone.accept(last);
        if !is_over && !alone.is_complete() {
            return Ok(());
        }
        let last = mem::take(last);
        self.pieces = Pieces::Unrelated;
        out.message.ledger.refund(last.len());
        if !self.is_complete(out) {
            out.set(self.at, validated(&last))?;
            (self.pieces, self.progress) = (Pieces::One(Digest::of(&last)), (last.len(), alone));
        }
        Ok(())
    }

    /// Whether the piece says again all that this call is.
    fn is_repeated(&mut self, piece: Piece<'_>, arguments: &str, out: &mut Writer) -> bool {
        piece.id.is_some()
            && (piece.id, piece.name) == (self.id.as_deref(), Some(&self.name))
            && out.message.holds(self.at, arguments)
            && self.is_complete(out)
    }

    /// Whether the piece starts another call.
    fn is_followed(&mut self, piece: Piece<'_>, arguments: &str, out: &Writer) -> bool {
        let has_other_id = piece.id.zip(self.id.as_deref()).is_some_and(|(new, old)| new != old);
        let both_have_names = piece.name.is_some() && !self.name.is_empty();
        both_have_names
            && (has_other_id || arguments.trim_start().starts_with('{') && self.is_complete(out))
    }

    /// Whether the arguments are JSON. If they are kept, each byte is looked at once, when asked.
    fn is_complete(&mut self, out: &Writer) -> bool {
        let kept = out.message.ledger.fold.body(self.at.choice, self.at.block);
        self.follow(kept.and_then(|kept| kept.get(self.progress.0..)).unwrap_or_default());
        self.progress.1.is_complete()
    }

    fn follow(&mut self, more: &[u8]) {
        self.progress.0 += more.len();
        self.progress.1.accept(more);
    }
}
