//! Keeps the members that have no field of their own.

use std::collections::BTreeMap;
use std::mem;

use json_shape::Raw;
use stream_collapse::message::ENTRY;
use stream_collapse::{Attachment, Scope};

use super::held::{Members, inside, join};
use super::{Applied, Assembler, Join, Key, Owner, Retention, reread};

/// All that metadata-only mode keeps: any other member could hold content.
const METADATA: [&str; 12] = [
    "amazon-bedrock-guardrailAction",
    "createTime",
    "created",
    "created_at",
    "finishMessage",
    "namespace",
    "native_finish_reason",
    "provider",
    "service_tier",
    "status",
    "stop_sequence",
    "system_fingerprint",
];

/// The members of each choice that came in several pieces. Sending the whole value with each piece
/// would take quadratic time, so it waits for the end of the stream.
#[derive(Debug, Default)]
pub(super) struct Joined(BTreeMap<u64, BTreeMap<String, Pieces>>);

#[derive(Debug, Default)]
struct Pieces {
    json: String,
    last: String,
    /// In place of `json`, for [`Join::InnerLists`].
    members: Option<Members>,
}

impl Assembler<'_, '_> {
    #[inline]
    pub fn keeps(&self, key: &[u8]) -> bool {
        self.notes.retention != Retention::Nothing || METADATA.iter().any(|it| it.as_bytes() == key)
    }

    pub(super) fn keep(&mut self, of: Owner, key: &[u8], value: Raw<'_>, how: Join) -> Applied {
        if !self.keeps(key) {
            return Ok(());
        }
        let choice = Scope::Choice(self.notes.choice);
        let to = match of {
            Owner::Response => Some(Scope::Response),
            Owner::Choice => None,
            Owner::CurrentBlock => self.notes.current.map(Scope::from),
            Owner::Block(to @ (Key::Numbered, _)) => self.find(to).ok().map(Scope::from),
            Owner::Block(to) => self.known(to).map(Scope::from),
        };
        if to.is_none() && self.message.extra(choice).is_some_and(|it| it.sent(key).is_some()) {
            return self.keep_again(&String::from_utf8_lossy(key), value, how);
        }
        Ok(self.message.set_extra(to.unwrap_or(choice), key, value.bytes())?)
    }

    /// For a member that the choice has already.
    #[inline(never)]
    fn keep_again(&mut self, key: &str, value: Raw<'_>, how: Join) -> Applied {
        let choice = Scope::Choice(self.notes.choice);
        let first =
            self.message.extra(choice).and_then(|it| it.sent(key.as_bytes())).unwrap_or_default();
        let (json, all) = (value.json(), self.notes.joined.0.entry(self.notes.choice).or_default());
        let is_joined = match (how, json.as_bytes()[0]) {
            (Join::Lists | Join::ListsAndStrings, b'[') | (Join::InnerLists, b'{') => true,
            (Join::ListsAndStrings, b'"')
                if all.get(key).map_or(first, |it| it.last.as_bytes()) == json.as_bytes() =>
            {
                return Ok(());
            }
            (how, opener) => (how, opener) == (Join::ListsAndStrings, b'"'),
        };
        if !is_joined {
            all.remove(key);
            return self.keep_in(choice, key, json);
        }
        if !all.contains_key(key) {
            all.insert(
                key.to_owned(),
                Pieces { json: String::from_utf8_lossy(first).into_owned(), ..Pieces::default() },
            );
        }
        self.message.charge(0, json.len() + if how == Join::InnerLists { ENTRY } else { 0 })?;
        self.notes.joins += 1;
        all.get_mut(key).into_iter().for_each(|pieces| pieces.add(value, how));
        Ok(())
    }

    /// Sends the selected choice's members that came in pieces.
    pub(super) fn flush_extras(&mut self) -> Applied {
        if self.notes.joined.0.is_empty() {
            return Ok(());
        }
        let choice = self.notes.choice;
        let mut all = self.notes.joined.0.remove(&choice).into_iter().flatten();
        all.try_for_each(|(key, Pieces { json, members, .. })| {
            self.keep_in(Scope::Choice(choice), &key, &members.map_or(json, |it| it.to_json()))
        })
    }

    fn keep_in(&mut self, to: Scope, key: &str, json: &str) -> Applied {
        Ok(self.message.attach(to, Attachment::Extra { key, json })?)
    }
}

impl Pieces {
    fn add(&mut self, value: Raw<'_>, how: Join) {
        if how != Join::InnerLists {
            value.json().clone_into(&mut self.last);
            return join(&mut self.json, value.json());
        }
        let members = self.members.get_or_insert_with(|| Members::of(&mem::take(&mut self.json)));
        for member in
            reread(value).iter().flat_map(|it| it.root().members()).filter(|it| it.is_filled())
        {
            let (old, new) = (members.slot(&member.name()), member.raw().json());
            let are_lists = old.starts_with('[') && new.starts_with('[');
            if are_lists && !starts_with_items(new, old) {
                join(old, new)
            } else {
                new.clone_into(old)
            }
        }
    }
}

fn starts_with_items(list: &str, start: &str) -> bool {
    let rest = inside(list).trim_start().strip_prefix(inside(start).trim());
    rest.is_some_and(|rest| matches!(rest.trim_start().bytes().next(), None | Some(b',')))
}
