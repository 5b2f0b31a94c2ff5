//! What tapes' files are called.

use std::path::{Path, PathBuf};

use super::batch::Slot;

/// How much of a request's path goes into its tape's name.
const MAX_SLUG: usize = 80;

/// In a scope.
pub fn numbered(order: usize) -> String {
    format!("{:03}.json", order + 1)
}

/// Outside any scope. It has only letters, digits and hyphens, so it cannot leave the directory.
pub fn of_request(path: &str, slot: Slot) -> String {
    let words = path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(MAX_SLUG);
    format!("{}-{:.10}-{}.json", if slug.is_empty() { "root" } else { &slug }, slot.key, slot.rank)
}

/// `path`, and then the names to try if it is taken: `NAME.2.json` and so on.
pub fn with_fallbacks(path: &Path) -> impl Iterator<Item = PathBuf> {
    let numbered = (2..).map(|number: u64| path.with_extension(format!("{number}.json")));
    std::iter::once(path.to_owned()).chain(numbered)
}
