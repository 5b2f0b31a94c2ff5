//! Answers from an upstream, recorded on the way.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body as _, Incoming};
use hyper::header::{ACCEPT_ENCODING, EXPECT, HOST, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Request, Response, StatusCode};
use tokio::time::Instant;
use wirefold_tape::{Ending, Recorder};

use super::coding::Gunzip;
use super::exchange::{Received, Refusal};
use super::feed::{self, Body, Feed};
use super::store::Slot;
use super::upstream::Upstream;
use super::{Server, bedrock, log};
use crate::terminal;

/// A response on its way from an upstream to the client and to a tape.
struct Relay {
    source: Incoming,
    gunzip: Option<Gunzip>,
    recorder: Recorder,
    sent: Instant,
}

/// Logs the request whose client leaves before there is a status to record.
struct Unanswered(Option<String>);

pub async fn forward(
    server: &Arc<Server>,
    upstream: &Upstream,
    Received { head, body, request }: Received,
) -> Result<Response<Body>, Refusal> {
    let asked = format!("{} {}", request.method(), request.path());
    let is_signed = bedrock::is_signed(&head.headers);
    let outgoing = address(upstream, head, body)?;
    let slot = server.store.reserve(&request);

    let sent = Instant::now();
    let mut unanswered = Unanswered(Some(asked.clone()));
    let response = upstream.client.send(outgoing).await;
    unanswered.0 = None;
    let response = response.map_err(|error| {
        let why = anyhow::Error::from(error);
        Refusal(StatusCode::BAD_GATEWAY, format!("no answer from {}: {why:#}", upstream.host))
    })?;

    let (mut head, source) = response.into_parts();
    if head.status.is_informational() {
        return Err(Refusal(StatusCode::BAD_GATEWAY, "the upstream switched protocols".into()));
    }
    if is_signed && matches!(head.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        terminal::warn(bedrock::ADVICE);
    }
    let gunzip = Gunzip::take_over(&mut head.headers);
    let recorder = Recorder::new(request, head.status, &head.headers, sent.elapsed())
        .with_upstream(upstream.name.as_deref(), &upstream.url)
        .with_rank(slot.rank);
    let (feed, response) = feed::open(head.status, head.headers);
    let relay = Relay { source, gunzip, recorder, sent };
    server.responses.spawn(relay.run(Arc::clone(server), feed, slot, asked));
    Ok(response)
}

fn address(upstream: &Upstream, head: Parts, body: Bytes) -> Result<Request<Full<Bytes>>, Refusal> {
    let target = upstream.target(&head.uri);
    let mut headers = head.headers;
    feed::remove_hop_by_hop(&mut headers);
    headers.remove(HOST);
    headers.remove(EXPECT);
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    let mut request = Request::new(Full::new(body));
    *request.uri_mut() = target.map_err(|why| Refusal(StatusCode::BAD_REQUEST, why.to_string()))?;
    (*request.method_mut(), *request.headers_mut()) = (head.method, headers);
    Ok(request)
}

impl Relay {
    async fn run(mut self, server: Arc<Server>, feed: Feed, slot: Slot, asked: String) {
        let (ending, last_chunk) = tokio::select! {
            biased;
            ended = self.pass_on(&feed) => ended,
            () = feed.client_left() => (Ending::Left, Bytes::new()),
            () = server.stopping.cancelled() => (Ending::Left, Bytes::new()),
        };
        let ended_at = self.sent.elapsed();
        // This ends the upstream's request, if it has not ended by itself.
        drop(self.source);

        let expected = match &server.player {
            Some(player) => Some(player.expect_tape().await),
            None => None,
        };
        let saver = Arc::clone(&server);
        let saved = tokio::task::spawn_blocking(move || {
            let tape = self.recorder.finish(ending, ended_at);
            let outcome = tape.map_err(Into::into).and_then(|tape| save(&saver, slot, tape));
            drop(expected);
            outcome
        });
        let finish_body = server.stopping.run_until_cancelled(async {
            feed.send(last_chunk).await;
            if ending == Ending::Normal { feed.end().await } else { feed.cut().await }
        });
        let report = async {
            if let Err(error) = saved.await.unwrap_or_else(|panic| Err(panic.into())) {
                server.lost_a_tape.store(true, Ordering::Relaxed);
                terminal::warn(format_args!("cannot save the tape of {asked}: {error:#}"));
            }
        };
        tokio::join!(finish_body, report);
    }

    /// Passes chunks on until the upstream's body ends. If a chunk is known to be the last, it is
    /// returned unsent, because the client may ask again the moment it has it.
    async fn pass_on(&mut self, feed: &Feed) -> (Ending, Bytes) {
        while !self.source.is_end_stream() {
            let chunk = match self.source.frame().await {
                Some(Ok(frame)) => frame.into_data().unwrap_or_default(),
                Some(Err(_)) => return (Ending::Cut, Bytes::new()),
                None => break,
            };
            let at = self.sent.elapsed();
            let Some(gunzip) = &mut self.gunzip else {
                self.recorder.push(&chunk, at);
                if self.source.is_end_stream() {
                    return (Ending::Normal, chunk);
                }
                feed.send(chunk).await;
                continue;
            };
            for step in chunk.chunks(Gunzip::STEP) {
                let Ok(plain) = gunzip.push(step) else { return (Ending::Cut, Bytes::new()) };
                self.recorder.push(&plain, at);
                feed.send(plain).await;
            }
        }
        let is_whole = self.gunzip.as_mut().is_none_or(Gunzip::is_whole);
        (if is_whole { Ending::Normal } else { Ending::Cut }, Bytes::new())
    }
}

fn save(server: &Server, slot: Slot, tape: wirefold_tape::Tape) -> anyhow::Result<()> {
    let saved = server.store.save(slot, &tape).map(|path| path.display().to_string());
    log::exchange(&tape, saved.as_deref().unwrap_or("not saved"));
    let name = saved?;
    if let Some(player) = &server.player {
        player.learn(name, tape);
    }
    Ok(())
}

impl Drop for Unanswered {
    fn drop(&mut self) {
        if let Some(asked) = &self.0 {
            terminal::warn(format_args!("{asked}: left before any answer came, so not recorded"));
        }
    }
}
