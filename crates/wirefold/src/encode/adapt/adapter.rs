//! The state of one adaptation, and the steps that all its parts share.

use std::collections::BTreeMap;
use std::fmt::Display;

use stream_collapse::{Fields, Json, Kind};

use crate::encode::json::is_json;
use crate::encode::layout::{ANY, Form, Layout, Need};
use crate::encode::report::Reports;

/// What every step of adapting needs.
pub(crate) struct Adapter {
    pub layout: &'static Layout,
    pub form: Form,
    /// Whether it is a result that is to be written just as this very dialect sent it.
    pub is_own: bool,
    /// The dialect that it came in, if that is known.
    pub source: Option<&'static str>,
    /// Whether the provider's objects in the result mean something in this dialect.
    pub is_kin: bool,
    pub reports: Reports,
    /// Keeps the ids made up for one result apart from those of the next turn.
    pub seed: u32,
    /// For each choice and call id, the serial number of the block that has it.
    pub call_ids: BTreeMap<(u64, String), usize>,
    /// Whether the source has a call that is not whole.
    pub has_broken_calls: bool,
    /// The id of the message that each text is a part of, by serial number, where messages have ids.
    pub(super) message_ids: BTreeMap<usize, String>,
    /// The serial number and id of the latest prose of each kind.
    pub(super) latest_prose: BTreeMap<Kind, (usize, Option<String>)>,
}

/// Starts the name of a member that a caller has put in the target's terms. No provider's has it.
pub(crate) const TARGETS_OWN: &str = "\0";

impl Adapter {
    /// It takes its input to come from another provider.
    pub fn new(name: &'static str, layout: &'static Layout, form: Form) -> Self {
        Self {
            layout,
            form,
            is_own: false,
            source: None,
            is_kin: false,
            reports: Reports::new(name),
            seed: 0,
            call_ids: BTreeMap::new(),
            has_broken_calls: false,
            message_ids: BTreeMap::new(),
            latest_prose: BTreeMap::new(),
        }
    }

    pub fn set_source(&mut self, name: &'static str, layout: &Layout) {
        (self.source, self.is_kin) = (Some(name), layout.family == self.layout.family);
    }

    /// Whether the source's dialect is the target's.
    pub fn is_same(&self) -> bool {
        self.source == Some(self.reports.dialect)
    }

    /// Leaves out a value that has no place, and makes up a missing one from its `ending`.
    pub fn supply(
        &mut self,
        path: impl Display,
        value: &mut Option<String>,
        need: Need,
        ending: &str,
    ) {
        value.take_if(|value| value.trim().is_empty());
        match (need, &value) {
            (Need::NoPlace, Some(_)) => {
                *value = None;
                self.reports.no_place(path, "it");
            }
            (Need::Expected(_), None) if self.is_own => {}
            (Need::Expected(start) | Need::Required(start), None) => {
                self.reports.invented(path, value.insert(format!("{start}{ending}")));
            }
            _ => {}
        }
    }

    pub fn id_ending(&self, serial: usize) -> String {
        format!("{:08x}{serial:04}", self.seed)
    }

    /// Whether a provider's object can be passed on. If not, that is reported.
    pub fn passes(&mut self, path: impl Display, json: &Json, has_place: bool) -> bool {
        match (has_place, self.is_kin) {
            (false, _) => self.reports.no_place(path, "it"),
            (true, false) => self.reports.lost(path, "it is in another provider's format"),
            (true, true) if is_json(json.as_str()) => return true,
            (true, true) => self.reports.lost(path, "it is not JSON, or is nested too deeply"),
        }
        false
    }

    pub fn adapt_list(&mut self, path: impl Display, list: &mut Vec<Json>, has_place: bool) {
        if !list.iter().all(|entry| self.passes(&path, entry, has_place)) {
            list.clear();
        }
    }

    /// Keeps extras of any name but the writer's own `members`. A source has such a one where it
    /// repeated a name, or gave it a value of the wrong type.
    pub fn adapt_open_extras(&mut self, owner: &str, extra: &mut Fields, members: &[&str]) {
        self.adapt_extras(owner, extra, ANY);
        extra.retain(|key, _| {
            let is_taken = members.contains(&key);
            if is_taken {
                self.reports.lost(format_args!("{owner}extra.{key}"), "the answer uses that name");
            }
            !is_taken
        });
    }

    pub fn adapt_extras(&mut self, owner: &str, extra: &mut Fields, known: &[&str]) {
        let all = std::mem::take(extra);
        for (key, json) in all.iter() {
            let (own, path) = (key.strip_prefix(TARGETS_OWN), format_args!("{owner}extra.{key}"));
            let is_replaced = || all.get(&[TARGETS_OWN, key].concat()).is_some();
            let has_place = known == ANY || known.contains(&key);
            if own.is_some() || !is_replaced() && self.passes(path, json, has_place) {
                extra.set(own.unwrap_or(key), json.as_sent());
            }
        }
    }
}
