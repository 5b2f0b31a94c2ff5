//! One request: read it, and decide what answers it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body as _, Incoming};
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Request, Response, StatusCode};
use tokio::time::Instant;

use super::feed::Body;
use super::upstream::Upstream;
use super::{Server, coding, playback, relay};
use crate::terminal;

const MAX_BODY: usize = 512 << 20;

/// Taking a larger body apart would hold up the other streams on its thread.
const QUICK_BODY: usize = 32 << 10;

/// A request that has been read to its end.
pub struct Received {
    pub head: Parts,
    /// As it was sent.
    pub body: Bytes,
    /// As a tape holds it.
    pub request: wirefold_tape::Request,
}

/// An answer of our own, in place of an upstream's.
pub struct Refusal(pub StatusCode, pub String);

pub async fn answer(server: Arc<Server>, request: Request<Incoming>) -> Response<Body> {
    // Never the query, which may hold a key.
    let asked = format!("{} {}", request.method(), request.uri().path());
    try_answer(&server, request).await.unwrap_or_else(|Refusal(status, message)| {
        terminal::warn(format_args!("{} {asked}: {message}", status.as_u16()));
        // Between them, SDKs look for the message in both places.
        let error = serde_json::json!({"message": message, "type": "wirefold_error"});
        let json = serde_json::json!({"error": error, "message": message});
        let mut response = Response::new(Body::whole(format!("{json}\n")));
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        response
    })
}

async fn try_answer(
    server: &Arc<Server>,
    request: Request<Incoming>,
) -> Result<Response<Body>, Refusal> {
    let (mut head, body) = request.into_parts();
    if head.method == Method::CONNECT || !head.uri.path().starts_with('/') {
        let message = "this is not a proxy: use its address as the client's base URL";
        return Err(Refusal(StatusCode::BAD_REQUEST, message.into()));
    }
    let body = read(body).await?;
    let arrived = Instant::now();
    let upstream = route(server, head.uri.path());
    // First, so that these credentials are looked for in the response too.
    upstream.inspect(|upstream| upstream.authorize(&mut head.headers));
    let request = take_apart(server, &head, &body).await?;
    let received = Received { head, body, request };

    let Some(player) = &server.player else {
        let Some(upstream) = upstream else {
            let paths: Vec<_> = server.names().iter().map(|name| format!("/{name}/")).collect();
            let message = format!("no upstream serves this path; use {}", paths.join(" or "));
            return Err(Refusal(StatusCode::NOT_FOUND, message));
        };
        return relay::forward(server, upstream, received).await;
    };
    let answer = match (player.find(&received.request).await, upstream) {
        (Ok((name, tape)), _) => Ok(playback::play(server, name, tape, player.pace(arrived)).await),
        (Err(_), Some(upstream)) => relay::forward(server, upstream, received).await,
        (Err(miss), None) => Err(Refusal(StatusCode::NOT_FOUND, miss.to_string())),
    };
    answer.inspect_err(|_| server.missed_a_tape.store(true, Ordering::Relaxed))
}

/// A name known only from tapes has no upstream: its key must not go to the unnamed one.
fn route<'a>(server: &'a Server, path: &str) -> Option<&'a Upstream> {
    let first_segment = path.split('/').nth(1);
    server.upstreams.named(first_segment.filter(|name| server.names().contains(name)))
}

async fn read(body: Incoming) -> Result<Bytes, Refusal> {
    if body.size_hint().lower() > MAX_BODY as u64 {
        return Err(too_large());
    }
    match Limited::new(body, MAX_BODY).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
        Err(error) => Err(Refusal(StatusCode::BAD_REQUEST, error.to_string())),
    }
}

async fn take_apart(
    server: &Arc<Server>,
    head: &Parts,
    body: &Bytes,
) -> Result<wirefold_tape::Request, Refusal> {
    let is_quick = body.len() <= QUICK_BODY && !head.headers.contains_key(CONTENT_ENCODING);
    let (server, mut head, body) = (Arc::clone(server), head.clone(), body.clone());
    let work = move || {
        let body = coding::decode(&mut head.headers, body, MAX_BODY).map_err(|_| too_large())?;
        Ok(wirefold_tape::Request::new(&head, &body, &server.redact))
    };
    if is_quick {
        return work();
    }
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|error| Refusal(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?
}

fn too_large() -> Refusal {
    let message = format!("the request's body is over {} MiB", MAX_BODY >> 20);
    Refusal(StatusCode::PAYLOAD_TOO_LARGE, message)
}
