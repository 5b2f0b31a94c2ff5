//! Where a body's frames end and when they came, in a few bytes each. A list of [`Frame`]s would
//! outweigh a body of short frames many times.
//!
//! [`Frame`]: crate::Frame

use std::ops::Range;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct FrameIndex {
    /// Each frame's length and the milliseconds since the one before, seven bits to a byte.
    numbers: Vec<u8>,
    count: usize,
    end: usize,
    latest_ms: u64,
}

impl FrameIndex {
    /// Adds the frame that ends at `end`. A time that would go backwards stays where it was.
    pub fn push(&mut self, end: usize, ms: u64) {
        for mut number in [(end - self.end) as u64, ms.saturating_sub(self.latest_ms)] {
            while number >= 0x80 {
                self.numbers.push(number as u8 | 0x80);
                number >>= 7;
            }
            self.numbers.push(number as u8);
        }
        (self.count, self.end, self.latest_ms) = (self.count + 1, end, self.latest_ms.max(ms));
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn end(&self) -> usize {
        self.end
    }

    pub fn latest(&self) -> Duration {
        Duration::from_millis(self.latest_ms)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Range<usize>, Duration)> + Send {
        let mut numbers = self.numbers.split_inclusive(|&byte| byte < 0x80).map(|bytes| {
            bytes.iter().rfold(0, |number, &byte| number << 7 | u64::from(byte & 0x7F))
        });
        let (mut end, mut ms) = (0, 0);
        std::iter::from_fn(move || {
            let start = end;
            (end, ms) = (end + numbers.next()? as usize, ms + numbers.next()?);
            Some((start..end, Duration::from_millis(ms)))
        })
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.iter().map(|(range, _)| range)
    }
}
