//! The text, media and cache marks that the target takes.

use std::mem;

use crate::lookup::Lookup;
use crate::report::Reports;
use crate::translate::conversation::{
    Body, Conversation, Media, MediaKind, Part, Role, Source, Turn,
};
use crate::translate::json::{Str, escaped, is_blank, unescaped};
use crate::translate::profile::Profile;

const MAX_MARKS: usize = 4;

pub(super) fn fit<'a>(
    conversation: &mut Conversation<'a>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) {
    let Conversation { system, turns, .. } = conversation;
    fit_parts(system, profile, reports);
    let mut is_leading = true;
    turns.retain_mut(|turn| {
        fit_parts(&mut turn.parts, profile, reports);
        if turn.parts.is_empty() {
            reports.add(turn.at, "omitted: nothing is left of the message");
            return false;
        }
        is_leading &= turn.role.is_system();
        if is_leading && system.is_empty() {
            mem::swap(system, &mut turn.parts);
        } else if is_leading {
            system.append(&mut turn.parts);
        } else if turn.role.is_system() && !profile.later_system {
            reports.add(turn.at, "made a user message: the target takes no later system message");
            (turn.role, turn.is_plain) = (Role::User, true);
        }
        !is_leading
    });
}

fn fit_parts<'a>(parts: &mut Vec<Part<'a>>, profile: &Profile, reports: &mut Reports<'a>) {
    parts.retain_mut(|part| {
        match &mut part.body {
            Body::Text(text) if !profile.blank_text && is_blank(text) => {
                reports.add(part.at, "dropped: the target refuses text that is blank");
                return false;
            }
            Body::Result(outcome) => fit_parts(&mut outcome.parts, profile, reports),
            Body::Media(media) if !(profile.media)(media) => {
                if let Some(text) = as_text(media) {
                    reports.add(part.at, "replaced by its text");
                    part.body = Body::Text(text);
                } else {
                    reports.add(part.at, "replaced by a note: the target does not take this file");
                    let kind = part.at.get_text("type").map_or(&*media.mime, |kind| kind.raw());
                    part.body = Part::omitted(part.at, kind).body;
                }
            }
            Body::Media(media) if media.filename.is_some() && !profile.filenames => {
                reports.add(part.at, "its file name is dropped");
            }
            _ => {}
        }
        true
    });
}

/// What a file says, if it is text.
fn as_text(media: &Media<'_>) -> Option<Str<'static>> {
    let digits = match &media.source {
        _ if media.kind() != MediaKind::OtherFile => return None,
        Source::Base64(digits) => unescaped(digits),
        Source::LooseBase64(digits) => unescaped(digits),
        Source::Url(_) => return None,
    };
    let mut bytes = Vec::new();
    crate::base64::decode(&digits, &mut bytes)?;
    let media_sniff::Attachment::Text { text, .. } = media_sniff::classify("", &bytes) else {
        return None;
    };
    let title = media.filename.map(|name| format!("[document title: {name}]\\n"));
    Some((title.unwrap_or_default() + &escaped(&text)).into())
        .filter(|text: &Str<'_>| !is_blank(text))
}

/// Keeps the last marks, which cover the most.
pub(super) fn limit_marks<'a>(
    conversation: &mut Conversation<'a>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) {
    if !profile.cache_marks {
        return;
    }
    let Conversation { tools, system, turns, settings, .. } = conversation;
    let parts =
        system.iter_mut().chain(turns.iter_mut().flat_map(|turn: &mut Turn<'a>| &mut turn.parts));
    let marks = tools.iter_mut().map(|tool| (tool.at, &mut tool.mark));
    let marks = marks.chain(parts.map(|part| (part.at, &mut part.mark)));
    let room = MAX_MARKS - usize::from(settings.caches);
    for (at, mark) in marks.rev().filter(|(_, mark)| mark.is_some()).skip(room) {
        *mark = None;
        reports.add(at, "its cache mark is dropped: the target takes four");
    }
}
