//! What a tape's request holds in place of a credential. On replay the client has another key, or a
//! masked token, so the placeholder matches whatever stands there then.

use super::finder::Finder;

pub const TEXT: &str = "<wirefold:masked>";

/// The text with a placeholder for each secret. None if it has none.
pub fn put_in(text: &str, finder: &Finder) -> Option<String> {
    let mut places: Vec<_> = finder.find(text.as_bytes()).map(|found| found.place).collect();
    places.sort_unstable_by_key(|place| place.start);
    let (mut masked, mut done) = (String::new(), 0);
    for place in places {
        if place.start >= done {
            masked.extend([&text[done..text.floor_char_boundary(place.start)], TEXT]);
        }
        done = done.max(text.ceil_char_boundary(place.end));
    }
    (done > 0).then(|| masked + &text[done..])
}

/// Whether `sent` is `recorded` with some word, or nothing, for each placeholder.
pub fn fits(recorded: &str, sent: &str) -> bool {
    let Some((front, last)) = recorded.rsplit_once(TEXT) else { return recorded == sent };
    let is_word = |gap: &str| !gap.contains(char::is_whitespace);
    let mut pieces = front.split(TEXT);
    let inside = pieces.next().and_then(|first| sent.strip_prefix(first)?.strip_suffix(last));
    let after = |rest, piece| str::split_once(rest, piece).filter(|(gap, _)| is_word(gap));
    let rest = inside.and_then(|inside| pieces.try_fold(inside, |r, p| Some(after(r, p)?.1)));
    rest.is_some_and(is_word)
}
