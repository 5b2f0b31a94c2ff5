//! Exchanges and refusals, in the form that both packages give them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};
use wirefold::{Dialect, ErrorClass};
use wirefold_exchange::{Exchange, Refusal, Route, client_of};

use crate::json::from_json;

/// The status and headers of a client's response.
#[derive(Clone, Debug, Serialize)]
pub struct Head {
    status: u16,
    headers: BTreeMap<&'static str, String>,
}

impl From<&wirefold_exchange::Head> for Head {
    fn from(head: &wirefold_exchange::Head) -> Self {
        Self { status: head.status, headers: head.headers.iter().cloned().collect() }
    }
}

/// Translates a request, and tells its client's dialect. The error is a refusal, as JSON.
pub fn exchange(
    route: &Route,
    client: Option<Dialect>,
    path: &str,
    body: &[u8],
) -> Result<(Exchange, Dialect), String> {
    let Some(client) = client.or_else(|| client_of(path)) else {
        let message = "no API is served at this path";
        return Err(refusal(&Refusal::new(Dialect::OpenAiChat, ErrorClass::NotFound, message)));
    };
    Ok((route.exchange(client, path, body).map_err(|it| refusal(&it))?, client))
}

/// All of an exchange's request but its body, as JSON.
pub fn describe(exchange: &Exchange, client: Dialect) -> String {
    let request = exchange.request();
    let described = json!({
        "client": client,
        "path": request.path,
        "headers": BTreeMap::from_iter(request.headers.iter().copied()),
        "reports": request.reports,
        "model": request.model,
        "stream": request.stream,
        "input_estimate": request.input_estimate,
    });
    described.to_string()
}

/// A gateway's own refusal as JSON, or which name is wrong.
pub fn own_refusal(client: &str, class: &str, message: &str) -> Result<String, String> {
    let client = client.parse::<Dialect>().map_err(|error| error.to_string())?;
    let class: ErrorClass = from_json(&Value::from(class).to_string())?;
    Ok(refusal(&Refusal::new(client, class, message)))
}

fn refusal(refusal: &Refusal) -> String {
    let Head { status, headers } = Head::from(&refusal.head);
    let (body, message) = (String::from_utf8_lossy(&refusal.body), &refusal.error.message);
    json!({ "status": status, "headers": headers, "body": body, "message": message }).to_string()
}
