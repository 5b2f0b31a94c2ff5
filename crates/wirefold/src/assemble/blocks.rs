//! Applies the operations that concern blocks: finds the block that each is for, and hands it on.

use std::borrow::Cow;
use std::collections::BTreeMap;

use json_shape::{Document, Raw, Ref, Values};
use stream_collapse::Kind;

use super::audio::Tracks;
use super::by_path::CallsByPath;
use super::calls::{Calls, Piece};
use super::digest::Digest;
use super::dispatch::word;
use super::ledger::ENTRY;
use super::message::At;
use super::numbering::Numbering;
use super::text::as_text;
use super::unanswered::Unanswered;
use super::writer::{Opening, Writer};
use super::{Fault, NO_CALL};
use crate::op::{CallPiece, Key, Op, Target};

#[derive(Debug, Default)]
pub(super) struct Blocks {
    pub numbering: Numbering,
    /// The block that the last operation was for.
    pub current: Option<At>,
    tracks: Tracks,
    calls: BTreeMap<u64, Calls>,
    by_path: CallsByPath,
    unanswered: Unanswered,
}

impl Blocks {
    pub fn apply(&mut self, op: &Op, values: &Values<'_>, out: &mut Writer) -> Result<(), Fault> {
        let text = |value: Ref| as_text(values.get(value));
        match *op {
            Op::CallPiece(piece) => self.add_call_piece(piece, values, out),
            Op::Append { to: Target { choice, key: Key::Call(index), .. }, text } => {
                let piece =
                    CallPiece { choice, index, id: None, name: None, arguments: Some(text) };
                self.add_call_piece(piece, values, out)
            }
            Op::Append { to, text } => {
                let (at, text) = (self.find(to, out)?, values.get(text));
                if out.message.block(at).kind == Kind::Other {
                    return out.amend(at, text.bytes().len(), |held| held.add_arguments(text));
                }
                out.append(at, text)
            }
            Op::Propose { to, text: value } => {
                self.find(to, out).and_then(|at| out.propose(at, &text(value)))
            }
            Op::Conclude { to, text: value } => {
                let at = self.find_to_conclude(to, out)?;
                if out.message.block(at).kind == Kind::Other {
                    return Ok(());
                }
                out.set(at, &text(value))?;
                // An item's part ends with the item, after what is attached to it.
                if to.key == Key::Item { Ok(()) } else { out.end(at) }
            }
            Op::Block { to, id, name, body } => {
                let (id, name) = (id.map(text), name.map(|name| word(name, values)));
                let opening =
                    Opening { id: id.as_deref(), name: name.as_deref(), ..Opening::of(to.kind) };
                self.add(to, opening, body.map(|body| values.get(body)), out)
            }
            Op::Sign { to, signature } => {
                let signature = text(signature);
                self.find_to_sign(to, &signature, out).and_then(|at| out.sign(at, &signature))
            }
            Op::Cite { to, citation } => {
                self.find(to, out).and_then(|at| out.cite(at, values.get(citation).json()))
            }
            Op::Citations(list) => {
                let (Some(at), Some(list)) = (self.current, reread(values.get(list))) else {
                    return Ok(());
                };
                out.set_citations(
                    at,
                    &list.root().items().map(|item| item.raw().json()).collect::<Vec<_>>(),
                )
            }
            Op::Query(query) => self.current.map_or(Ok(()), |at| {
                let query = text(query).into_owned();
                out.amend(at, query.len(), |held| held.query = Some(query))
            }),
            Op::Audio(ref piece) => {
                self.tracks.add(piece, values, out).map(|at| self.current = Some(at))
            }
            Op::Merge { number, field, value } => self.merge(number, field, values.get(value), out),
            Op::Argument { choice, path, value } => {
                let json = value.map_or("null", |value| values.get(value).json());
                self.by_path.place(choice, &text(path), json, out)
            }
            Op::EndCall { choice } => {
                self.by_path.flush(choice, out)?;
                out.message.latest(choice, Kind::ToolCall).map_or(Ok(()), |at| out.end(at))
            }
            Op::Answerable { id, item } => {
                let Some(call) = self.current else { return Ok(()) };
                self.unanswered.add(text(id).into_owned(), call, values.get(item), out)
            }
            Op::Answered(id) => self.unanswered.answer(&text(id), out),
            _ => Ok(()),
        }
    }

    /// Whether pieces for the current block, found as `to`, must still be looked at one by one.
    pub fn is_watching(&self, to: Target, out: &Writer) -> bool {
        let Key::Call(index) = to.key else { return false };
        !out.message.ledger.keeps_content()
            || self.calls.get(&to.choice).is_none_or(|calls| calls.may_be_resending(index))
    }

    fn add_call_piece(
        &mut self,
        piece: CallPiece,
        values: &Values<'_>,
        out: &mut Writer,
    ) -> Result<(), Fault> {
        let filled = |value: Option<Ref>| {
            Some(values.get(value?).to_str()).filter(|text: &Cow<'_, str>| !text.trim().is_empty())
        };
        let (id, name) = (filled(piece.id), filled(piece.name));
        let CallPiece { choice, index, .. } = piece;
        let arguments = piece.arguments.map(|arguments| values.get(arguments));
        let piece = Piece { choice, index, id: id.as_deref(), name: name.as_deref(), arguments };
        self.current = None;
        self.current = self.calls.entry(choice).or_default().add(piece, out)?;
        Ok(())
    }

    /// Sends what is kept back for a choice's calls.
    pub fn settle(&mut self, choice: u64, is_over: bool, out: &mut Writer) -> Result<(), Fault> {
        self.by_path.flush(choice, out)?;
        self.calls.get_mut(&choice).map_or(Ok(()), |calls| calls.settle(is_over, out))
    }

    /// The block for more of something. Only a call cannot open that way.
    fn find(&mut self, to: Target, out: &mut Writer) -> Result<At, Fault> {
        self.current = match (self.known(to, out), to.kind, to.key) {
            (None, Kind::ToolCall, Key::Numbered { number, .. }) => {
                Some(self.numbering.get(number, Kind::Other, 0).ok_or(NO_CALL)?)
            }
            (None, Kind::ToolCall, _) => return Err(NO_CALL),
            (None, ..) => Some(self.open(to, Opening::of(to.kind), out)?),
            (known, ..) => known,
        };
        self.current.ok_or(NO_CALL)
    }

    /// The index of a part can be off, so a final text is first taken for one that is in progress.
    fn find_to_conclude(&mut self, to: Target, out: &mut Writer) -> Result<At, Fault> {
        if let (Key::Numbered { number, .. }, None, Kind::Text) =
            (to.key, self.known(to, out), to.kind)
            && let Some(at) = self.numbering.unfinished(number, to.kind, out)
        {
            return Ok(*self.current.insert(at));
        }
        self.find(to, out)
    }

    fn find_to_sign(
        &mut self,
        mut to: Target,
        signature: &str,
        out: &mut Writer,
    ) -> Result<At, Fault> {
        let known = self.known(to, out);
        let is_taken = known
            .map(|at| out.message.block(at).signature)
            .is_some_and(|old| !old.is_empty() && old != Digest::of(signature));
        match to.key {
            Key::Latest if is_taken && to.kind == Kind::Reasoning => to.key = Key::New,
            Key::Numbered { number, .. } if known.is_none() => {
                let call = self.numbering.get(number, Kind::ToolCall, 0);
                to.kind = call.map_or(to.kind, |_| Kind::ToolCall);
            }
            _ => {}
        }
        self.find(to, out)
    }

    fn known(&self, Target { choice, key, kind }: Target, out: &Writer) -> Option<At> {
        match key {
            Key::Last => out.message.last(choice, kind),
            Key::Latest => out.message.latest(choice, kind),
            Key::Current => self.current,
            Key::Numbered { number, part } => self.numbering.get(number, kind, part),
            Key::Preferably(number) => {
                self.numbering.get(number, kind, 0).or(out.message.latest(choice, kind))
            }
            Key::New | Key::Item | Key::Call(_) => None,
        }
    }

    fn open(&mut self, to: Target, opening: Opening<'_>, out: &mut Writer) -> Result<At, Fault> {
        match to.key {
            Key::Numbered { number, part } => {
                self.numbering.open(part, Opening { number, ..opening }, out)
            }
            Key::Item => self.numbering.claim(opening, out),
            _ => out.open(to.choice, opening),
        }
    }

    fn add(
        &mut self,
        to: Target,
        opening: Opening<'_>,
        body: Option<Raw<'_>>,
        out: &mut Writer,
    ) -> Result<(), Fault> {
        let at = self.known(to, out).map_or_else(|| self.open(to, opening, out), Ok)?;
        self.current = Some(at);
        if let Some(name) = opening.name {
            out.set_name(at, name)?;
        }
        match (body, to.kind) {
            (Some(raw), Kind::Other | Kind::WebSearch) => out.hold(at, raw.json())?,
            (Some(body), _) if !body.is_empty() && to.key == Key::Item => {
                out.set(at, &as_text(body))?
            }
            (Some(body), _) if !body.is_empty() => out.propose(at, &as_text(body))?,
            _ => {}
        }
        // An unnumbered block comes whole, though a call may yet be given arguments by path.
        if to.key == Key::New && to.kind != Kind::ToolCall { out.end(at) } else { Ok(()) }
    }

    fn merge(
        &mut self,
        number: i64,
        field: Option<&str>,
        value: Raw<'_>,
        out: &mut Writer,
    ) -> Result<(), Fault> {
        let Some(at) = self.numbering.get(number, Kind::Other, 0) else {
            // To a block that we do understand, this is merely an unknown event.
            let kinds = [Kind::Text, Kind::Reasoning, Kind::ToolCall];
            let is_known =
                kinds.into_iter().any(|kind| self.numbering.get(number, kind, 0).is_some());
            return if field.is_some() && !is_known {
                Err(Fault::Dropped("a delta for a block that was never opened"))
            } else {
                Ok(())
            };
        };
        out.amend(at, ENTRY + value.bytes().len(), |held| match field {
            Some(field) => held.merge_field(field, value.json()),
            None => reread(value).iter().for_each(|delta| held.merge_members(delta.root())),
        })
    }
}

/// Parses a forwarded value, whose depth was checked with its payload.
pub(super) fn reread(value: Raw<'_>) -> Option<Document<'_>> {
    Document::parse(value.bytes(), usize::MAX).ok()
}
