//! Whether a new recording may replace an earlier one, and in what order its tapes are numbered.

use std::collections::HashMap;

use wirefold_tape::Key;

use super::batch::Attempt;
use crate::tapes::listing::TapeFile;
use crate::tapes::outcome::Grade;

/// A tape from before this recording.
pub struct Earlier {
    pub file: TapeFile,
    pub key: Key,
    pub rank: u64,
    pub grade: Grade,
}

/// Why the earlier tapes must stay, if they must. Only a request's last try counts, so a retry
/// makes up for a failure, and a test of an error can be recorded again.
pub fn objection(earlier: &[Earlier], attempts: &[Attempt]) -> Option<String> {
    if let Some(lost) = attempts.iter().find(|attempt| attempt.is_lost) {
        return Some(format!("the tape of {} was not saved", lost.asked));
    }
    let mut by_rank = Vec::from_iter(earlier);
    by_rank.sort_by_key(|old| old.rank);
    let before: HashMap<_, _> = by_rank.iter().map(|old| (old.key, old.grade)).collect();
    let (best_before, worst_before) = (*before.values().min()?, *before.values().max()?);

    let grade = |attempt: &Attempt| attempt.tape.as_ref().map_or(Grade::Unreachable, |it| it.grade);
    let last: HashMap<_, _> = attempts.iter().map(|new| (new.slot.key, new.slot.rank)).collect();
    let last = attempts.iter().filter(|new| last[&new.slot.key] == new.slot.rank);
    let has_all_failed = last.clone().all(|new| grade(new) >= Grade::Failed);
    let usual = if has_all_failed { best_before } else { worst_before };
    let mut worse = last.filter(|new| grade(new) > *before.get(&new.slot.key).unwrap_or(&usual));
    worse.next().map(|new| format!("{} {}", new.asked, grade(new)))
}

/// Orders the attempts as they arrived, but for those that were under way together, whose order is
/// chance. They keep the order that they had, or go shortest first, as a conversation's turns do.
pub fn arrange(attempts: &mut [Attempt], earlier: &[Earlier]) {
    let (mut groups, mut busy_until) = (Vec::new(), None);
    for (at, Attempt { slot, tape, .. }) in attempts.iter().enumerate() {
        if busy_until.is_none_or(|until| slot.arrived >= until) {
            groups.push(at..at);
        }
        groups.last_mut().into_iter().for_each(|group| group.end = at + 1);
        busy_until = busy_until.max(tape.as_ref().map(|tape| tape.last_byte_at));
    }
    let before: HashMap<_, _> =
        (0..).zip(earlier).map(|(at, old)| ((old.key, old.rank), at)).collect();
    let place_before = |new: &Attempt| before.get(&(new.slot.key, new.slot.rank)).copied();
    if groups.len() < attempts.len() && attempts.iter().all(|new| place_before(new).is_some()) {
        return attempts.sort_by_key(|new| -> Option<usize> { place_before(new) });
    }
    for group in groups {
        attempts[group].sort_by_key(|Attempt { slot, tape, .. }| {
            (tape.as_ref().map(|tape| tape.request_size), slot.key, slot.rank)
        });
    }
}
