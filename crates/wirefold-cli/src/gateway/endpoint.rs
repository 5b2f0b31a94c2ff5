//! What answers at each path.

use std::sync::Arc;

use http_body_util::Either;
use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderValue, UPGRADE};
use hyper::http::request::Parts;
use hyper::{Method, Request, Response, StatusCode};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::{Value, json};
use wirefold::ErrorClass::{Auth, InvalidRequest, NotFound, TooLarge};
use wirefold_exchange::{Dialect, Refusal, client_of};

use super::counting;
use super::door::Door;
use super::log::{Entry, Log};
use super::relay::{Body, Call, relay};
use super::routes::Routes;
use crate::server::client::Client;
use crate::server::listen::Handler;
use crate::server::{coding, request_body};

/// What all threads share. None of it changes.
pub struct Gateway {
    pub door: Door,
    pub routes: Routes,
    pub log: Arc<Log>,
}

#[derive(Clone)]
pub struct Endpoint {
    pub gateway: Arc<Gateway>,
    pub http: Arc<Client>,
}

impl Handler for Endpoint {
    type Body = Body;
    const COPIES_CHUNKS: bool = true;

    async fn answer(self, request: Request<Incoming>) -> Response<Body> {
        let (head, body) = request.into_parts();
        let path = head.uri.path();
        let speaker = client_of(path).or_else(|| counting::client_of(path));
        let client = speaker.unwrap_or(Dialect::OpenAiChat);
        let entry = || Entry::new(&self.gateway.log, client);
        let refusal = |class, status, why: &str| {
            let mut refusal = Refusal::new(client, class, why);
            refusal.head.status = status;
            refuse(refusal, &entry())
        };
        if let Err(why) = self.gateway.door.check_source(&head) {
            return refusal(Auth, 403, why);
        }
        match (&head.method, path) {
            (&Method::GET | &Method::HEAD, "/health") => json_response(&json!({"status": "ok"})),
            _ if !self.gateway.door.has_key(&head) => {
                refusal(Auth, 401, "wirefold needs its client key")
            }
            (&Method::GET, "/v1/models" | "/models") => {
                json_response(&models(&self.gateway.routes))
            }
            (&Method::POST, _) if speaker.is_some() => {
                let entry = entry();
                // Boxed, since the connection would keep its room for as long as it lives.
                let answer = Box::pin(self.post(client, head, body, &entry)).await;
                answer.unwrap_or_else(|refusal| refuse(refusal, &entry))
            }
            // Any other status has Codex try its WebSocket several times.
            _ if head.headers.contains_key(UPGRADE) => {
                refusal(InvalidRequest, 426, "wirefold has no WebSocket: use POST")
            }
            _ => refusal(NotFound, 404, &format!("wirefold does not serve {} {path}", head.method)),
        }
    }
}

impl Endpoint {
    async fn post(
        &self,
        client: Dialect,
        mut head: Parts,
        body: Incoming,
        entry: &Entry,
    ) -> Result<Response<Body>, Refusal> {
        let body = request_body::read(body).await.and_then(|body| {
            let plain = coding::decode(&mut head.headers, body, request_body::MAX_BODY);
            plain.map_err(|_| request_body::too_large())
        });
        let body = body.map_err(|unread| {
            let is_large = unread.0 == StatusCode::PAYLOAD_TOO_LARGE;
            Refusal::new(client, if is_large { TooLarge } else { InvalidRequest }, unread.1)
        })?;
        let model = model_of(client, head.uri.path(), &body);
        model.iter().for_each(|model| entry.asks_for(model));
        let Some(choices) = self.gateway.routes.find(model.as_deref().unwrap_or_default()) else {
            return Err(match model {
                Some(model) => Refusal::new(
                    client,
                    NotFound,
                    format!("wirefold has no route for the model {model}"),
                ),
                None => Refusal::new(client, InvalidRequest, "expected JSON that names a model"),
            });
        };
        let call = Call { client, head: &head, body, http: &self.http, entry };
        if let (Some(_), [first, ..]) = (counting::client_of(head.uri.path()), choices) {
            let count = counting::count(&call, first).await?;
            entry.counted();
            return Ok(json_response(&count));
        }
        relay(&call, choices).await
    }
}

fn model_of(client: Dialect, path: &str, body: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Named {
        model: String,
    }
    if client != Dialect::Gemini {
        return serde_json::from_slice(body).ok().map(|named: Named| named.model);
    }
    let (model, _) = path.split_once("models/")?.1.rsplit_once(':')?;
    Some(percent_decode_str(model).decode_utf8_lossy().into())
}

/// With the members that OpenAI's SDK reads, and those that Anthropic's does.
fn models(routes: &Routes) -> Value {
    let names = routes.models();
    let describe = |id| {
        json!({
            "id": id, "object": "model", "created": 0, "owned_by": "wirefold",
            "type": "model", "display_name": id, "created_at": "1970-01-01T00:00:00Z",
        })
    };
    let data: Vec<_> = names.iter().map(describe).collect();
    json!({
        "object": "list", "data": data,
        "has_more": false, "first_id": names.first(), "last_id": names.last(),
    })
}

fn refuse(refusal: Refusal, entry: &Entry) -> Response<Body> {
    entry.refused(refusal.head.status, refusal.error.class);
    refusal.into_response().map(Either::Left)
}

fn json_response(json: &Value) -> Response<Body> {
    let mut response = Response::new(Either::Left(json.to_string().into()));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
