//! Adapts all of a result but its blocks, error and usage.

use std::collections::BTreeSet;
use std::mem;

use stream_collapse::{Choice, Content, Outcome, Response, Stop};

use super::adapter::Adapter;
use super::{blocks, failure, usage};
use crate::apply::{is_unfinished, stop_of};
use crate::encode::adapted::Adapted;
use crate::encode::json::member;
use crate::encode::layout::Form;

impl Adapter {
    pub fn adapt(&mut self, response: Response) -> Adapted {
        let mut serial = 0;
        self.adapt_with(response, |choice, path, adapter| {
            blocks::adapt(choice, path, &mut serial, adapter)
        })
    }

    /// Adapts all but the blocks, which are left to `adapt_blocks`.
    pub fn adapt_with(
        &mut self,
        mut response: Response,
        adapt_blocks: impl FnMut(&mut Choice, &str, &mut Self),
    ) -> Adapted {
        let outcome = response.outcome();
        let is_complete = outcome == Outcome::Complete;
        let error = response.error.as_ref().map(|error| failure::adapt(error, self));
        self.report_integrity(&response);
        if error.is_some() && self.form == Form::Native && !self.layout.error.keeps_content {
            self.clear_for_error_body(&mut response);
        }
        // In a dialect without choices, an event to hold the id would open one.
        let has_id = self.layout.has_choices && response.id.is_some();
        let is_whole_response =
            self.layout.error.keeps_content && self.form == Form::Stream && !self.is_own;
        if error.is_none()
            || has_id
            || is_whole_response
            || !response.choices.is_empty()
            || response.usage.is_some()
        {
            self.supply("id", &mut response.id, self.layout.id, &self.id_ending(0));
            self.supply("model", &mut response.model, self.layout.model, "");
            self.adapt_open_extras("", &mut response.extra, self.layout.members);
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
        let choices = self.adapt_choices(choices, outcome, needs_finish, adapt_blocks);

        let has_ending = is_complete
            || error.is_some() && self.layout.error.is_an_ending
            || choices.iter().any(|it| it.finish_reason.is_some());
        let wants_usage = error.is_none() || !choices.is_empty() || has_ending;
        let usage = usage::adapt(response.usage.as_ref(), wants_usage, has_ending, self);
        let truncation = response.integrity.truncation.take().filter(|_| error.is_none());
        let truncation = truncation.map(|truncation| truncation.kind);
        let (Response { id, model, extra, .. }, is_own) = (response, self.is_own);
        Adapted {
            id,
            model,
            choices,
            usage,
            error,
            extra,
            is_complete,
            is_own,
            has_broken_calls: self.has_broken_calls,
            truncation,
        }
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

    fn adapt_choices(
        &mut self,
        all: Vec<Choice>,
        outcome: Outcome,
        needs_finish: bool,
        mut adapt_blocks: impl FnMut(&mut Choice, &str, &mut Self),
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
            adapt_blocks(&mut choice, &path, self);
            self.adapt_finish(&format!("{path}.finish_reason"), &mut choice, outcome, needs_finish);
            let has_logprobs = (self.layout.has_logprobs)(&choice.blocks);
            self.adapt_list(format_args!("{path}.logprobs"), &mut choice.logprobs, has_logprobs);
            let owner = format!("{path}.");
            match self.layout.choice_members {
                Some(members) => self.adapt_open_extras(&owner, &mut choice.extra, members),
                None => self.adapt_extras(&owner, &mut choice.extra, &[]),
            }
            kept.push(choice);
        }
        kept
    }

    fn adapt_finish(&mut self, path: &str, choice: &mut Choice, outcome: Outcome, is_needed: bool) {
        let word = choice.finish_reason.take().filter(|word| !word.trim().is_empty());
        let stop = choice.stop.or(word.as_deref().map(stop_of));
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
        choice.finish_reason = Some(match (word.clone(), usual(stop)) {
            (Some(word), _) if self.is_own || reasons.contains(&(stop, &word)) => word,
            (_, Some(usual)) => {
                if is_invented {
                    self.reports.invented(path, usual);
                }
                usual.to_owned()
            }
            (_, None) => {
                // An answer that was halted must not look finished.
                let is_halted =
                    stop == Stop::Filtered || word.as_deref().is_some_and(is_unfinished);
                let end = Stop::End.given_calls(choice.tool_calls().next().is_some());
                let nearest = match self.layout.other_finish_reason {
                    _ if is_halted => usual(*choice.stop.insert(Stop::Length)),
                    other => other.or(usual(end)),
                };
                let nearest = nearest.unwrap_or_default();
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
