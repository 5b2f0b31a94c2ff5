//! The routes by which a test talks to the server itself.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, bail};
use hyper::http::request::Parts;
use hyper::{Response, StatusCode};
use serde_json::json;

use super::options::parse_speed;
use super::scopes::{Settings, Visit};
use super::state::Server;
use super::written;
use crate::lock::lock;
use crate::server::feed::Body;
use crate::server::refusal::{Refusal, json_response};
use crate::tapes::ScopeName;

pub const PREFIX: &str = "/_wirefold/";
const ROUTES: &str = "PUT and DELETE scope, POST answers, and GET journal, misses and hosts";
/// Longer than any test's name.
const MAX_NAME: usize = 64 << 10;
/// More than a test queues, and a bound for one that loops.
const MAX_WRITTEN: usize = 10_000;
/// How long the end of a scope waits for a stream that its test has only just left.
const GRACE: (u32, Duration) = (100, Duration::from_millis(5));

pub async fn answer(
    server: &Arc<Server>,
    visit: Arc<Visit>,
    head: &Parts,
    body: &[u8],
) -> Result<Response<Body>, Refusal> {
    let (route, query) = (&head.uri.path()[PREFIX.len()..], head.uri.query().unwrap_or_default());
    let json = match (head.method.as_str(), route) {
        ("PUT", "scope") => return start(server, parse_name(body)?, query).await,
        ("DELETE", "scope") => {
            server.scopes.leave(visit.scope());
            let ended = end(server, visit, query != "failed").await;
            ended.map_err(|why| Refusal(StatusCode::CONFLICT, format!("{why:#}")))?;
            return Ok(done());
        }
        ("POST", "answers") => {
            let (answers, mut queue) = (written::parse(body).map_err(bad)?, lock(&visit.written));
            if queue.len() + answers.len() > MAX_WRITTEN {
                return Err(bad(anyhow!("a scope holds at most {MAX_WRITTEN} answers")));
            }
            queue.extend(answers);
            return Ok(done());
        }
        ("GET", "journal") => {
            server.saving.wait(visit.scope(), None).await;
            visit.journal.to_json().map_err(Refusal::internal)?
        }
        ("GET", "misses") => json!(*lock(&visit.misses)).to_string(),
        ("GET", "hosts") => {
            json!({"known": server.routes.hosts, "allowed": server.routes.allowed}).to_string()
        }
        _ => {
            let is_known = matches!(route, "scope" | "answers" | "journal" | "misses" | "hosts");
            let status =
                if is_known { StatusCode::METHOD_NOT_ALLOWED } else { StatusCode::NOT_FOUND };
            return Err(Refusal(status, format!("the routes under {PREFIX} are {ROUTES}")));
        }
    };
    Ok(json_response(StatusCode::OK, json))
}

pub fn parse_name(name: &[u8]) -> Result<ScopeName, Refusal> {
    if name.len() > MAX_NAME {
        return Err(bad(anyhow!("a scope's name has at most {MAX_NAME} bytes")));
    }
    ScopeName::new(name).map_err(bad)
}

/// What the query of `PUT scope` says.
#[derive(Default)]
struct Start {
    settings: Settings,
    /// The scope is for requests that name it, and does not become the current one.
    is_parallel: bool,
    /// On replay, nothing changes unless the scope has tapes.
    needs_tapes: bool,
}

async fn start(
    server: &Arc<Server>,
    name: ScopeName,
    query: &str,
) -> Result<Response<Body>, Refusal> {
    let Start { settings, is_parallel, needs_tapes } = parse_query(server, query).map_err(bad)?;
    let player = server.player.as_ref().filter(|_| needs_tapes);
    if player.is_some_and(|player| !player.has_tapes_for(&name, &settings.stand_ins)) {
        return Ok(json_response(StatusCode::OK, json!({"started": false}).to_string()));
    }
    server.saving.wait(&name, None).await;
    for visit in server.scopes.start(name, settings, !is_parallel) {
        // That is logged and fails the run, but is no fault of the test that starts now.
        let _ = end(server, visit, true).await;
    }
    Ok(done())
}

fn parse_query(server: &Server, query: &str) -> anyhow::Result<Start> {
    let (mut start, mut ignore, mut mask) = (Start::default(), Vec::new(), Vec::new());
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        match &*name {
            "ignore" => ignore.push(value.parse()?),
            "mask" => mask.push(value.parse()?),
            "speed" => {
                start.settings.speed = Some(parse_speed(&value).map_err(|why| anyhow!(why))?)
            }
            "or" => start.settings.stand_ins.push(ScopeName::new(value.as_bytes())?),
            "parallel" => start.is_parallel = true,
            "if-taped" => start.needs_tapes = true,
            _ => bail!("{name:?} is none of ignore, mask, speed, or, parallel and if-taped"),
        }
    }
    if !ignore.is_empty() || !mask.is_empty() {
        start.settings.matching = Some(server.matching.with(&ignore, &mask));
    }
    Ok(start)
}

async fn end(server: &Arc<Server>, visit: Arc<Visit>, has_passed: bool) -> anyhow::Result<()> {
    server.saving.wait(visit.scope(), None).await;
    // Requests outside any scope are one recording, which ends with the run.
    if visit.scope().is_none() || server.player.is_some() {
        return Ok(());
    }
    for _ in (0..GRACE.0).take_while(|_| visit.batch.has_open_slots()) {
        tokio::time::sleep(GRACE.1).await;
    }
    let owner = Arc::clone(server);
    server.responses.spawn_blocking(move || owner.store.end(&visit.batch, has_passed)).await?
}

fn done() -> Response<Body> {
    let mut response = Response::new(Body::whole(""));
    *response.status_mut() = StatusCode::NO_CONTENT;
    response
}

fn bad(why: anyhow::Error) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, format!("{why:#}"))
}
