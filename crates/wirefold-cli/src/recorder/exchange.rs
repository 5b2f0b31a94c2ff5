//! One request: read it, and decide what answers it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::CONTENT_ENCODING;
use hyper::http::request::Parts;
use hyper::{Method, Response, StatusCode};
use tokio::time::Instant;
use wirefold_tape::{Request, Tape};

use super::journal::Entry;
use super::model_request::ModelRequest;
use super::playback::{self, Playback};
use super::recording::Recording;
use super::routes::{Address, Route};
use super::scopes::{self, Visit};
use super::state::Server;
use super::written::{Fault, Written};
use super::{control, log, relay, written_tape};
use crate::lock::lock;
use crate::server::coding;
use crate::server::feed::Body;
use crate::server::refusal::Refusal;
use crate::server::request_body::{MAX_BODY, read, too_large};
use crate::tapes;

/// Taking a larger body apart would hold up the other streams on its thread.
const QUICK_BODY: usize = 32 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Direct,
    /// The request's target is its whole URL.
    Proxied,
}

struct Plan {
    source: Source,
    fault: Option<Fault>,
    entry: Arc<Entry>,
    /// What messages call the request.
    asked: String,
}

/// What is to answer a request.
enum Source {
    Written(Box<Tape>),
    Tape(String, Arc<Tape>),
    Upstream(Box<Recording>),
    /// With its number among its visit's misses.
    Miss(Box<Request>, usize),
}

pub async fn answer(
    server: &Arc<Server>,
    request: hyper::Request<Incoming>,
    way: Way,
) -> Response<Body> {
    let (mut head, body) = request.into_parts();
    let mut asked = None;
    try_answer(server, &mut head, body, way, &mut asked).await.unwrap_or_else(|refusal| {
        let from_head = || log::asked(&server.matching.request(&head, b"").masked());
        refusal.logged(&asked.unwrap_or_else(from_head))
    })
}

async fn try_answer(
    server: &Arc<Server>,
    head: &mut Parts,
    body: Incoming,
    way: Way,
    asked: &mut Option<String>,
) -> Result<Response<Body>, Refusal> {
    if head.method == Method::CONNECT || !head.uri.path().starts_with('/') {
        let message =
            "this is a proxy only for the command after --: use its address as a base URL";
        return Err(Refusal(StatusCode::BAD_REQUEST, message.into()));
    }
    let named = head.headers.remove(scopes::HEADER);
    let named = named.map(|name| control::parse_name(name.as_bytes())).transpose()?;
    let visit = server.scopes.visit(named);
    let body = read(body).await?;
    let route = match way {
        Way::Proxied => server.routes.proxied(&head.uri),
        Way::Direct if head.uri.path().starts_with(control::PREFIX) => {
            return control::answer(server, visit, head, &body).await;
        }
        Way::Direct => {
            // First, so that these credentials are looked for in the exchange too.
            let upstream = server.routes.upstream_for(head.uri.path());
            upstream.inspect(|upstream| upstream.authorize(&mut head.headers));
            let route = server.routes.direct(&head.uri);
            route.map_err(|why| Refusal(StatusCode::BAD_REQUEST, why.to_string()))?
        }
    };
    server.has_been_asked.store(true, Ordering::Relaxed);
    let arrived = Instant::now();

    let is_quick = body.len() <= QUICK_BODY && !head.headers.contains_key(CONTENT_ENCODING);
    let inputs = (Arc::clone(server), Arc::clone(&visit), head.clone(), body.clone());
    let work = move || plan(&inputs.0, inputs.1, route, inputs.2, inputs.3);
    let plan = if is_quick { work() } else { in_background(work).await? }?;
    *asked = Some(plan.asked);

    let mut speed = visit.settings.speed.unwrap_or(server.replay.speed);
    let (name, tape) = match plan.source {
        Source::Written(tape) => ("a written answer".into(), tape.into()),
        Source::Tape(name, tape) => {
            drop(body);
            (name, tape)
        }
        Source::Miss(request, number) => {
            drop(body);
            return Err(Refusal(
                StatusCode::NOT_FOUND,
                explain(server, visit, *request, number).await?,
            ));
        }
        Source::Upstream(recording) => match new_tape(server, &recording).await? {
            Some((name, tape)) => {
                plan.entry.answered_by(&name);
                (name, tape)
            }
            None => {
                let (mut response, tape) =
                    relay::forward(server, head.clone(), body, *recording).await?;
                if plan.fault.is_none() {
                    return Ok(response);
                }
                // The whole answer is recorded, so that the fault can happen to it on replay too.
                while let Some(Ok(_)) = response.body_mut().frame().await {}
                speed = 0.0;
                let tape = tape.await.ok().flatten();
                ("with a fault".into(), tape.ok_or_else(|| Refusal::internal("it has no tape"))?)
            }
        },
    };
    Ok(playback::play(server, Playback { name, tape, speed, fault: plan.fault }, arrived).await)
}

/// All the work that grows with the body, so that it can be done off the streams' threads.
fn plan(
    server: &Arc<Server>,
    visit: Arc<Visit>,
    route: Route,
    mut head: Parts,
    body: Bytes,
) -> Result<Plan, Refusal> {
    let matching = server.matching_in(&visit);
    let body = coding::decode(&mut head.headers, body, MAX_BODY).map_err(|_| too_large())?;
    let whole = matching.request(&head, &body);
    drop(body);
    let at = |Address { host, path }: &Address| whole.clone().with_address(host.as_deref(), path);
    let mut forms: Vec<_> = route.addresses.iter().map(at).collect();
    drop(whole);
    let request = matching.shortened(&forms[0]);
    let asked = log::asked(&request);

    let (model_request, written) = take_written(&visit, &request).unzip();
    let Written { answer, error_after, fault } = written.unwrap_or_default();
    let entry = visit.journal.add(&request, answer.is_some());
    let source = if let Some((answer, form)) = answer.zip(model_request) {
        // It needs none of the request's credentials masked, as it is never saved.
        let (bare, ()) =
            hyper::Request::post("/").body(()).map_err(Refusal::internal)?.into_parts();
        let bare = Request::new(&bare, b"", &[]).with_address(request.host(), request.path());
        let tape = written_tape::make(answer, error_after, &form, bare);
        Source::Written(tape.map_err(Refusal::internal)?.into())
    } else if let Some((name, tape)) =
        server.player.as_ref().and_then(|it| it.find(&visit, &forms, matching))
    {
        entry.answered_by(&name);
        Source::Tape(name, tape)
    } else if let Some(live) = route.live {
        drop(forms);
        let key = matching.key(&request);
        Source::Upstream(
            Recording::new(server, visit, (request, key), live, Arc::clone(&entry)).into(),
        )
    } else {
        let message = format!("no tape matches {asked}");
        let number =
            server.player.as_ref().map_or(usize::MAX, |_| server.note_miss(&visit, message));
        Source::Miss(forms.swap_remove(0).into(), number)
    };
    Ok(Plan { source, fault, entry, asked })
}

/// The next written answer, if there is one and the request is to a model.
fn take_written(visit: &Visit, request: &Request) -> Option<(ModelRequest, Written)> {
    lock(&visit.written).front()?;
    Some((ModelRequest::of(request)?, lock(&visit.written).pop_front()?))
}

/// The tape that an equal request has made in this run, if the server replays.
async fn new_tape(
    server: &Server,
    recording: &Recording,
) -> Result<Option<(String, Arc<Tape>)>, Refusal> {
    if server.player.is_none() {
        return Ok(None);
    }
    let (scope, slot) = (recording.visit.scope(), recording.slot);
    server.saving.wait(scope, Some(slot.key)).await;
    let Some(path) = server.new_tapes.find(scope, slot) else { return Ok(None) };
    // A tape that has been deleted since is simply made again.
    in_background(move || Some((path.display().to_string(), tapes::read(&path).ok()?.into()))).await
}

async fn explain(
    server: &Arc<Server>,
    visit: Arc<Visit>,
    request: Request,
    number: usize,
) -> Result<String, Refusal> {
    let turn = Arc::clone(&server.explaining).acquire_owned().await;
    let server = Arc::clone(server);
    in_background(move || {
        let _turn = turn;
        let Some(player) = &server.player else {
            let paths = server.routes.names.iter().map(|name| format!("/{name}/"));
            let ways: Vec<_> =
                paths.chain(server.proxy.iter().map(|_| "the proxy".into())).collect();
            return format!("no upstream serves this path; use {}", ways.join(" or "));
        };
        let message = player.explain(&visit, &request);
        lock(&visit.misses).get_mut(number).into_iter().for_each(|miss| miss.clone_from(&message));
        message
    })
    .await
}

async fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work).await.map_err(Refusal::internal)
}
