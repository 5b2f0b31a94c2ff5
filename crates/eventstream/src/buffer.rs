/// The most capacity that an emptied buffer keeps, since a proxy holds many idle parsers.
const KEPT: usize = 4096;
const SMALLEST: usize = 512;

/// Appends `bytes`, never reserving more than `limit` unless they need it.
///
/// Capacities are powers of two, so that contents of up to `KEPT` bytes never cause a release.
pub(crate) fn append(buffer: &mut Vec<u8>, bytes: &[u8], limit: usize) {
    let needed = buffer.len() + bytes.len();
    if needed > buffer.capacity() {
        let capacity = needed.next_power_of_two().max(SMALLEST).min(limit).max(needed);
        buffer.reserve_exact(capacity - buffer.len());
    }
    buffer.extend_from_slice(bytes);
}

/// Empties `buffer`, and frees it if it grew large.
pub(crate) fn recycle(buffer: &mut Vec<u8>) {
    if buffer.capacity() > KEPT { *buffer = Vec::new() } else { buffer.clear() }
}
