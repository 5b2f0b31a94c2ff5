//! Environment variables.

/// The value of the first of these environment variables that has one.
pub fn first_set(variables: &[&str]) -> Option<String> {
    variables.iter().filter_map(|name| std::env::var(name).ok()).find(|value| !value.is_empty())
}
