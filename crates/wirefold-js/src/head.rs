/// Reads headers, which cross as lines of `name:value`.
pub fn headers(lines: &str) -> impl Iterator<Item = (&[u8], &[u8])> {
    let pairs = lines.lines().filter_map(|line| line.split_once(':'));
    pairs.map(|(name, value)| (name.as_bytes(), value.as_bytes()))
}
