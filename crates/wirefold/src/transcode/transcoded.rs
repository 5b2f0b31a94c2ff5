use crate::{Collapsed, ProviderError, Report};

/// What a [`Transcoder`](crate::Transcoder) read, and how its output differs from that.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transcoded {
    /// The result of collapsing the input.
    pub result: Collapsed,
    /// What was left out, changed or made up.
    pub reports: Vec<Report>,
    /// The error that the output ends in, if it does: the source's own, or one that says why the source
    /// could not be passed on.
    pub error: Option<ProviderError>,
    /// How many bytes at the end of the output must be a write of their own. Gemini's clients notice an
    /// error only if nothing else comes in the same read.
    pub last_write: usize,
}
