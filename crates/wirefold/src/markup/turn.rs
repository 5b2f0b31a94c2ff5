//! The text of one choice. Harmony reads it first, and the other families read what is left plain.

use stream_collapse::Stop;

use super::families::Families;
use super::harmony::Harmony;
use super::piece::{Ending, Piece, Setting, Verdict};
use super::rules::Rules;

#[derive(Debug, Default)]
pub(crate) struct Turn {
    harmony: Option<Box<Harmony>>,
    families: Option<Box<Families>>,
}

impl Turn {
    #[cfg(feature = "encode")]
    pub fn new(rules: &Rules, setting: Setting<'_>) -> Self {
        Self::with_parsers([rules.harmony, rules.is_on], rules, setting)
    }

    pub(super) fn with_parsers(
        [harmony, families]: [bool; 2],
        rules: &Rules,
        setting: Setting<'_>,
    ) -> Self {
        Self {
            harmony: harmony.then(|| Box::new(Harmony::new(rules, setting))),
            families: families.then(|| Box::new(Families::new(rules, setting))),
        }
    }

    /// Whether any more text would only pass through.
    #[cfg(feature = "encode")]
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.families.is_none() && self.harmony.as_ref().is_none_or(|it| it.has_given_up())
    }

    pub fn push(&mut self, text: &str, out: &mut impl FnMut(Piece<'_>)) {
        match &mut self.harmony {
            Some(harmony) => harmony.push(text, &mut |piece| pass(piece, &mut self.families, out)),
            None => pass(Piece::Plain(text), &mut self.families, out),
        }
    }

    /// The server sends a structured call, so none is taken from the text. Later text passes through.
    #[cfg(feature = "encode")]
    pub fn stop_reading_calls(&mut self, out: &mut impl FnMut(Piece<'_>)) {
        if let Some(harmony) = self.harmony.take() {
            harmony.stop_reading_calls(&mut |piece| pass(piece, &mut self.families, out));
        }
        self.families.take().into_iter().for_each(|it| it.stop_reading_calls(out));
    }

    /// Ends the text. Any more passes through.
    pub fn finish(
        &mut self,
        is_complete: bool,
        stop: Option<Stop>,
        out: &mut impl FnMut(Piece<'_>),
    ) -> Verdict {
        let (ending, families) = (Ending { is_complete, stop }, &mut self.families);
        let first =
            self.harmony.take().map(|it| it.finish(ending, &mut |it| pass(it, families, out)));
        let second = families.take().map(|it| it.finish(ending, out));
        second.or(first).unwrap_or_default()
    }
}

fn pass(piece: Piece<'_>, families: &mut Option<Box<Families>>, out: &mut impl FnMut(Piece<'_>)) {
    if let (Piece::Plain(text), Some(families)) = (piece, &mut *families) {
        return families.push(text, out);
    }
    // Harmony has begun, so no other markup applies.
    families.take().into_iter().for_each(|it| it.stop_reading_calls(out));
    out(piece);
}
