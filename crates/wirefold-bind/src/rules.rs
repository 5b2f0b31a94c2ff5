//! Checks, repairs and translates requests.

use std::fmt::Display;
use std::str::FromStr;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use wirefold_exchange::Route;
use wirefold_request::{Client, Error, Limits, Options, Target};

use crate::json::from_json;
use crate::options::given;

/// How requests are treated.
#[derive(Debug)]
pub struct Rules {
    limits: Limits,
    options: Options,
    client: Client,
    target: Target,
    stream: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Settings {
    provider: Option<String>,
    client: Option<String>,
    target: Option<String>,
    model: Option<String>,
    stream: bool,
    repair: bool,
    omit: bool,
    max_images: Option<usize>,
    max_image_bytes: Option<usize>,
    max_tokens: Option<u64>,
    patch: Option<Box<RawValue>>,
}

impl Rules {
    /// Takes the settings as JSON, or says which is wrong.
    pub fn new(settings: &str) -> Result<Self, String> {
        let it: Settings = from_json(settings)?;
        let client: Client = named(it.client)?.unwrap_or_default();
        let target: Target = named(it.target)?.unwrap_or_default();
        if client == Client::Gemini && it.model.is_none() {
            return Err("a Gemini request names no model, so give one".into());
        } else if client != Client::Gemini && it.stream {
            return Err("stream is for a Gemini request: any other says so itself".into());
        }
        let limits = Limits::new(named(it.provider)?.unwrap_or(target.provider()));
        let limits = given(limits, it.max_images, Limits::with_max_images);
        let limits = given(limits, it.max_image_bytes, Limits::with_max_image_bytes);
        let options = Options::new(limits.clone()).with_target(target);
        let options = options.with_repair(it.repair).with_omit(it.omit);
        let options = given(options, it.model, Options::with_model);
        let mut options = given(options, it.max_tokens, Options::with_max_tokens);
        if let Some(patch) = it.patch {
            options = options.with_patch(patch.get()).map_err(|error| error.to_string())?;
        }
        Ok(Self { limits, options, client, target, stream: it.stream })
    }

    /// Does one of the jobs `check`, `repair` and `translate`. Gives the new request, and a JSON object
    /// with all else, or with an `error`. They are apart so that a large request is not escaped again.
    pub fn run(&self, job: &str, request: &[u8]) -> (String, String) {
        let done = match job {
            "check" => self.check(request),
            "repair" => self.repair(request),
            _ => self.translate(request),
        };
        let (body, notes) = done.unwrap_or_else(|error| {
            let message = match error.likely_client() {
                Some(client) => format!("{error}; try the client {client}"),
                None => error.to_string(),
            };
            (String::new(), json!({ "error": message, "findings": error.findings() }))
        });
        (body, notes.to_string())
    }

    /// A route that treats requests in this way, and reads responses as `reading` says.
    pub fn route(&self, reading: &crate::Options) -> Route {
        (Route::new(self.target).with_options(|_| self.options.clone()))
            .with_builder(reading.builder())
            .with_markup(reading.markup)
            .with_open_reasoning(reading.open_reasoning)
    }

    fn check(&self, request: &[u8]) -> Result<(String, Value), Error> {
        let found = wirefold_request::check(request, &self.limits)?;
        Ok((String::new(), json!({ "findings": found })))
    }

    fn repair(&self, request: &[u8]) -> Result<(String, Value), Error> {
        let done = wirefold_request::repair_with(request, &self.options)?;
        let notes = json!({
            "fixed": done.fixed,
            "findings": done.findings,
            "reports": done.reports,
        });
        Ok((done.request.into_owned(), notes))
    }

    fn translate(&self, request: &[u8]) -> Result<(String, Value), Error> {
        let path = if self.stream { "/models/-:streamGenerateContent" } else { "" };
        let done = wirefold_request::translate_from(self.client, path, request, &self.options)?;
        let notes = json!({
            "path": done.path,
            "advice": done.advice,
            "reports": done.reports,
        });
        Ok((done.request, notes))
    }
}

fn named<T: FromStr<Err: Display>>(name: Option<String>) -> Result<Option<T>, String> {
    name.map(|name| name.parse().map_err(|error: T::Err| error.to_string())).transpose()
}
