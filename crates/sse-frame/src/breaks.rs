//! Finds line breaks.

use memchr::memchr2;
use wide::u8x16;

const BLOCK: usize = 64;

#[inline]
pub(crate) fn is_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The position of the first CR or LF.
pub(crate) fn find_break(bytes: &[u8]) -> Option<usize> {
    memchr2(b'\n', b'\r', bytes)
}

/// [`find_break`] for the hot loop, where lines are so short that calling memchr costs as much as
/// searching. It looks for any byte up to CR, which takes one comparison, and leaves what follows
/// a tab or the like to memchr.
#[inline(always)]
pub(crate) fn find_break_inline(bytes: &[u8]) -> Option<usize> {
    let mut from = 0;
    if let Some(last) = bytes.last_chunk() {
        let last_start = bytes.len() - BLOCK;
        from = loop {
            if from >= last_start {
                break last_start + first_control(last)?;
            } else if let Some(at) = bytes[from..].first_chunk().and_then(first_control) {
                break from + at;
            }
            from += BLOCK;
        };
        if is_break(bytes[from]) {
            return Some(from);
        }
    }
    find_break(&bytes[from..]).map(|at| from + at)
}

#[inline(always)]
fn first_control(block: &[u8; BLOCK]) -> Option<usize> {
    let lane = |index: usize| u8x16::from(block.as_chunks().0[index]);
    let controls =
        |lane: u8x16| u64::from(lane.min(u8x16::splat(b'\r')).simd_eq(lane).to_bitmask());
    let (a, b, c, d) = (lane(0), lane(1), lane(2), lane(3));
    if controls(a.min(b).min(c.min(d))) == 0 {
        return None;
    }
    let mask = controls(a) | controls(b) << 16 | controls(c) << 32 | controls(d) << 48;
    Some(mask.trailing_zeros() as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_searches_agree_wherever_the_break_and_a_tab_lie() {
        for len in [1, 63, 64, 65, 128, 129, 200] {
            for (tab, end) in (0..=len).flat_map(|tab| (0..=len).map(move |end| (tab, end))) {
                let mut bytes = vec![0x8A; len + 1];
                bytes[tab] = b'\t';
                bytes[end] = b"\n\r"[tab % 2];
                assert_eq!(find_break_inline(&bytes[..len]), find_break(&bytes[..len]));
            }
        }
    }
}
