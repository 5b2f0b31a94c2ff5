//! Opens the envelopes of a turn. What the target issued goes back on its blocks, and no other
//! signature is left.

use std::iter::Peekable;
use std::{mem, vec};

use crate::envelope::{self, Envelope, Opened};
use crate::lookup::Value;
use crate::report::Reports;
use crate::translate::conversation::{Author, Body, Part, Role, Turn};
use crate::translate::json::{escaped, unescaped};
use crate::translate::profile::Profile;
use crate::{SealedKind, Target};

const FOREIGN: &str = "dropped: another server issued it";
const DAMAGED: &str = "dropped: the envelope is damaged";

/// A block out of an envelope, and the value that carried it.
type Carried<'a> = (Value<'a>, Box<Opened<'a>>);

/// The envelopes are decoded into `bytes`.
pub(super) fn restore<'a>(
    turns: &mut [Turn<'a>],
    bytes: &'a mut Vec<u8>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) {
    let is_involved =
        |part: &Part<'_>| part.is_reasoning() || matches!(part.body, Body::Signature(_));
    let has_work =
        |it: &&mut Turn<'_>| it.role == Role::Assistant && it.parts.iter().any(is_involved);
    let turns: Vec<_> = turns.iter_mut().filter(has_work).collect();
    if turns.is_empty() {
        return;
    }
    let parts = turns.iter().flat_map(|turn| &turn.parts);
    let signature =
        |part: &Part<'a>| if let Body::Signature(it) = part.body { Some(it) } else { None };
    let mut envelopes = envelope::open_all(&parts.filter_map(signature).collect::<Vec<_>>(), bytes);
    let (mut carried, mut spare) = (Vec::new(), Vec::new());
    for turn in turns {
        unpack(turn, &mut envelopes, &mut carried, profile, reports);
        drop_carriers(turn, &carried, profile, reports);
        if !carried.is_empty() {
            let splits_text = !matches!(profile.target, Target::OpenAi | Target::Compatible);
            place(&mut turn.parts, &mut carried, splits_text, &mut spare);
            mem::swap(&mut turn.parts, &mut spare);
        }
        drop_unusable(&mut turn.parts, profile, reports);
    }
}

/// Removes the signatures, and the reasoning that the target does not take or gets from `carried`.
fn drop_carriers<'a>(
    turn: &mut Turn<'a>,
    carried: &[Carried<'a>],
    profile: &Profile,
    reports: &mut Reports<'a>,
) {
    let has_copy = carried.iter().any(|(_, block)| !block.text.is_empty());
    let is_own = turn.author == Author::Target;
    let takes_unsigned = is_own && !profile.is_claude && profile.target != Target::Responses;
    turn.parts.retain(|part| match &part.body {
        Body::Signature(_) => false,
        Body::Reasoning(_) if has_copy => false,
        Body::Reasoning(_) if profile.target == Target::Compatible => true,
        Body::Reasoning(text) if takes_unsigned && !text.is_empty() => true,
        // It was only there to carry an envelope.
        Body::Reasoning(text) if is_own && text.is_empty() => false,
        Body::Redacted if is_own => false,
        Body::Reasoning(_) | Body::Redacted => {
            reports.add(part.at, "dropped: the target takes only reasoning that it signed");
            false
        }
        _ => true,
    });
}

/// Takes an item of `envelopes` for each signature in the turn, and keeps the blocks that are of use.
fn unpack<'a>(
    turn: &mut Turn<'a>,
    envelopes: &mut impl Iterator<Item = Option<Envelope<'a>>>,
    carried: &mut Vec<Carried<'a>>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) {
    let wants_text = profile.target == Target::Compatible;
    for (number, part) in turn.parts.iter().enumerate() {
        let Body::Signature(signature) = part.body else { continue };
        let reason = match envelopes.next().flatten() {
            Some(envelope) if envelope.issuer == profile.target => {
                turn.author = Author::Target;
                carried.extend(envelope.blocks.into_iter().map(|block| (part.at, block)));
                continue;
            }
            Some(envelope) if wants_text => {
                let is_signed = envelope.blocks.iter().any(|block| block.signature.is_some());
                let texts = envelope.blocks.into_iter().filter(|block| !block.text.is_empty());
                carried.extend(texts.map(|block| (part.at, block.without_state())));
                if !is_signed {
                    continue;
                }
                FOREIGN
            }
            None if envelope::is_envelope(signature) => DAMAGED,
            _ => FOREIGN,
        };
        if turn.author == Author::Unknown {
            turn.author = Author::Other;
        }
        // A block that goes whole gets one report.
        let block = turn.parts[..number].last().filter(|it| it.at.index() == part.at.index());
        let goes_whole = block.is_some_and(|it| !wants_text || matches!(it.body, Body::Redacted));
        if !goes_whole || reason == DAMAGED {
            reports.add(signature, reason);
        }
    }
    // Of two with one number, the later counts.
    carried.reverse();
    carried.sort_by_key(|(_, block)| block.index);
    carried.dedup_by_key(|(_, block)| block.index);
}

/// Merges the carried blocks into the parts that the client kept, each after as much text and as
/// many calls as it first came after. Both lists are emptied into `placed`.
fn place<'a>(
    parts: &mut Vec<Part<'a>>,
    others: &mut Vec<Carried<'a>>,
    splits_text: bool,
    placed: &mut Vec<Part<'a>>,
) {
    let calls: Vec<_> =
        others.extract_if(.., |(_, block)| block.kind == SealedKind::Call).collect();
    let mut calls = calls.into_iter().map(|(_, block)| block).peekable();
    placed.reserve_exact(parts.len() + others.len());
    let mut merge = Merge { placed, pending: others.drain(..).peekable(), text_bytes: 0, calls: 0 };
    for mut part in parts.drain(..) {
        match &part.body {
            Body::Text(_) if splits_text && merge.pending.peek().is_some() => merge.text(part),
            Body::Call(_) => {
                // The client may have trimmed the text before the call.
                merge.flush(usize::MAX);
                merge.calls += 1;
                while let Some(block) = calls.next_if(|block| block.calls <= merge.calls) {
                    part.state = (block.calls == merge.calls).then_some(block);
                }
                merge.placed.push(part);
            }
            _ => merge.placed.push(part),
        }
    }
    merge.calls = usize::MAX;
    merge.flush(usize::MAX);
}

struct Merge<'a, 'r> {
    placed: &'r mut Vec<Part<'a>>,
    pending: Peekable<vec::Drain<'r, Carried<'a>>>,
    text_bytes: usize,
    calls: usize,
}

impl<'a> Merge<'a, '_> {
    /// Places the blocks that end within the calls so far and `text_bytes`.
    fn flush(&mut self, text_bytes: usize) {
        let calls = self.calls;
        let is_due =
            |(_, block): &Carried<'_>| block.calls <= calls && block.text_bytes <= text_bytes;
        while let Some((at, block)) = self.pending.next_if(is_due) {
            let is_bare_text =
                |last: &mut Part<'_>| last.as_text().is_some() && last.state.is_none();
            let part = match block.kind {
                SealedKind::Reasoning => Part::new(at, Body::Reasoning(block.text.into())),
                SealedKind::Redacted => Part::new(at, Body::Redacted),
                _ => self.placed.pop_if(is_bare_text).unwrap_or_else(|| Part::text(at, "")),
            };
            self.placed.push(Part { state: Some(block), ..part });
        }
    }

    /// Places a text, cut where a block ended inside it: a client may have joined several.
    fn text(&mut self, part: Part<'a>) {
        self.flush(self.text_bytes);
        if self.pending.peek().is_none() {
            return self.placed.push(part);
        }
        let whole = unescaped(part.as_text().unwrap_or_default());
        let mut rest = &*whole;
        while !rest.is_empty() {
            let next =
                self.pending.peek().map(|(_, it)| it.text_bytes.saturating_sub(self.text_bytes));
            let len =
                next.filter(|&len| len > 0).map_or(rest.len(), |it| rest.ceil_char_boundary(it));
            let piece;
            (piece, rest) = rest.split_at(len);
            let mark = part.mark.filter(|_| rest.is_empty());
            self.placed.push(Part { mark, ..Part::text(part.at, escaped(piece)) });
            self.text_bytes += len;
            self.flush(self.text_bytes);
        }
    }
}

/// Removes reasoning that the target would refuse even though it is its own.
fn drop_unusable<'a>(parts: &mut Vec<Part<'a>>, profile: &Profile, reports: &mut Reports<'a>) {
    let last_said = parts.iter().rposition(|part| !part.is_reasoning());
    let mut number = 0;
    parts.retain(|part| {
        number += 1;
        let is_refused = match (&part.body, profile.target) {
            (Body::Reasoning(text), _) if text.is_empty() && last_said.is_none() => true,
            (Body::Redacted, _) if part.signature().is_none() => true,
            _ if !part.is_reasoning() => false,
            _ if profile.is_claude => part.signature().is_none() || last_said < Some(number),
            (_, Target::Responses) => last_said.is_none(),
            _ => false,
        };
        if is_refused {
            reports.add(part.at, "dropped: the reasoning is unsigned, or nothing follows it");
        }
        !is_refused
    });
}
