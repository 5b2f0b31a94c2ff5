//! Which upstreams answer for a model.

use std::collections::BTreeSet;
use std::sync::Arc;

use wirefold_exchange::Route;

use super::upstream::{Settings, Upstream};

pub struct Routes {
    pub upstreams: Vec<Arc<Upstream>>,
    /// Each pattern of a model's name, and the choices to try for it in order.
    pub rules: Vec<(String, Vec<Choice>)>,
}

pub struct Choice {
    pub upstream: Arc<Upstream>,
    /// What to ask for in place of the client's model.
    pub model: Option<String>,
    pub route: Route,
}

impl Routes {
    pub fn all_to(settings: Settings, model: Option<&str>) -> anyhow::Result<Self> {
        let upstream = Arc::new(Upstream::new(None, settings)?);
        let rules = vec![("*".to_owned(), vec![Choice::new(&upstream, model)])];
        Ok(Self { upstreams: vec![upstream], rules })
    }

    pub fn find(&self, model: &str) -> Option<&[Choice]> {
        self.rules.iter().find(|(pattern, _)| fits(pattern, model)).map(|rule| &rule.1[..])
    }

    /// The names in the routes that a client can ask for.
    pub fn models(&self) -> BTreeSet<&str> {
        let names = self.rules.iter().flat_map(|(pattern, choices)| {
            choices.iter().filter_map(|choice| choice.model.as_deref()).chain([&**pattern])
        });
        names.filter(|name| !name.contains('*') && self.find(name).is_some()).collect()
    }

    pub fn key_variables(&self) -> Vec<String> {
        self.upstreams.iter().filter_map(|upstream| upstream.key_env.clone()).collect()
    }
}

impl Choice {
    pub fn new(upstream: &Arc<Upstream>, model: Option<&str>) -> Self {
        let route = model.into_iter().fold(upstream.route.clone(), Route::with_model);
        Self { upstream: Arc::clone(upstream), model: model.map(String::from), route }
    }
}

/// A `*` stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    inner.is_some_and(|inner| {
        middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)).is_some()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_star_stands_for_any_text() {
        let fits = |pattern| super::fits(pattern, "claude-haiku-5");
        assert_eq!(["*", "claude-*", "*haiku*", "c*-*-5", "claude-haiku-5"].map(fits), [true; 5]);
        assert_eq!(["", "claude", "*opus*", "*5*haiku*", "claude-haiku*u-5"].map(fits), [false; 5]);
    }
}
