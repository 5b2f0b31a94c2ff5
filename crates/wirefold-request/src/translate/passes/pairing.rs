//! Gives every call one result, directly after its turn. From one assistant turn to the next, the
//! order becomes: the results, the media that they cannot hold, and then everything else.

use std::collections::{HashMap, VecDeque};
use std::mem;

use super::names::{Distinct, Names};
use crate::lookup::Value;
use crate::report::Reports;
use crate::translate::conversation::{Body, Conversation, Outcome, Part, Role, Turn};
use crate::translate::json::Str;
use crate::translate::profile::Profile;

pub(super) fn arrange<'a>(
    conversation: &mut Conversation<'a>,
    names: &Names<'a>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) {
    let turns = &mut conversation.turns;
    turns.dedup_by(|turn, earlier| {
        let is_run = turn.role == Role::Assistant && earlier.role == Role::Assistant;
        if is_run {
            earlier.parts.append(&mut turn.parts);
        }
        is_run
    });
    let needs_work = |turn: &Turn<'_>| {
        turn.parts.iter().any(|part| match part.body {
            Body::Call(_) | Body::Result(_) => true,
            Body::Media(_) => turn.role == Role::Assistant,
            _ => false,
        })
    };
    if !turns.iter().any(needs_work) {
        return;
    }
    let mut step = Step {
        profile,
        reports,
        ids: Distinct::new(profile.call_ids, turns.len() / 2),
        calls: Calls::default(),
        results: Vec::new(),
        carriers: Vec::new(),
        others: Vec::new(),
        emptied: Vec::new(),
        made_up_ids: 0,
    };
    let mut arranged = Vec::with_capacity(turns.len() + 1);
    for mut turn in mem::take(turns) {
        if turn.role == Role::Assistant {
            step.finish(&mut arranged);
            turn.parts.iter_mut().for_each(|part| step.open(part, names));
            arranged.push(turn);
        } else {
            step.follow(turn);
        }
    }
    step.finish(&mut arranged);
    *turns = arranged;
}

/// What follows one assistant turn.
struct Step<'a, 'r> {
    profile: &'r Profile,
    reports: &'r mut Reports<'a>,
    ids: Distinct<'a>,
    calls: Calls<'a>,
    /// Each with the number of its call.
    results: Vec<(usize, Part<'a>)>,
    /// User turns that carry what cannot be where it was.
    carriers: Vec<Turn<'a>>,
    others: Vec<Turn<'a>>,
    /// The list that results came in, which has room for them again.
    emptied: Vec<Part<'a>>,
    made_up_ids: usize,
}

impl<'a> Step<'a, '_> {
    /// Takes note of a part of the assistant's turn.
    fn open(&mut self, part: &mut Part<'a>, names: &Names<'a>) {
        let at = part.at;
        match &mut part.body {
            Body::Call(call) => {
                let given = (call.id.clone(), call.name.clone());
                if call.id.is_empty() {
                    self.made_up_ids += 1;
                    call.id = format!("call_{}", self.made_up_ids).into();
                    self.reports.add(at, "invented an id: the call has none");
                }
                if let Some(id) = self.ids.claim(&call.id, &call.id) {
                    self.reports.add(at, "its id was replaced: it is illegal here, or repeated");
                    call.id = id.into();
                }
                call.name = names.called(call.namespace, &call.name);
                if call.name != given.1 {
                    self.reports.add(at, "it calls the tool by its new name");
                }
                let sent = (call.id.clone(), call.name.clone());
                self.calls.list.push(Waiting { at, given, sent, is_answered: false });
            }
            Body::Media(_) => {
                self.reports.add(at, "moved to a user message: an assistant's holds no media");
                let media = mem::replace(part, Part::text(at, "[media in the following message]"));
                let parts = vec![Part::text(at, "[media from the assistant]"), media];
                self.carriers.push(Turn::new(at, Role::User, parts));
            }
            _ => {}
        }
    }

    fn follow(&mut self, mut turn: Turn<'a>) {
        for part in turn.parts.extract_if(.., |part| matches!(part.body, Body::Result(_))) {
            self.answer(part);
        }
        if turn.parts.is_empty() {
            self.emptied = turn.parts;
        } else {
            self.others.push(turn);
        }
    }

    fn answer(&mut self, mut part: Part<'a>) {
        let (at, Body::Result(outcome)) = (part.at, &mut part.body) else { return };
        let Some(number) = self.calls.answer(outcome) else {
            self.reports.add(at, "moved to a user message: no call is waiting for this result");
            let label = if outcome.id.is_empty() { &outcome.name } else { &outcome.id };
            return self.carriers.push(carrier(at, label, mem::take(&mut outcome.parts)));
        };
        (outcome.id, outcome.name) = self.calls.list[number].sent.clone();
        if !outcome.parts.iter().filter_map(Part::as_media).all(self.profile.result_media) {
            let media = outcome.parts.extract_if(.., |part| part.as_media().is_some()).collect();
            self.carriers.push(carrier(at, &outcome.id, media));
            let (gap, id) = (if outcome.parts.is_empty() { "" } else { "\\n" }, &outcome.id);
            let note = format!(
                "{gap}[multimodal content for tool_use_id={id} delivered in the following message]"
            );
            outcome.parts.push(Part::text(at, note));
        }
        self.results.push((number, part));
    }

    fn finish(&mut self, arranged: &mut Vec<Turn<'a>>) {
        for (number, call) in self.calls.drain().enumerate().filter(|(_, it)| !it.is_answered) {
            self.reports.add(call.at, "invented a result: the call has none");
            let ((id, name), parts) =
                (call.sent, vec![Part::text(call.at, "[no tool result provided]")]);
            let outcome = Outcome { id, name, is_error: false, parts };
            self.results.push((number, Part::new(call.at, Body::Result(outcome))));
        }
        if self.profile.results_in_call_order {
            self.results.sort_by_key(|(number, _)| *number);
        }
        if let Some(at) = self.results.first().map(|(_, part)| part.at) {
            let mut parts = mem::take(&mut self.emptied);
            parts.reserve_exact(self.results.len());
            parts.extend(self.results.drain(..).map(|(_, part)| part));
            arranged.push(Turn::new(at, Role::User, parts));
        }
        arranged.append(&mut self.carriers);
        arranged.append(&mut self.others);
    }
}

fn carrier<'a>(at: Value<'a>, id: &str, mut parts: Vec<Part<'a>>) -> Turn<'a> {
    parts.insert(0, Part::text(at, format!("[content for tool_use_id={id}]")));
    Turn::new(at, Role::User, parts)
}

struct Waiting<'a> {
    at: Value<'a>,
    /// The id and the name, as the client has them and as the target gets them.
    given: (Str<'a>, Str<'a>),
    sent: (Str<'a>, Str<'a>),
    is_answered: bool,
}

/// What a result can find its call by.
#[derive(Eq, Hash, PartialEq)]
enum Key<'a> {
    Id(Str<'a>),
    Name(Str<'a>),
    NameWithoutId(Str<'a>),
}

/// The calls of one turn.
#[derive(Default)]
struct Calls<'a> {
    list: Vec<Waiting<'a>>,
    /// How many were answered in order, as nearly all are.
    in_order: usize,
    /// Built when one is not. Some servers give every call the same id.
    index: HashMap<Key<'a>, VecDeque<usize>>,
}

impl<'a> Calls<'a> {
    /// Finds the first unanswered call that `result` is for, and marks it.
    fn answer(&mut self, result: &Outcome<'a>) -> Option<usize> {
        let (id, name) = &self.list.get(self.in_order)?.given;
        let is_next = *id == result.id && (!id.is_empty() || *name == result.name);
        let number = if is_next && self.index.is_empty() {
            self.in_order += 1;
            self.in_order - 1
        } else if result.id.is_empty() {
            self.search(Key::Name(result.name.clone()))?
        } else {
            let by_id = self.search(Key::Id(result.id.clone()));
            by_id.or_else(|| self.search(Key::NameWithoutId(result.name.clone())))?
        };
        self.list[number].is_answered = true;
        Some(number)
    }

    fn search(&mut self, key: Key<'a>) -> Option<usize> {
        if self.index.is_empty() {
            for (number, call) in self.list.iter().enumerate() {
                let (id, name) = call.given.clone();
                let own =
                    if id.is_empty() { Key::NameWithoutId(name.clone()) } else { Key::Id(id) };
                for key in [own, Key::Name(name)] {
                    self.index.entry(key).or_default().push_back(number);
                }
            }
        }
        let candidates = self.index.get_mut(&key)?;
        std::iter::from_fn(|| candidates.pop_front()).find(|&it| !self.list[it].is_answered)
    }

    fn drain(&mut self) -> impl Iterator<Item = Waiting<'a>> {
        self.in_order = 0;
        if !self.index.is_empty() {
            self.index = HashMap::new();
        }
        self.list.drain(..)
    }
}
