//! Matches tool-call deltas to calls. Compatible servers disagree here more than anywhere.
//!
//! An entry of `delta.tool_calls` is a *piece*. A blank id or name is absent, and `index` is only a label.
//!
//! 1. A piece with a known id belongs to that id's call, unless it also has a name and another index.
//!    Then it starts a new call, which is removed at the end if it only repeats the first.
//! 2. For any other piece, the *candidate* is the call that last had its index or, with no index, the
//!    latest call. The piece continues the candidate, unless rule 3 applies.
//! 3. A new call opens if there is no candidate. It also opens if both have a name, and either their
//!    ids differ, or the candidate's arguments are complete JSON and the piece's start with `{`.
//! 4. A piece that repeats a call's id, name and complete arguments adds nothing. One with a new id
//!    and no name continues the call, which keeps its first id.
//! 5. Arguments with no candidate, id, name or index are dropped. So is a call that never gets a name.
//! 6. A repeated name is ignored. A different one is appended, but only before any arguments.
//! 7. Arguments are appended, and an object counts as its JSON text. `{}` is a placeholder if
//!    arguments that start with `{` follow it.
//! 8. If the joined arguments are not JSON, and each piece starts with all of the one before, the
//!    server was resending. The last piece then is the value.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use json_shape::{Ref, Validator, Values};
use stream_collapse::message::{At, Body, ENTRY, Opening};
use stream_collapse::{Field, Kind};

use crate::apply::{Applied, Assembler, Fault, NO_CALL, Number, Retention, as_text, split_name};

/// Each piece of a name resends all of it, which for an endless name would take quadratic time.
const MAX_NAME: usize = 1024;
/// Arguments that nest deeper never count as complete.
const MAX_DEPTH: usize = 128;

/// What some servers open a call with, before they stream its arguments.
const PLACEHOLDER: &[u8] = b"{}";

/// One delta, which has yet to be matched to a call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CallPiece {
    pub index: Option<Number>,
    pub id: Option<Ref>,
    pub name: Option<Ref>,
    pub arguments: Option<Ref>,
    /// Even empty ones.
    pub has_arguments: bool,
}

impl CallPiece {
    pub fn token(&self) -> Option<Ref> {
        self.arguments.filter(|_| self.id.is_none() && self.name.is_none())
    }
}

/// The same with its values. A blank id or name is absent.
#[derive(Clone, Copy)]
struct Piece<'a> {
    index: Option<i64>,
    id: Option<&'a str>,
    name: Option<&'a str>,
    /// The rest of a harmony header, which came behind the name.
    header: &'a str,
    arguments: &'a str,
    has_arguments: bool,
}

/// The calls of each choice.
#[derive(Debug, Default)]
pub(crate) struct Calls(BTreeMap<u64, Matcher>);

#[derive(Debug, Default)]
struct Matcher {
    calls: Vec<Call>,
    by_id: BTreeMap<String, usize>,
    by_index: BTreeMap<i64, usize>,
    /// Calls whose arguments may have been resent rather than continued.
    suspects: BTreeSet<usize>,
}

#[derive(Debug)]
struct Call {
    at: At,
    /// The index that it opened under.
    index: Option<i64>,
    /// The earlier call that has its id.
    twin: Option<At>,
    /// What was sent behind its name.
    header: String,
    /// Follows the arguments, and has read `followed` bytes of them.
    json: Validator,
    followed: usize,
    pieces: Pieces,
}

#[derive(Debug)]
enum Pieces {
    None,
    One,
    /// Each has started with all of the one before. This is the last.
    Growing(Vec<u8>),
    Unrelated,
}

impl Calls {
    #[inline(never)]
    pub fn add(&mut self, piece: &CallPiece, values: &Values<'_>, out: &mut Assembler) -> Applied {
        let filled = |value: Option<Ref>| {
            Some(values.get(value?).to_str()).filter(|text| !text.trim().is_empty())
        };
        let (index, id, name) =
            (piece.index.map(|it| it.get(values)), filled(piece.id), filled(piece.name));
        let arguments = piece.arguments.map(|arguments| values.get(arguments));
        let matcher = self.0.entry(out.notes.choice).or_default();
        out.notes.current = None;
        let (call, only_repeats) = match matcher.holder(index) {
            Some(call) if id.is_none() && name.is_none() => (call, false),
            _ => {
                let text = arguments.map(as_text).unwrap_or_default();
                let (name, header) = split_name(name.as_deref().unwrap_or_default());
                let piece = Piece {
                    index,
                    id: id.as_deref(),
                    name: Some(name).filter(|name| !name.is_empty()),
                    header,
                    arguments: &text,
                    has_arguments: piece.has_arguments,
                };
                let Some(selected) = matcher.select(piece, out)? else { return Ok(()) };
                selected
            }
        };
        let at = *out.notes.current.insert(matcher.calls[call].at);
        let Some(arguments) = arguments.filter(|_| !only_repeats) else { return Ok(()) };
        out.decoded(at, arguments, |out, text| matcher.add_arguments(call, text, out))
    }

    /// The selected choice's call at a position.
    pub fn nth(&self, position: usize, out: &Assembler) -> Option<At> {
        Some(self.0.get(&out.notes.choice)?.calls.get(position)?.at)
    }

    /// Replaces the selected choice's arguments that were resent in ever longer pieces. Once the
    /// stream is over, removes the calls that only repeat another.
    #[inline]
    pub fn flush(&mut self, is_over: bool, out: &mut Assembler) -> Applied {
        let Some(Matcher { calls, suspects, .. }) = self.0.get_mut(&out.notes.choice) else {
            return Ok(());
        };
        if is_over {
            calls.iter_mut().try_for_each(|call| call.undo_resending(true, out))?;
            return calls.iter().rev().try_for_each(|call| call.remove_if_repeat(out));
        }
        mem::take(suspects).into_iter().try_for_each(|call| calls[call].undo_resending(false, out))
    }
}

impl Matcher {
    fn holder(&self, index: Option<i64>) -> Option<usize> {
        match index {
            Some(index) => self.by_index.get(&index).copied(),
            None => self.calls.len().checked_sub(1),
        }
    }

    /// Finds or opens the call for a piece, and takes its id and name. Tells too whether the piece
    /// only repeats the call.
    fn select(&mut self, piece: Piece<'_>, out: &mut Assembler) -> Applied<Option<(usize, bool)>> {
        let holder = self.holder(piece.index);
        let has_the_id =
            |&call: &usize| out.message.block(self.calls[call].at).id.as_deref() == piece.id;
        let by_id =
            piece.id.and_then(|id| holder.filter(has_the_id).or(self.by_id.get(id).copied()));
        let candidate = by_id.or(holder);
        let is_elsewhere = |&call: &usize| {
            let indexes = piece.index.zip(self.calls[call].index);
            holder != Some(call) && indexes.is_some_and(|(new, old)| new != old)
        };
        let twin = by_id
            .filter(is_elsewhere)
            .filter(|_| piece.name.is_some())
            .map(|call| self.calls[call].at);
        let twin = twin.filter(|&at| !out.message.block(at).name.is_empty());
        // Another name ends any resending, after which the arguments may prove complete.
        if let Some(call) = candidate
            && piece.name.is_some_and(|name| name != out.message.block(self.calls[call].at).name)
            && self.suspects.remove(&call)
        {
            self.calls[call].undo_resending(false, out)?;
        }
        let repeats = candidate.is_some_and(|call| self.calls[call].is_repeated(piece, out));
        let is_anonymous = piece.id.is_none() && piece.name.is_none();
        let call = match candidate {
            Some(call)
                if repeats || twin.is_none() && !self.calls[call].is_followed(piece, out) =>
            {
                call
            }
            None if is_anonymous && !piece.has_arguments => return Ok(None),
            None if is_anonymous && piece.index.is_none() => return Err(NO_CALL),
            _ => self.open(piece, twin, out)?,
        };

        if piece.index.is_some_and(|index| self.by_index.insert(index, call).is_none()) {
            out.message.charge(0, ENTRY)?;
        }
        let at = self.calls[call].at;
        if let Some(id) = piece.id.filter(|_| out.message.block(at).id.is_none()) {
            out.message.replace(at, Field::Id, id.as_bytes())?;
            self.by_id.insert(id.to_owned(), call);
        }
        self.calls[call].add_name(piece, out)?;
        Ok(Some((call, repeats)))
    }

    fn open(
        &mut self,
        Piece { index, id, name, .. }: Piece<'_>,
        twin: Option<At>,
        out: &mut Assembler,
    ) -> Applied<usize> {
        let at = out.open(Opening { id, name, ..Opening::of(Kind::ToolCall) })?;
        self.by_id.extend(id.map(|id| (id.to_owned(), self.calls.len())));
        self.calls.push(Call {
            at,
            index,
            twin,
            header: String::new(),
            json: Validator::new(MAX_DEPTH),
            followed: 0,
            pieces: Pieces::None,
        });
        Ok(self.calls.len() - 1)
    }

    fn add_arguments(&mut self, index: usize, text: &[u8], out: &mut Assembler) -> Applied {
        let call = &mut self.calls[index];
        if text.starts_with(b"{") && out.message.block(call.at).body.is(PLACEHOLDER) {
            if let Pieces::Growing(last) = mem::replace(&mut call.pieces, Pieces::None) {
                out.message.charge(last.len(), 0)?;
            }
            (call.json, call.followed) = (Validator::new(MAX_DEPTH), 0);
            out.set_proposed(call.at, true);
        }
        let before = &out.message.block(call.at).body;
        let (grows, held) = match &call.pieces {
            Pieces::One => {
                (text.get(..before.len() as usize).is_some_and(|start| before.is(start)), 0)
            }
            Pieces::Growing(last) => (text.starts_with(last), last.len()),
            Pieces::None | Pieces::Unrelated => (false, 0),
        };
        out.append_decoded(call.at, text)?;
        out.message.charge(held, if grows { text.len() } else { 0 })?;
        self.suspects.extend(grows.then_some(index));
        call.pieces = match call.pieces {
            Pieces::None => Pieces::One,
            _ if grows => Pieces::Growing(text.to_owned()),
            _ => Pieces::Unrelated,
        };
        // Arguments that are not kept must be followed as they pass.
        if out.notes.retention != Retention::Everything {
            call.json.accept(text);
        } else if matches!(call.pieces, Pieces::Unrelated)
            && out.message.block(call.at).body.len() > PLACEHOLDER.len() as u64
        {
            out.notes.token_target = Some(call.at);
        }
        Ok(())
    }
}

impl Call {
    /// A name may come in pieces, until the arguments start or a harmony token ends it.
    fn add_name(&mut self, piece: Piece<'_>, out: &mut Assembler) -> Applied {
        let name = &*out.message.block(self.at).name;
        let may_grow = name.is_empty() || matches!(self.pieces, Pieces::None);
        let more = piece.name.filter(|&more| more != name && may_grow).unwrap_or_default();
        if more.is_empty() && (piece.header.is_empty() || piece.header == self.header) {
            return Ok(());
        } else if name.len() + self.header.len() > MAX_NAME {
            return Err(Fault::Dropped("a tool's name goes on past 1024 bytes"));
        }
        let is_over = !name.is_empty() && !self.header.is_empty();
        let (more, behind) = if is_over { ("", more) } else { (more, "") };
        let name = [name, more].concat();
        out.message.charge(0, behind.len() + piece.header.len())?;
        self.header.extend([behind, piece.header]);
        out.message.replace(self.at, Field::Name, name.as_bytes())?;
        out.keep_sent_name(self.at, Some(&(name + &self.header)))
    }

    /// Until the stream is over, more may come, so only a last piece that is complete JSON is taken.
    fn undo_resending(&mut self, is_over: bool, out: &mut Assembler) -> Applied {
        let Pieces::Growing(last) = &mut self.pieces else { return Ok(()) };
        let mut alone = Validator::new(MAX_DEPTH);
        alone.accept(last);
        if !is_over && !alone.is_complete() {
            return Ok(());
        }
        let last = mem::take(last);
        self.pieces = Pieces::Unrelated;
        out.message.charge(last.len(), 0)?;
        if !self.is_complete(&out.message.block(self.at).body) {
            out.set(self.at, &last)?;
            (self.pieces, self.json, self.followed) = (Pieces::One, alone, last.len());
        }
        Ok(())
    }

    /// A call with no name is left out of the result.
    fn remove_if_repeat(&self, out: &mut Assembler) -> Applied {
        let (own, twin) = (out.message.block(self.at), self.twin.map(|at| out.message.block(at)));
        if twin.is_some_and(|twin| {
            own.name == twin.name && (own.body == twin.body || own.body.is_empty())
        }) {
            out.message.replace(self.at, Field::Name, b"")?;
        }
        Ok(())
    }

    /// Whether the piece says again all that this call is.
    fn is_repeated(&mut self, piece: Piece<'_>, out: &Assembler) -> bool {
        let block = out.message.block(self.at);
        piece.id.is_some()
            && (piece.id, piece.name) == (block.id.as_deref(), Some(&block.name))
            && block.body.is(piece.arguments.as_bytes())
            && self.is_complete(&block.body)
    }

    /// Whether the piece starts another call.
    fn is_followed(&mut self, piece: Piece<'_>, out: &Assembler) -> bool {
        let block = out.message.block(self.at);
        let has_other_id = piece.id.zip(block.id.as_deref()).is_some_and(|(new, old)| new != old);
        let fills_in =
            piece.id.is_some() && piece.name == Some(&block.name) && block.body.is(PLACEHOLDER);
        let starts_over = piece.arguments.trim_start().starts_with('{') && !fills_in;
        let both_have_names = piece.name.is_some() && !block.name.is_empty();
        both_have_names && (has_other_id || starts_over && self.is_complete(&block.body))
    }

    /// Whether the arguments are JSON. If they are kept, each byte is looked at once, when asked.
    fn is_complete(&mut self, arguments: &Body) -> bool {
        if let Some(kept) = arguments.bytes() {
            self.json.accept(
                kept.get(mem::replace(&mut self.followed, kept.len())..).unwrap_or_default(),
            );
        }
        self.json.is_complete()
    }
}
