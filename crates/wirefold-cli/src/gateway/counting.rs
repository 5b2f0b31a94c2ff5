//! Counts of tokens: the upstream's own if it speaks the client's dialect, and otherwise an estimate.

use std::collections::BTreeMap;

use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use hyper::Request;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tokio::time::timeout;
use wirefold_exchange::{Dialect, Exchange, Refusal};

use super::relay::Call;
use super::routes::Choice;

const MAX_ANSWER: usize = 1 << 20;
/// Gemini takes a whole request under this name, or its contents alone.
const WRAPPER: &str = "generateContentRequest";

type Object<'a> = BTreeMap<String, &'a RawValue>;

/// The dialect of a client that asks for a count at this path.
pub fn client_of(path: &str) -> Option<Dialect> {
    let endings = [
        ("/messages/count_tokens", Dialect::Anthropic),
        ("/responses/input_tokens", Dialect::OpenAiResponses),
        (":countTokens", Dialect::Gemini),
    ];
    endings.into_iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, client)| client)
}

pub async fn count(call: &Call<'_>, choice: &Choice) -> Result<Value, Refusal> {
    let members: Object<'_> = serde_json::from_slice(&call.body).unwrap_or_default();
    let request = members.get(WRAPPER).map_or(&call.body[..], |inner| inner.get().as_bytes());
    let exchange = choice.route.exchange(call.client, call.head.uri.path(), request)?;
    // Many servers that imitate an API lack this part of it, and get the estimate too.
    if choice.upstream.speaks(call.client) {
        call.entry.tries(&choice.upstream.name, exchange.request().model.as_deref(), &[]);
        let asking = ask(call, choice, &exchange, request);
        if let Ok(Some(count)) = timeout(choice.upstream.limits.first_token, asking).await {
            return Ok(count);
        }
    }
    let tokens = exchange.request().input_estimate;
    Ok(match call.client {
        Dialect::Anthropic => json!({"input_tokens": tokens}),
        Dialect::Gemini => json!({"totalTokens": tokens}),
        _ => json!({"object": "response.input_tokens", "input_tokens": tokens}),
    })
}

/// Sends the client's own body, since a count refuses much that the route's patch may add.
async fn ask(call: &Call<'_>, choice: &Choice, exchange: &Exchange, body: &[u8]) -> Option<Value> {
    let translated = exchange.request();
    let (path, model) = (&translated.path, translated.model.as_deref()?);
    let (path, model) = match call.client {
        Dialect::Anthropic => (format!("{path}/count_tokens"), model.to_owned()),
        Dialect::Gemini => (
            format!("{}:countTokens", path.rsplit_once(':')?.0),
            format!("models/{}", model.trim_start_matches("models/")),
        ),
        _ => (format!("{path}/input_tokens"), model.to_owned()),
    };
    let model = to_raw_value(&model).ok()?;
    let mut members: Object<'_> = serde_json::from_slice(body).ok()?;
    members.insert("model".to_owned(), &model);
    let body = match call.client {
        Dialect::Gemini => serde_json::to_vec(&BTreeMap::from([(WRAPPER, members)])),
        _ => serde_json::to_vec(&members),
    };
    let post = translated.headers.iter().fold(Request::post(path), |it, (n, v)| it.header(*n, *v));
    let request = post.body(Bytes::from(body.ok()?)).ok()?;
    let request = choice.upstream.address(request, call.client, &call.head.headers).ok()?;
    let response = call.http.send(request).await.ok().filter(|it| it.status().is_success())?;
    let answer = Limited::new(response.into_body(), MAX_ANSWER).collect().await.ok()?;
    serde_json::from_slice(&answer.to_bytes()).ok()
}
