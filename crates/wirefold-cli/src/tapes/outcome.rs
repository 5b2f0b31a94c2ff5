//! How a recorded exchange went.

use wirefold::{Collapsed, Outcome};
use wirefold_tape::{Ending, Tape};

/// How the exchange went: "complete", or all that is wrong with it.
pub fn describe(tape: &Tape, result: &Collapsed) -> String {
    if tape.is_unanswered() {
        return "left by the client before any answer".into();
    }
    let ending = match tape.ending() {
        Ending::Cut => Some("cut by the upstream".to_owned()),
        Ending::Left => Some("left by the client".to_owned()),
        _ => None,
    };
    let content = match (&result.error, result.dialect) {
        (Some(error), None) => Some(format!("error: {error}")),
        (None, None) => (tape.status().as_u16() >= 400).then(|| "error".to_owned()),
        (_, Some(_)) if result.is_whole() => None,
        (_, Some(_)) => {
            // Without the content, which may be large and says nothing of the flaws.
            let mut flaws = Collapsed::default();
            (flaws.error, flaws.integrity) = (result.error.clone(), result.integrity.clone());
            let whole = flaws.into_whole().and_then(|_| result.clone().into_whole());
            whole.err().map(|flaws| flaws.to_string())
        }
    };
    let flaws = [ending, content].into_iter().flatten().reduce(|a, b| format!("{a}; {b}"));
    flaws.unwrap_or_else(|| "complete".to_owned())
}

wirefold_kit::named! {
    /// How well an exchange went, from best to worst.
    #[derive(PartialOrd, Ord)]
    pub enum Grade {
        Success = "succeeded",
        Left = "was left before its end",
        Unanswered = "was left before any answer",
        Failed = "failed",
        Unreachable = "reached no upstream",
    }
}

impl Grade {
    /// A stream can fail, or stop short, after its status said that all was well.
    pub fn of(tape: &Tape) -> Self {
        let result = &tape.summary().result;
        match tape.ending() {
            _ if tape.is_unanswered() => Self::Unanswered,
            _ if tape.status().as_u16() >= 400 || result.error.is_some() => Self::Failed,
            Ending::Left => Self::Left,
            Ending::Normal if result.dialect.is_none() || result.outcome() == Outcome::Complete => {
                Self::Success
            }
            _ => Self::Failed,
        }
    }
}
