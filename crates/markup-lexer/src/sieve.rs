//! A quick look for tags, so that ordinary text is never parsed.

use std::sync::LazyLock;

use memchr::{memchr3, memchr3_iter};

use crate::tags;

/// Every tag has one of these. The capitals are rarer in Markdown, code and Chinese than the `[` and
/// `｜` that their tags start with.
const ANCHORS: [u8; 3] = *b"<HL";

/// How many bytes from an anchor on are hashed.
const WINDOW: usize = 4;
const SLOTS: usize = 4096;

/// Whether some tag has a window with this hash.
static TAKEN: LazyLock<[bool; SLOTS]> = LazyLock::new(|| {
    let mut taken = [false; SLOTS];
    for (tag, anchor) in anchored_tags() {
        taken[slot(&tag[anchor..]).expect("a tag goes on after its anchor")] = true;
    }
    taken
});

/// Whether `text` has any tag of any family. If not, [`parse`](crate::parse) would give it back as
/// prose, unless the prompt [opened reasoning](crate::Options::with_open_reasoning). If so, the tag
/// may still turn out to be only mentioned, as in a code block.
///
/// This is one pass with no allocation, cheap enough to ask of every response.
///
/// ```
/// use markup_lexer::has_markup;
///
/// assert!(has_markup("Two and two.</think>Four."));
/// assert!(!has_markup("I think that <b>a[0]</b> is `Vec<u8>`."));
/// ```
pub fn has_markup(text: &str) -> bool {
    let (bytes, [a, b, c]) = (text.as_bytes(), ANCHORS);
    memchr3_iter(a, b, c, bytes)
        .any(|at| slot(&bytes[at..]).is_some_and(|slot| TAKEN[slot]) && is_in_tag(bytes, at))
}

#[cold]
fn is_in_tag(bytes: &[u8], at: usize) -> bool {
    anchored_tags().any(|(tag, anchor)| {
        at.checked_sub(anchor).is_some_and(|start| bytes[start..].starts_with(tag))
    })
}

/// Each tag, and where its first anchor is.
fn anchored_tags() -> impl Iterator<Item = (&'static [u8], usize)> {
    let [a, b, c] = ANCHORS;
    tags::all().map(move |(tag, _)| {
        (tag.as_bytes(), memchr3(a, b, c, tag.as_bytes()).expect("every tag has an anchor"))
    })
}

fn slot(bytes: &[u8]) -> Option<usize> {
    let window = u32::from_le_bytes(*bytes.first_chunk::<WINDOW>()?);
    // Multiplying by a large odd number mixes every byte into the top bits.
    Some((window.wrapping_mul(0x9e37_79b1) >> (u32::BITS - SLOTS.ilog2())) as usize)
}

#[test]
fn finds_every_tag_and_no_part_of_one() {
    for (tag, _) in tags::all() {
        assert!(has_markup(tag) && has_markup(&format!("<HL{tag}.")), "{tag}");
        let start = &tag[..tag.floor_char_boundary(tag.len() - 1)];
        assert_eq!(has_markup(start), tags::all().any(|(other, _)| start.contains(other)), "{tag}");
    }
}
