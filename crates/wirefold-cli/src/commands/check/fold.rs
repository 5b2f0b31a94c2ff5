//! Says once what a long conversation repeats at every turn.

use std::collections::HashMap;

/// Replaces all but the first of three or more similar lines, each `PATH: TEXT`, with a count.
pub fn alike(lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut counts = HashMap::new();
    let mut firsts = Vec::new();
    for line in lines {
        let likeness = likeness(&line);
        let count = counts.entry(likeness.clone()).or_insert(0_usize);
        *count += 1;
        if *count <= 2 {
            firsts.push((line, likeness, *count));
        }
    }
    let shown = firsts.into_iter().filter_map(|(line, likeness, nth)| match counts[&likeness] {
        ..=2 => Some(line),
        count => (nth == 1).then(|| format!("{line} (and {} more like it)", count - 1)),
    });
    shown.collect()
}

/// The last step of the path and the text, with no regard to numbers.
fn likeness(line: &str) -> String {
    let path = line.split_once(": ").map_or("", |(path, _)| path);
    line[path.rfind('/').unwrap_or(0)..].replace(|c: char| c.is_ascii_digit(), "")
}
