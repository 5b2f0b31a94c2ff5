//! One request: read it, and decide what answers it.

use std::fmt::Display;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Request, Response, StatusCode};
use tokio::time::Instant;
use wirefold_tape::Tape;

use super::feed::Body;
use super::relay::{self, Recording};
use super::scope::{self, Entry, Visit, control};
use super::upstream::Upstream;
use super::{Server, coding, playback, tapes};
use crate::terminal;

pub const MAX_BODY: usize = 512 << 20;

/// Taking a larger body apart would hold up the other streams on its thread.
const QUICK_BODY: usize = 32 << 10;

/// An answer of our own, in place of an upstream's.
pub struct Refusal(pub StatusCode, pub String);

/// What is to answer a request.
enum Plan {
    Play(String, Arc<Tape>),
    Record(Recording),
    Miss(wirefold_tape::Request),
}

pub async fn answer(server: Arc<Server>, request: Request<Incoming>) -> Response<Body> {
    // Never the query, which may hold a key.
    let asked = format!("{} {}", request.method(), request.uri().path());
    try_answer(&server, request).await.unwrap_or_else(|Refusal(status, message)| {
        terminal::warn(format_args!("{} {asked}: {message}", status.as_u16()));
        // Between them, SDKs look for the message in both places.
        let error = serde_json::json!({"message": message, "type": "wirefold_error"});
        json_response(status, serde_json::json!({"error": error, "message": message}).to_string())
    })
}

pub fn json_response(status: StatusCode, json: String) -> Response<Body> {
    let mut response = Response::new(Body::whole(json + "\n"));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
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
    let named = head.headers.remove(scope::HEADER);
    let named = named.map(|name| control::parse_name(name.as_bytes())).transpose()?;
    let visit = server.scopes.visit(named);
    let body = read(body).await?;
    if let Some(route) = head.uri.path().strip_prefix(control::PREFIX) {
        return control::answer(server, &visit, (&head.method, route), &body).await;
    }
    let arrived = Instant::now();
    let upstream = route(server, head.uri.path());
    // First, so that these credentials are looked for in the response too.
    upstream.inspect(|upstream| upstream.authorize(&mut head.headers));

    let is_quick = body.len() <= QUICK_BODY && !head.headers.contains_key(CONTENT_ENCODING);
    let inputs = (Arc::clone(server), Arc::clone(&visit), head.clone(), body.clone());
    let work = move || plan(&inputs.0, inputs.1, inputs.2, inputs.3);
    let (plan, entry) = if is_quick { work() } else { in_background(work).await? }?;

    let (name, tape) = match (plan, upstream) {
        (Plan::Play(name, tape), _) => (name, tape),
        (Plan::Record(recording), Some(upstream)) => match learned(server, &recording).await? {
            Some(found) => found,
            None => {
                let answer = relay::forward(server, upstream, head, body, recording).await;
                return answer.inspect_err(|_| server.note_miss());
            }
        },
        (Plan::Miss(request), _) | (Plan::Record(Recording { request, .. }), None) => {
            drop(body);
            return Err(Refusal(StatusCode::NOT_FOUND, explain(server, visit, request).await?));
        }
    };
    drop(body);
    entry.answered_by(&name);
    Ok(playback::play(server, name, tape, arrived).await)
}

/// All the work that grows with the body, so that it can be done off the streams' threads.
fn plan(
    server: &Server,
    visit: Arc<Visit>,
    mut head: Parts,
    body: Bytes,
) -> Result<(Plan, Arc<Entry>), Refusal> {
    let body = coding::decode(&mut head.headers, body, MAX_BODY).map_err(|_| too_large())?;
    let whole = server.matching.request(&head, &body);
    drop(body);
    let found = server.player.as_ref().and_then(|player| player.find(&visit, &whole));
    let request = server.matching.shortened(&whole);
    let entry = visit.journal.add(&request);
    let plan = match found {
        Some((name, tape)) => Plan::Play(name, tape),
        None if route(server, head.uri.path()).is_some() => {
            drop(whole);
            let slot = visit.batch.reserve(server.matching.key(&request));
            Plan::Record(Recording { request, visit, slot, entry: Arc::clone(&entry) })
        }
        None => {
            server.note_miss();
            Plan::Miss(whole)
        }
    };
    Ok((plan, entry))
}

/// A name known only from tapes has no upstream: its key must not go to the unnamed one.
fn route<'a>(server: &'a Server, path: &str) -> Option<&'a Upstream> {
    let first_segment = path.split('/').nth(1);
    server.upstreams.named(first_segment.filter(|name| server.names().contains(name)))
}

/// The tape that an equal request has made in this run, if the server replays.
async fn learned(
    server: &Server,
    Recording { visit, slot, .. }: &Recording,
) -> Result<Option<(String, Arc<Tape>)>, Refusal> {
    if server.player.is_none() {
        return Ok(None);
    }
    server.saving.wait(visit.scope(), Some(slot.key)).await;
    let Some(path) = server.learned.find(visit.scope(), *slot) else { return Ok(None) };
    // A tape that has been deleted since is simply made again.
    in_background(move || Some((path.display().to_string(), tapes::read(&path).ok()?.into()))).await
}

async fn explain(
    server: &Arc<Server>,
    visit: Arc<Visit>,
    request: wirefold_tape::Request,
) -> Result<String, Refusal> {
    let turn = Arc::clone(&server.explaining).acquire_owned().await;
    let server = Arc::clone(server);
    in_background(move || {
        let _turn = turn;
        let Some(player) = &server.player else {
            let paths: Vec<_> = server.names().iter().map(|name| format!("/{name}/")).collect();
            return format!("no upstream serves this path; use {}", paths.join(" or "));
        };
        player.explain(visit.scope(), &request)
    })
    .await
}

/// Into one buffer as it comes, since joining the chunks afterwards takes twice the memory.
async fn read(mut body: Incoming) -> Result<Bytes, Refusal> {
    if body.size_hint().lower() > MAX_BODY as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(body.size_hint().lower() as usize).map_err(Refusal::internal)?;
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| Refusal(StatusCode::BAD_REQUEST, error.to_string()))?;
        let chunk = frame.into_data().unwrap_or_default();
        if bytes.len() + chunk.len() > MAX_BODY {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes.into())
}

async fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work).await.map_err(Refusal::internal)
}

fn too_large() -> Refusal {
    let message = format!("the request's body is over {} MiB", MAX_BODY >> 20);
    Refusal(StatusCode::PAYLOAD_TOO_LARGE, message)
}

impl Refusal {
    pub fn internal(error: impl Display) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}
