//! The turns and texts that a target needs and the conversation lacks.

use std::mem;

use crate::report::Reports;
use crate::translate::conversation::{Body, Conversation, MediaKind, Part, Reasoning, Role, Turn};
use crate::translate::json::{escaped, unescaped};
use crate::translate::profile::Profile;

pub(super) fn complete<'a>(
    conversation: &mut Conversation<'a>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) {
    let Conversation { root, system, turns, settings, .. } = conversation;
    let user = |at, parts| Turn { is_plain: true, ..Turn::new(at, Role::User, parts) };
    if let ([], [first, ..], true) = (&turns[..], &system[..], profile.needs_a_turn) {
        reports.add(first.at, "made a user message: the target needs one");
        turns.push(user(first.at, mem::take(system)));
    }
    let lacks_start = match turns.first() {
        Some(first) => profile.needs_user_first && first.role == Role::Assistant,
        None => system.is_empty(),
    };
    if lacks_start {
        let at = turns.first().map_or(*root, |first| first.at);
        reports.add(at, "invented a user message before it: the target needs one first");
        turns.insert(0, user(at, vec![Part::text(at, "[start of conversation]")]));
    }
    if let Some(last) = turns.last_mut().filter(|last| last.role == Role::Assistant) {
        let at = last.at;
        let thinks = matches!(settings.reasoning, Some(Reasoning::Budget(_)));
        if !profile.prefill || profile.is_claude && thinks {
            reports
                .add(at, "invented a user message after it: this model does not continue a turn");
            turns.push(user(at, vec![Part::text(at, "[continue]")]));
        } else if let Some(last) = last.parts.last_mut().filter(|_| profile.is_claude) {
            trim_end(last, reports);
        }
    }
    if profile.documents_need_text {
        turns.iter_mut().for_each(|turn| accompany_documents(turn, reports));
    }
}

fn trim_end<'a>(part: &mut Part<'a>, reports: &mut Reports<'a>) {
    let text = unescaped(part.as_text().unwrap_or_default());
    if text.ends_with(char::is_whitespace) {
        reports.add(part.at, "trimmed: Claude does not continue from whitespace");
        part.body = Body::Text(escaped(text.trim_end()));
    }
}

fn accompany_documents<'a>(turn: &mut Turn<'a>, reports: &mut Reports<'a>) {
    let is_document = |part: &&Part<'_>| {
        part.as_media().is_some_and(|it| matches!(it.kind(), MediaKind::Pdf | MediaKind::OtherFile))
    };
    if let Some(at) = turn.parts.iter().find(is_document).map(|part| part.at)
        && turn.parts.iter().all(|part| part.as_text().is_none())
    {
        reports.add(at, "invented a text beside it: the target refuses a document alone");
        turn.parts.push(Part::text(at, "[document attached]"));
    }
}
