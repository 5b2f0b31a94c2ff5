//! For a text that has arrived in full.

use std::mem;

use crate::cursor::WHITESPACE;
use crate::{Call, Ending, Error, Event, Family, Options, Parser};

/// The parts of a turn.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub struct Turn {
    /// The family of the markup. `None` means that there was no markup, so `text` is all of the
    /// input.
    pub family: Option<Family>,
    /// The reasoning, trimmed. It is empty if there was none, or if it only repeated what was given
    /// to [`Options::with_reasoning_field`].
    pub reasoning: String,
    /// The answer for the user. If the turn has markup, an answer of only whitespace becomes empty.
    pub text: String,
    /// The calls, in order.
    pub calls: Vec<Call>,
    /// A warning, if the prose seems to hold a call but [reading calls](crate::Options::with_calls)
    /// was turned off.
    pub note: Option<&'static str>,
}

/// Splits a complete text into reasoning, prose and calls. No size limit applies, as the text is in
/// memory already.
///
/// ```
/// use markup_lexer::{Ending, Options, parse};
///
/// let turn = parse("<think>First, the primes", Ending::Length, Options::new())?;
/// assert_eq!(turn.reasoning, "First, the primes");
/// assert!(parse("<think>First, the primes", Ending::Complete, Options::new()).is_err());
/// # Ok::<(), markup_lexer::Error>(())
/// ```
///
/// # Errors
///
/// The text deviates from the format, so nothing is taken from it.
pub fn parse(mut text: &str, ending: Ending, options: Options) -> Result<Turn, Error> {
    let mut turn = Turn::default();
    let mut parser = Parser::new(options).with_limit(usize::MAX);
    while let Some(event) = parser.next(&mut text)? {
        turn.add(event);
    }
    let remainder = parser.finish(ending)?;
    remainder.events().for_each(|event| turn.add(event));
    let verdict = remainder.verdict;
    Ok(Turn { family: verdict.family, calls: verdict.calls, note: verdict.note, ..turn })
}

impl Turn {
    fn add(&mut self, event: Event<'_>) {
        match event {
            Event::Reasoning(piece) => self.reasoning.push_str(piece),
            Event::Text(piece) => self.text.push_str(piece),
            Event::Relabel => {
                self.reasoning.push_str(mem::take(&mut self.text).trim_start_matches(WHITESPACE));
            }
            Event::Retract => self.text.clear(),
            // `Verdict` has the calls already.
            Event::Call { .. } | Event::Arguments(_) | Event::End => {}
        }
    }
}
