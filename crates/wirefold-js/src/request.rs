//! Checks, repairs, translations and exchanges.

use wasm_bindgen::prelude::*;
use wirefold_bind::{Rewriter, Rules};

use crate::filter::{self, Filter};
use crate::rewrite::Rewrite;
use crate::{head, json};

/// Does one of the jobs of [`Rules::run`], and gives its two strings.
#[wasm_bindgen(js_name = runOnRequest)]
pub fn run_on_request(job: &str, settings: &str, request: &[u8]) -> Result<Vec<String>, JsError> {
    let (body, notes) = Rules::new(settings).map_err(json::wrong)?.run(job, request);
    Ok(vec![body, notes])
}

/// A gateway's own refusal, as JSON.
#[wasm_bindgen]
pub fn refusal(client: &str, class: &str, message: &str) -> Result<String, JsError> {
    wirefold_bind::own_refusal(client, class, message).map_err(json::wrong)
}

/// A [`wirefold_exchange::Exchange`], or the refusal that came in its place.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Pending {
    exchange: Option<wirefold_exchange::Exchange>,
    described: String,
}

#[wasm_bindgen]
impl Pending {
    /// Takes the route's settings as JSON each time, so that a route outlives a restart of the module.
    #[wasm_bindgen(constructor)]
    pub fn new(
        settings: &str,
        reading: String,
        client: Option<String>,
        path: &str,
        body: &[u8],
    ) -> Result<Self, JsError> {
        let route =
            Rules::new(settings).map_err(json::wrong)?.route(&json::for_rewriting(reading)?);
        let client = client.map(|name| name.parse()).transpose()?;
        Ok(match wirefold_bind::exchange(&route, client, path, body) {
            Ok((exchange, client)) => {
                let described = wirefold_bind::describe(&exchange, client);
                Self { exchange: Some(exchange), described }
            }
            Err(described) => Self { exchange: None, described },
        })
    }

    /// The request without its body, or the refusal, as JSON.
    pub fn describe(&mut self) -> String {
        std::mem::take(&mut self.described)
    }

    /// Takes the request's body out, unless it was refused.
    #[wasm_bindgen(js_name = takeBody)]
    pub fn take_body(&mut self) -> Option<String> {
        self.exchange.as_mut().map(|exchange| exchange.take_body())
    }

    /// Starts on the server's response, and frees the rest.
    pub fn reply(self, status: u16, headers: &str, filter: Option<Filter>) -> Option<Rewrite> {
        let (mut exchange, has_filter) = (self.exchange?, filter.is_some());
        if let Some(filter) = filter {
            exchange = exchange.with_filter(filter::for_library(filter));
        }
        let reply = exchange.reply(status, head::headers(headers));
        Some(Rewrite::of(Rewriter::Exchange(Box::new(reply)), has_filter))
    }
}
