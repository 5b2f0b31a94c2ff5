//! What the end of the text settles.

use super::{Scanner, Stage};
use crate::cursor::Cursor;
use crate::event::{Part, Verdict};
use crate::{Ending, Error, ErrorKind, Family, calls};

const CALL_WAS_LEFT: &str =
    "a call was left in the text, since the server sent structured tool calls";

impl Scanner {
    /// Scans the rest, queues the last pieces, and reads the calls.
    pub fn finish(&mut self, text: &str, ending: Ending) -> Result<Verdict, Error> {
        self.scan(text, Some(ending));
        let mut verdict = Verdict { family: self.family, ..Verdict::default() };
        match (self.stage, self.remains, self.prose_end) {
            (Stage::Reasoning { closing: None, .. }, ..) if self.outlet.is_blank() => {}
            (Stage::Reasoning { .. }, ..) if ending == Ending::Length => {
                verdict.family = Some(Family::Think);
                self.outlet.end();
                return Ok(verdict);
            }
            (Stage::Reasoning { offset, .. }, ..) => {
                let description = "reasoning opens and is never closed";
                return Err(Error::new(ErrorKind::UnclosedReasoning, offset, description));
            }
            _ if self.options.leaves_calls => {
                self.outlet.flow(text, text.len());
                verdict.note = self.has_call.then_some(CALL_WAS_LEFT);
            }
            (_, Some((tag, offset)), _) => {
                let description = format!("{tag} stands outside any call");
                return Err(Error::new(ErrorKind::RemainsOfCall, offset, description));
            }
            (_, None, Some(end)) => {
                let cursor = Cursor::new(text, self.base, end);
                let family = self.family.filter(|&family| family != Family::Think);
                verdict = calls::read_to_end(cursor, family, self.options.tools.as_ref(), ending)?;
            }
            (_, None, None) => {}
        }
        if verdict.family.is_none() && self.outlet.is_blank() {
            // With no markup even a blank text is prose, and was so whatever the prompt opened.
            self.outlet.begin(Part::Prose, 0, &[]);
            self.outlet.flow(text, text.len());
            self.outlet.keep_whitespace();
        } else if verdict.calls.is_empty() && !self.outlet.is_blank() {
            self.outlet.keep_whitespace();
        }
        self.outlet.end();
        Ok(verdict)
    }
}
