//! Fits a result to a dialect.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::mem;

use stream_collapse::{
    Block, Choice, Content, Fields, Json, Outcome, Response, Stop, TruncationKind,
};

use super::report::Reports;
use super::{ANY, Failure, Form, Layout, Need, Object, blocks, failure, is_json, member, usage};

/// A result that holds only what the dialect can carry, in the dialect's own words.
#[derive(Debug)]
pub(crate) struct Fitted {
    pub id: Option<String>,
    pub model: Option<String>,
    pub choices: Vec<Choice>,
    pub usage: Option<Object>,
    pub error: Option<Failure>,
    pub extra: Fields,
    pub is_complete: bool,
    /// Whether it is to be written just as this very dialect sent it.
    pub is_own: bool,
    truncation: Option<TruncationKind>,
}

/// What every step of fitting needs.
pub(crate) struct Fitter {
    pub layout: &'static Layout,
    pub form: Form,
    pub is_own: bool,
    /// Whether the provider's objects in the result mean something in this dialect.
    pub is_kin: bool,
    /// What a finish reason means in whichever dialect has that word.
    pub meaning: fn(&str) -> Option<Stop>,
    pub reports: Reports,
    /// Keeps the ids made up for one result apart from those of the next turn.
    pub seed: u32,
    /// For each choice and call id, the serial number of the block that has it.
    pub call_ids: BTreeMap<(u64, String), usize>,
}

impl Fitted {
    /// The choice, in a dialect that has only one.
    pub fn choice(&self) -> Option<&Choice> {
        self.choices.first()
    }

    pub fn blocks(&self) -> &[Block] {
        self.choice().map_or(&[], |choice| &choice.blocks)
    }

    pub fn finish_reason(&self) -> Option<&str> {
        self.choice()?.finish_reason.as_deref()
    }

    pub fn logprobs(&self) -> &[Json] {
        self.choice().map_or(&[], |choice| &choice.logprobs)
    }

    pub fn choice_extras(&self) -> Object {
        self.choice().map(|choice| Object::of(&choice.extra)).unwrap_or_default()
    }

    /// Whether the stream just stops, with neither an ending nor an error.
    pub fn is_cut(&self) -> bool {
        self.truncation.is_some() && !self.has_finished()
    }

    /// The id and the model, for the frames after the first.
    pub fn brief_identity(&self) -> [Option<&str>; 2] {
        [&self.id, &self.model].map(|it| it.as_deref().map(super::brief))
    }

    /// Whether to write the event that holds the finish reason.
    pub fn has_finished(&self) -> bool {
        self.is_complete || self.finish_reason().is_some()
    }

    /// Whether the stream broke off in this block, so that a client must not take it for complete.
    pub fn breaks_off_in(&self, position: usize) -> bool {
        !self.has_finished() && position + 1 == self.blocks().len()
    }

    /// Whether the stream failed or broke off before its first event.
    pub fn never_started(&self) -> bool {
        let has_metadata = self.id.is_some() || self.model.is_some() || !self.extra.is_empty();
        !self.is_complete && !has_metadata && self.choices.is_empty() && self.usage.is_none()
    }

    /// After its finish reasons, only a cut frame can show that a stream is truncated.
    pub fn ends_inside_frame(&self) -> bool {
        let looks_complete = self.choices.iter().all(|choice| choice.finish_reason.is_some());
        self.truncation.is_some_and(|kind| kind == TruncationKind::Cut || looks_complete)
    }
}

impl Fitter {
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

    pub fn fit_list(&mut self, path: impl Display, list: &mut Vec<Json>, has_place: bool) {
        if !list.iter().all(|entry| self.passes(&path, entry, has_place)) {
            list.clear();
        }
    }

    pub fn fit_extras(&mut self, owner: &str, extra: &mut Fields, known: &[&str]) {
        extra.retain(|key, json| {
            self.passes(
                format_args!("{owner}extra.{key}"),
                json,
                known.contains(&key) || known == ANY,
            )
        });
    }

    pub fn fit(&mut self, response: Response) -> Fitted {
        let mut serial = 0;
        self.fit_with(response, |choice, path, fitter| {
            blocks::fit(choice, path, &mut serial, fitter)
        })
    }

    /// Fits all but the blocks, which are left to `fit_blocks`.
    pub fn fit_with(
        &mut self,
        mut response: Response,
        fit_blocks: impl FnMut(&mut Choice, &str, &mut Self),
    ) -> Fitted {
        let outcome = response.outcome();
        let is_complete = outcome == Outcome::Complete;
        let error = response.error.as_ref().map(|error| failure::fit(error, self));
        self.report_integrity(&response);
        if error.is_some() && self.form == Form::Native && !self.layout.error.keeps_content {
            self.clear_for_error_body(&mut response);
        }
        // In a dialect without choices, an event to hold the id would open one.
        let has_id = self.layout.has_choices && response.id.is_some();
        if error.is_none() || has_id || !response.choices.is_empty() || response.usage.is_some() {
            self.supply("id", &mut response.id, self.layout.id, &self.id_ending(0));
            self.supply("model", &mut response.model, self.layout.model, "");
            self.fit_extras("", &mut response.extra, self.layout.extras);
        } else {
            self.clear_for_error_body(&mut response);
        }

        let feedback = response.extra.get("promptFeedback");
        let is_blocked = feedback.is_some_and(|it| member(it.as_str(), "blockReason").is_some());
        let needs_finish =
            is_complete && !is_blocked && (!self.is_own || self.layout.ends_by_finishing);
        if response.choices.is_empty() && (needs_finish || is_complete && !self.layout.has_choices)
        {
            response.choices.push(Choice::default());
        }
        let choices = mem::take(&mut response.choices);
        let choices = self.fit_choices(choices, outcome, needs_finish, fit_blocks);

        let has_ending = is_complete
            || error.is_some() && self.layout.error.is_an_ending
            || choices.iter().any(|it| it.finish_reason.is_some());
        let wants_usage = error.is_none() || !choices.is_empty();
        let usage = usage::fit(response.usage.as_ref(), wants_usage, has_ending, self);
        let truncation = response.integrity.truncation.take().filter(|_| error.is_none());
        let truncation = truncation.map(|truncation| truncation.kind);
        let (Response { id, model, extra, .. }, is_own) = (response, self.is_own);
        Fitted { id, model, choices, usage, error, extra, is_complete, is_own, truncation }
    }

    fn clear_for_error_body(&mut self, response: &mut Response) {
        let had = [
            ("id", response.id.take().is_some()),
            ("model", response.model.take().is_some()),
            ("choices", !mem::take(&mut response.choices).is_empty()),
            ("usage", response.usage.take().is_some()),
            ("extra", !mem::take(&mut response.extra).is_empty()),
        ];
        for (path, _) in had.into_iter().filter(|&(_, had)| had) {
            self.reports.lost(path, "only the error is written");
        }
    }

    fn report_integrity(&mut self, response: &Response) {
        let (integrity, is_truncated) =
            (&response.integrity, response.outcome() == Outcome::Truncated);
        let flaws = [
            (integrity.dropped_chunks > 0, "dropped_chunks", "that chunks were dropped"),
            (integrity.broken_calls > 0, "broken_calls", "that a call is broken"),
            (integrity.end_marker_missing, "end_marker_missing", "that usage may be missing"),
            (is_truncated && self.form == Form::Native, "truncation", "that it is truncated"),
        ];
        for (_, key, flaw) in flaws.into_iter().filter(|&(has, ..)| has) {
            self.reports.lost(
                format_args!("integrity.{key}"),
                format_args!("the output cannot say {flaw}"),
            );
        }
    }

    fn fit_choices(
        &mut self,
        all: Vec<Choice>,
        outcome: Outcome,
        needs_finish: bool,
        mut fit_blocks: impl FnMut(&mut Choice, &str, &mut Self),
    ) -> Vec<Choice> {
        let (mut kept, mut indexes) = (Vec::new(), BTreeSet::new());
        for (position, mut choice) in all.into_iter().enumerate() {
            let path = format!("choices[{position}]");
            if !self.layout.has_choices && position > 0 {
                self.reports.no_place(path, "more than one choice");
                continue;
            }
            if !indexes.insert(choice.index) {
                self.reports.lost(path, "an earlier choice has the same index");
                continue;
            }
            if !self.layout.has_choices && choice.index != 0 {
                self.reports.no_place(format_args!("{path}.index"), "it");
            }
            fit_blocks(&mut choice, &path, self);
            self.fit_finish(&format!("{path}.finish_reason"), &mut choice, outcome, needs_finish);
            let has_logprobs = (self.layout.has_logprobs)(&choice.blocks);
            self.fit_list(format_args!("{path}.logprobs"), &mut choice.logprobs, has_logprobs);
            self.fit_extras(&format!("{path}."), &mut choice.extra, self.layout.choice_extras);
            kept.push(choice);
        }
        kept
    }

    fn fit_finish(&mut self, path: &str, choice: &mut Choice, outcome: Outcome, is_needed: bool) {
        let word = choice.finish_reason.take().filter(|word| !word.trim().is_empty());
        let stop = choice.stop.or_else(|| (self.meaning)(word.as_deref()?));
        // A prompt that was blocked has a meaning, and no word for it.
        let is_blocked = self.is_own && stop == Some(Stop::Filtered);
        if word.is_none() && (stop.is_none() || is_blocked) && !is_needed {
            return;
        }
        if outcome == Outcome::Error && !self.is_own {
            choice.stop = None;
            return self.reports.lost(path, "the error stands in its place");
        }
        let is_invented = word.is_none() && stop.is_none();
        let stop = stop.unwrap_or(if is_invented { Stop::End } else { Stop::Other });
        let stop = stop.given_calls(choice.tool_calls().next().is_some());
        choice.stop = Some(stop);
        if stop == Stop::ToolCalls && choice.tool_calls().next().is_none() && !self.is_own {
            self.reports.changed(path, "it announces calls, and there are none");
        }

        let reasons = self.layout.finish_reasons;
        let usual =
            |stop| reasons.iter().find(|it| it.0 == stop && stop != Stop::Other).map(|it| it.1);
        choice.finish_reason = Some(match (word, usual(stop)) {
            (Some(word), _) if self.is_own || reasons.contains(&(stop, &word)) => word,
            (_, Some(usual)) => {
                if is_invented {
                    self.reports.invented(path, usual);
                }
                usual.to_owned()
            }
            (_, None) => {
                let end = Stop::End.given_calls(choice.tool_calls().next().is_some());
                let nearest = self.layout.other_finish_reason.or(usual(end)).unwrap_or_default();
                let dialect = self.reports.dialect;
                let how = format_args!("written as {nearest:?}: {dialect} has no word for it");
                self.reports.changed(path, how);
                nearest.to_owned()
            }
        });
    }
}

pub(crate) fn seed(response: &Response) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(response.id.as_deref().unwrap_or_default().as_bytes());
    let input = response.usage.as_ref().and_then(|usage| usage.input_tokens);
    hasher.update(&input.unwrap_or_default().to_be_bytes());
    for block in response.choices.iter().flat_map(|choice| &choice.blocks) {
        match &block.content {
            Content::Text { text, .. } | Content::Reasoning { text } => {
                hasher.update(text.as_bytes())
            }
            Content::ToolCall { name, arguments } => {
                [name, arguments].iter().for_each(|text| hasher.update(text.as_bytes()));
            }
            _ => {}
        }
    }
    hasher.finalize()
}
