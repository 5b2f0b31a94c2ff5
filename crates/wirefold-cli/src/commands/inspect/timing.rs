//! The pace of a taped stream.

use std::io;
use std::time::Duration;

use wirefold::{Collapsed, Kind};
use wirefold_tape::Tape;

use super::meaning::Meaning;
use super::page::{FAINT, KIND, PLAIN, Page, count, duration};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const MAX_BARS: usize = 40;

/// The frames from the first token on, without keep-alives, which would hide a stall.
#[derive(Default)]
pub struct Timing {
    /// Each one's number and time.
    frames: Vec<(u64, Duration)>,
    last_token: Duration,
    token_frames: u64,
}

impl Timing {
    pub fn add(&mut self, frame: u64, at: Duration, meaning: &Meaning) {
        if meaning.has_token() {
            self.last_token = at;
            self.token_frames += 1;
        }
        if self.token_frames > 0 && !meaning.is_empty() {
            self.frames.push((frame, at));
        }
    }

    pub fn write(&self, page: &mut Page, tape: &Tape, result: &Collapsed) -> io::Result<()> {
        page.end()?;
        let first_token = self.frames.first().map(|&(_, at)| at);
        page.topic("first token")?.put(PLAIN, first_token.map_or("none".into(), duration))?;
        let (headers, end) = (duration(tape.headers_at()), duration(tape.ended_at()));
        page.put(FAINT, format_args!(" (headers at {headers}, end at {end})"))?.end()?;
        let Some(first_token) = first_token else { return Ok(()) };

        let span = self.last_token.saturating_sub(first_token);
        if !span.is_zero() {
            let (number, noun) = match streamed_tokens(result) {
                Some(tokens) => (tokens, "token"),
                None => (self.token_frames, "frame"),
            };
            let rate = number as f64 / span.as_secs_f64();
            page.topic("speed")?.put(PLAIN, format_args!("{rate:.1} {noun}s per second"))?;
            let basis = format!(" ({} in {})", count(number, noun), duration(span));
            page.put(FAINT, basis)?.end()?;
        }

        let next_times = self.frames.iter().skip(1).map(|&(_, at)| at).chain([tape.ended_at()]);
        let gaps =
            self.frames.iter().zip(next_times).map(|(&(_, at), next)| next.saturating_sub(at));
        let gaps: Vec<_> = gaps.collect();
        let stall = gaps.iter().zip(&self.frames).rev().max_by_key(|(gap, _)| **gap);
        if let Some((&longest, &(frame, at))) = stall.filter(|(gap, _)| !gap.is_zero()) {
            page.topic("longest stall")?.put(PLAIN, duration(longest))?;
            page.put(FAINT, format_args!(" (after frame {frame}, at {})", duration(at)))?.end()?;
            let mut sorted = gaps.clone();
            let (_, &mut median, _) = sorted.select_nth_unstable(gaps.len() / 2);
            page.topic("gaps")?.put(KIND, timeline(&gaps, longest))?;
            page.put(FAINT, format_args!(" (median {})", duration(median)))?.end()?;
        }
        Ok(())
    }
}

/// Reasoning that was never shown was done before the first token.
fn streamed_tokens(result: &Collapsed) -> Option<u64> {
    let usage = result.usage.as_ref()?;
    let mut blocks = result.choices.iter().flat_map(|choice| &choice.blocks);
    let is_shown = blocks.any(|block| block.kind() == Kind::Reasoning);
    let hidden = usage.reasoning_tokens.filter(|_| !is_shown).unwrap_or(0);
    // A stream that broke has only the count from its start.
    let is_final = result.integrity.truncation.is_none() && result.error.is_none();
    usage.total_output_tokens?.checked_sub(hidden).filter(|&tokens| is_final && tokens > 0)
}

/// A bar for each gap or, in a long stream, for the longest of several.
fn timeline(gaps: &[Duration], longest: Duration) -> String {
    let groups = gaps.chunks(gaps.len().div_ceil(MAX_BARS)).filter_map(|group| group.iter().max());
    let height = |gap: &Duration| gap.div_duration_f64(longest) * (BARS.len() - 1) as f64;
    groups.map(|gap| BARS[height(gap).round() as usize]).collect()
}
