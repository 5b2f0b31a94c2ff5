//! The pace of a taped stream.

use std::time::Duration;

use wirefold::{Collapsed, Kind};
use wirefold_tape::Tape;

use super::meaning::Meaning;
use super::page::{Page, count, duration};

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
        if meaning.has_token {
            self.last_token = at;
            self.token_frames += 1;
        }
        if self.token_frames > 0 && !meaning.is_empty() {
            self.frames.push((frame, at));
        }
    }

    pub fn write(&self, page: &mut Page, tape: &Tape, result: &Collapsed) {
        let first_token = self.frames.first().map(|&(_, at)| at);
        let (headers, end) = (duration(tape.headers_at()), duration(tape.ended_at()));
        let remark = format!("headers at {headers}, end at {end}");
        page.line([]);
        page.topic("first token", &first_token.map_or("none".into(), duration), &remark);

        let span = self.last_token.saturating_sub(first_token.unwrap_or_default());
        if !span.is_zero() {
            let (number, noun) =
                streamed_tokens(result).map_or((self.token_frames, "frame"), |it| (it, "token"));
            let speed = format!("{:.1} {noun}s per second", number as f64 / span.as_secs_f64());
            page.topic("speed", &speed, &format!("{} in {}", count(number, noun), duration(span)));
        }

        let times = Vec::from_iter(self.frames.iter().map(|&(_, at)| at).chain([tape.ended_at()]));
        let mut gaps = Vec::from_iter(times.windows(2).map(|at| at[1].saturating_sub(at[0])));
        let stall = gaps.iter().zip(&self.frames).rev().max_by_key(|(gap, _)| **gap);
        if let Some((&longest, &(frame, at))) = stall.filter(|(gap, _)| !gap.is_zero()) {
            let remark = format!("after frame {frame}, at {}", duration(at));
            page.topic("longest stall", &duration(longest), &remark);
            let bars = timeline(&gaps, longest);
            gaps.sort_unstable();
            page.topic("gaps", &bars, &format!("median {}", duration(gaps[gaps.len() / 2])));
        }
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
