//! The unfinished end of a chunk, which a framer keeps until the next.

/// Enough for an inline image, and a bound on what a peer can make a framer hold.
pub const DEFAULT_MAX_FRAME: usize = 32 << 20;

/// The most capacity that an emptied buffer keeps, since a proxy holds many idle parsers.
const KEPT: usize = 4096;
const SMALLEST: usize = 512;

/// Appends `bytes`, never reserving more than `limit` unless they need it.
///
/// Capacities are powers of two, so that contents of up to `KEPT` bytes never cause a release.
#[inline]
pub fn append(buffer: &mut Vec<u8>, bytes: &[u8], limit: usize) {
    let needed = buffer.len() + bytes.len();
    if needed > buffer.capacity() {
        let capacity = needed.next_power_of_two().max(SMALLEST).min(limit).max(needed);
        buffer.reserve_exact(capacity - buffer.len());
    }
    buffer.extend_from_slice(bytes);
}

/// Empties `buffer`, and frees it if it grew large.
#[inline]
pub fn recycle(buffer: &mut Vec<u8>) {
    if buffer.capacity() > KEPT { *buffer = Vec::new() } else { buffer.clear() }
}

/// The frame that the end of the stream cut off.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leftover(u64, Vec<u8>);

impl Leftover {
    /// Where the frame starts in the stream.
    pub fn offset(&self) -> u64 {
        self.0
    }

    /// As much of it as arrived.
    pub fn bytes(&self) -> &[u8] {
        &self.1
    }
}

/// Keeps `bytes`, which start at `offset`.
pub fn leftover(offset: u64, bytes: Vec<u8>) -> Leftover {
    Leftover(offset, bytes)
}
