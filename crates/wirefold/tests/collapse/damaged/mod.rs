//! Drops, repeats, swaps or cuts the events of a stream.

mod sent;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::Value;
use wirefold::Dialect;

use self::sent::{Event, Number, Role, Sort};

/// One answer, as it was sent and as it arrived.
pub struct Damaged {
    pub dialect: Dialect,
    pub intact: Vec<u8>,
    /// The frames that arrived. The last may be cut short.
    pub frames: Vec<Vec<u8>>,
    /// What was done, for a failure's message.
    pub damage: String,
    /// Whether the damage shows. A lost token of a chat stream does not, for example.
    pub has_evidence: bool,
}

/// The same seed always gives the same stream and the same damage.
pub fn damaged(dialect: Dialect, seed: u64) -> Damaged {
    let rng = &mut Rng::with_seed(seed);
    let (parts, has_final_output) = (sent::answer(rng), rng.bool());
    let sent = sent::events(dialect, &parts, has_final_output);
    let mut events: Vec<_> = sent.iter().collect();
    let (at, other) = (rng.usize(..events.len()), rng.usize(..events.len()));
    let longest = if rng.bool() { 1 } else { 8 };
    let stretch = at..events.len().min(at + rng.usize(1..=longest));
    let (choice, place) =
        (rng.u8(..4), if rng.bool() { stretch.end } else { other.max(stretch.end) });
    let damage = match choice {
        0 => format!("dropped {:?}", (stretch.clone(), events.drain(stretch).count()).0),
        1 => {
            events.splice(place..place, &sent[stretch.clone()]);
            format!("repeated {stretch:?} at {place}")
        }
        2 => {
            let other = if rng.bool() { other } else { at.saturating_sub(1) };
            events.swap(at, other);
            format!("swapped {at} and {other}")
        }
        _ => {
            events.truncate(at + 1);
            format!("cut in {at}")
        }
    };
    let mut frames: Vec<_> = events.iter().map(|event| event.frame(dialect)).collect();
    if choice == 3 {
        let len = rng.usize(..=frames[at].len());
        frames[at].truncate(len);
    }
    let has_evidence = choice == 3 || has_evidence(dialect, &events, parts.len(), has_final_output);
    let intact = sent.iter().flat_map(|event| event.frame(dialect)).collect();
    Damaged { dialect, intact, frames, damage, has_evidence }
}

/// The table of inconsistent streams in `docs/result.md`, worked out from the events' roles alone.
fn has_evidence(dialect: Dialect, events: &[&Event], parts: usize, has_final_output: bool) -> bool {
    use Dialect::*;
    let roles = || events.iter().map(|event| &event.role);
    let has = |wanted: fn(&Role) -> bool| roles().any(wanted);
    if dialect == OpenAiResponses {
        // Its numbers show everything, but for the loss of last items that nothing else mentions.
        let has_last = events.iter().any(|event| event.payload["output_index"] == parts - 1);
        return has_final_output || has_last;
    }
    let is_numbered = !matches!(dialect, OpenAiChat | Gemini | Ollama);
    let (mut started, mut stopped) = (BTreeSet::new(), BTreeSet::new());
    let (mut next, mut calls) = ([0; 2], BTreeMap::<_, String>::new());
    let (mut has_content, mut has_ended, mut is_late, mut has_finished) =
        (false, false, false, false);
    for role in roles() {
        let (number, is_amiss) = match *role {
            Role::Start => (None, is_numbered && (has_content || has_ended)),
            Role::Open(number, sort) => {
                started.insert(number);
                if sort == Sort::Call {
                    has_content = true;
                    calls.entry(number).or_default();
                }
                (Some(number), sort != Sort::Call && stopped.contains(&number))
            }
            Role::Piece(number, sort, ref piece) => {
                (has_content, is_late) = (true, has_finished);
                let is_new = started.insert(number);
                if sort == Sort::Call {
                    calls.entry(number).or_default().push_str(piece);
                }
                let lacks_start = is_new && dialect != BedrockConverse;
                let is_misplaced = lacks_start || !is_new && stopped.contains(&number);
                (Some(number), has_ended || is_numbered && is_misplaced)
            }
            Role::Stop(number) if started.contains(&number) || dialect == BedrockConverse => {
                stopped.insert(number);
                (Some(number), false)
            }
            Role::Finish(_) => {
                (has_finished, is_late) = (true, false);
                has_ended |=
                    matches!(dialect, Ollama | Cohere | BedrockConverse | GeminiInteractions);
                (None, false)
            }
            Role::End => {
                (has_ended, is_late) = (true, is_late && dialect != OpenAiChat);
                (None, false)
            }
            Role::Stop(_) | Role::Other => (None, false),
        };
        let is_skipped = number.filter(|_| is_numbered).is_some_and(|(series, number)| {
            let next = &mut next[usize::from(series)];
            number > std::mem::replace(next, (*next).max(number + 1))
        });
        if is_amiss || is_skipped {
            return true;
        }
    }
    let is_broken = |(number, arguments): (&Number, &String)| match &arguments[..] {
        "" => is_numbered && !stopped.contains(number),
        _ => !serde_json::from_str::<Value>(arguments).is_ok_and(|it| it.is_object()),
    };
    let needs_start = is_numbered && dialect != GeminiInteractions;
    needs_start && !has(|role| *role == Role::Start)
        || !has_ended && !has_finished
        || is_late
        || calls.iter().any(is_broken)
        || calls.is_empty() && has(|role| *role == Role::Finish(true))
}
