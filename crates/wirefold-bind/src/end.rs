//! What both packages call the end of a body.

use wirefold::BodyEnd;

/// The word for an end.
pub fn end_name(end: BodyEnd) -> &'static str {
    match end {
        BodyEnd::Ended => "ended",
        BodyEnd::Failed => "failed",
        _ => "dropped",
    }
}

/// The end that a word stands for.
pub fn named_end(name: &str) -> BodyEnd {
    let mut ends = [BodyEnd::Ended, BodyEnd::Failed].into_iter();
    ends.find(|&end| end_name(end) == name).unwrap_or(BodyEnd::Dropped)
}
