//! The file of upstreams and routes. Every mistake in it is told with its line.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use hyper::header::{HeaderName, HeaderValue};
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};
use wirefold_exchange::{Route, Target};

use super::routes::{Choice, Routes};
use super::upstream::{self, Settings, Upstream};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    upstreams: BTreeMap<Spanned<String>, UpstreamTable>,
    routes: Spanned<Vec<RouteTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UpstreamTable {
    url: Spanned<String>,
    target: Option<Spanned<String>>,
    key_env: Option<Spanned<String>>,
    #[serde(default)]
    headers: BTreeMap<String, Spanned<String>>,
    #[serde(default)]
    markup: bool,
    open_reasoning: Option<Spanned<bool>>,
    patch: Option<Spanned<toml::Value>>,
    first_token_timeout: Option<Spanned<f64>>,
    idle_timeout: Option<Spanned<f64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RouteTable {
    model: Spanned<String>,
    to: Spanned<Vec<Spanned<String>>>,
}

/// The offset of a mistake, and what is wrong there. The line is not quoted, as it may hold a key.
struct Mistake(usize, String);

pub fn read(path: &Path) -> anyhow::Result<Routes> {
    let name = path.display();
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
    parse(&text).map_err(|Mistake(offset, what)| {
        let line = 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        anyhow::anyhow!("{name}, line {line}: {what}")
    })
}

fn parse(text: &str) -> Result<Routes, Mistake> {
    let mistake = |error: toml::de::Error| {
        Mistake(error.span().unwrap_or_default().start, error.message().to_owned())
    };
    // After a missing quote, the error that the parser finds first can be lines away.
    let (table, errors) = DeTable::parse_recoverable(text);
    errors.into_iter().map(mistake).min_by_key(|it| it.0).map_or(Ok(()), Err)?;
    let file = File::deserialize(Deserializer::from(table)).map_err(mistake)?;
    let mut upstreams = Vec::new();
    for (name, table) in &file.upstreams {
        let settings = table.settings()?;
        upstreams.push(Arc::new(check(name, |name| {
            ensure!(!name.contains('/'), "an upstream's name cannot hold a /");
            Upstream::new(Some(name), settings)
        })?));
    }
    let mut rules = Vec::new();
    for RouteTable { model, to } in check(&file.routes, filled)? {
        let choices = check(to, filled)?.iter().map(|it| check(it, |it| choice(it, &upstreams)));
        let pattern =
            check(model, |it| (!it.is_empty()).then_some(it).ok_or("the pattern is empty"))?;
        rules.push((pattern.clone(), choices.collect::<Result<_, _>>()?));
    }
    Ok(Routes { upstreams, rules })
}

impl UpstreamTable {
    fn settings(&self) -> Result<Settings, Mistake> {
        let header = |(name, value): (&String, _)| {
            check(value, |value: &String| {
                anyhow::Ok((HeaderName::try_from(name)?, HeaderValue::try_from(value)?))
            })
        };
        let open_reasoning = check_any(&self.open_reasoning, |&is_open| {
            (self.markup || !is_open).then_some(is_open).ok_or("open_reasoning needs markup = true")
        })?;
        Ok(Settings {
            url: check(&self.url, |url| upstream::parse_url(url))?.url,
            target: check_any(&self.target, |name| name.parse::<Target>())?,
            key_env: check_any(&self.key_env, |it| upstream::key_in(it).map(|_| it.clone()))?,
            headers: self.headers.iter().map(header).collect::<Result<_, _>>()?,
            markup: self.markup,
            open_reasoning: open_reasoning.unwrap_or_default(),
            patch: check_any(&self.patch, patch)?,
            first_token_timeout: check_any(&self.first_token_timeout, seconds)?,
            idle_timeout: check_any(&self.idle_timeout, seconds)?,
        })
    }
}

fn check<'a, T, U, E: Display>(
    value: &'a Spanned<T>,
    read: impl FnOnce(&'a T) -> Result<U, E>,
) -> Result<U, Mistake> {
    read(value.get_ref()).map_err(|error| Mistake(value.span().start, error.to_string()))
}

fn check_any<T, U, E: Display>(
    value: &Option<Spanned<T>>,
    read: impl FnOnce(&T) -> Result<U, E>,
) -> Result<Option<U>, Mistake> {
    value.as_ref().map(|value| check(value, read)).transpose()
}

fn filled<T>(list: &Vec<T>) -> Result<&Vec<T>, &'static str> {
    if list.is_empty() { Err("the list is empty") } else { Ok(list) }
}

fn choice(text: &str, upstreams: &[Arc<Upstream>]) -> anyhow::Result<Choice> {
    let (name, model) = text.split_once('/').map_or((text, None), |it| (it.0, Some(it.1)));
    ensure!(model != Some(""), "no model follows the /");
    let upstream = upstreams.iter().find(|upstream| upstream.name == name);
    Ok(Choice::new(upstream.with_context(|| format!("there is no [upstreams.{name}]"))?, model))
}

/// A table, or JSON in a string, since TOML has no null to remove a member with.
fn patch(value: &toml::Value) -> anyhow::Result<String> {
    let json = value.as_str().map_or_else(|| serde_json::to_string(value), |it| Ok(it.into()))?;
    Ok(Route::new(Target::default()).with_patch(&json).map(|_| json)?)
}

fn seconds(number: &f64) -> Result<Duration, &'static str> {
    let time = Duration::try_from_secs_f64(*number).ok().filter(|time| !time.is_zero());
    // Timers overflow long before a `Duration` does.
    time.filter(|_| *number < 1e9).ok_or("expected a number of seconds above 0")
}
