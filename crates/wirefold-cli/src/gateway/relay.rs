//! Tries a route's upstreams in order, until one has given the client its head.

use std::sync::Arc;
use std::task::ready;
use std::time::Duration;

use anyhow::Context;
use bytes::Bytes;
use http_body_util::{Either, Full};
use hyper::Response;
use hyper::body::Incoming;
use hyper::http::request::Parts;
use tokio::time::{MissedTickBehavior, interval, sleep};
use wirefold::ErrorClass;
use wirefold_exchange::{Dialect, Exchange, Refusal, Replying};

use super::log::Entry;
use super::routes::Choice;
use super::upstream::Upstream;
use crate::server::client::Client;

/// A keep-alive follows one or two of these in silence. Proxies cut a stream after 30 to 60 seconds.
const TICK: Duration = Duration::from_secs(10);

pub type Body = Either<Full<Bytes>, Replying<Incoming>>;

/// A client's request, read whole.
pub struct Call<'a> {
    pub client: Dialect,
    pub head: &'a Parts,
    pub body: Bytes,
    pub http: &'a Arc<Client>,
    pub entry: &'a Entry,
}

pub async fn relay(call: &Call<'_>, choices: &[Choice]) -> Result<Response<Body>, Refusal> {
    let mut failure = None;
    for (index, Choice { upstream, route, .. }) in choices.iter().enumerate() {
        let exchange = match route.exchange(call.client, call.head.uri.path(), &call.body) {
            Ok(exchange) => exchange,
            Err(refusal) if failure.is_none() => return Err(refusal),
            // The earlier error is one that the client can wait out.
            Err(_) => continue,
        };
        let replying = ask(call, upstream, exchange);
        // A keep-alive settles the head, so none is sent while another upstream could take over.
        let response = if index + 1 == choices.len() {
            kept_alive(replying).respond().await
        } else {
            replying.respond().await.map(kept_alive)
        };
        call.entry.responded(response.status().as_u16());
        let error = response.body().error().filter(|_| !response.status().is_success());
        let Some(error) = error else { return Ok(response.map(Either::Right)) };
        let is_final = !error.is_retryable() && error.class != Some(ErrorClass::Quota);
        failure = Some(response.map(Either::Right));
        if is_final {
            break;
        }
    }
    failure.ok_or_else(|| Refusal::new(call.client, ErrorClass::NotFound, "the route is empty"))
}

fn ask(call: &Call<'_>, upstream: &Arc<Upstream>, mut exchange: Exchange) -> Replying<Incoming> {
    let translated = exchange.request();
    call.entry.tries(&upstream.name, translated.model.as_deref(), &translated.reports);
    let request = exchange.http_request("").map_err(Into::into);
    let request = request.and_then(|it| upstream.address(it, call.client, &call.head.headers));
    let (http, name, entry) = (Arc::clone(call.http), upstream.name.clone(), call.entry.clone());
    let sending = async move {
        http.send(request?).await.with_context(|| format!("cannot reach the upstream {name}"))
    };
    let mut alarm = Box::pin(sleep(upstream.limits.first_token));
    let replying = exchange.response_from(sending).on_end(move |done| entry.ended(&done));
    let replying = replying.with_secrets(Arc::clone(&upstream.secrets));
    replying.with_time_limits(upstream.limits, move |deadline, context| {
        // Each event puts the deadline off, so the alarm follows only when it has rung too early.
        let deadline = deadline.into();
        if deadline > alarm.deadline() {
            ready!(alarm.as_mut().poll(context));
        }
        alarm.as_mut().reset(deadline);
        alarm.as_mut().poll(context)
    })
}

fn kept_alive(replying: Replying<Incoming>) -> Replying<Incoming> {
    let mut ticks = interval(TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    replying.with_keep_alive(move |context| ticks.poll_tick(context).map(drop))
}
