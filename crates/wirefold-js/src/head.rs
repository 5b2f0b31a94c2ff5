/// Reads headers, which cross as lines of `name:value`.
pub fn headers(lines: &str) -> impl Iterator<Item = (&str, &str)> {
    lines.lines().filter_map(|line| line.split_once(':'))
}
