//! Answers from an upstream, recorded on the way.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body as _, Incoming};
use hyper::header::{ACCEPT_ENCODING, EXPECT, HOST, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Request, Response, StatusCode};
use tokio::time::Instant;
use wirefold::internal::Decompressor;
use wirefold_tape::{Ending, Recorder, Tape};

use super::exchange::Refusal;
use super::feed::{self, Body, Feed};
use super::scope::{Entry, Visit};
use super::store::Slot;
use super::upstream::Upstream;
use super::{Server, bedrock, log};
use crate::terminal;

/// A request that is to be recorded, and where its tape belongs.
pub struct Recording {
    pub request: wirefold_tape::Request,
    pub visit: Arc<Visit>,
    pub slot: Slot,
    pub entry: Arc<Entry>,
}

/// A response on its way from an upstream to the client and to a tape.
struct Relay {
    source: Incoming,
    decoder: Option<Decompressor>,
    recorder: Recorder,
    sent: Instant,
}

/// Logs the request whose client leaves before there is a status to record.
struct Unanswered(Option<String>);

pub async fn forward(
    server: &Arc<Server>,
    upstream: &Upstream,
    head: Parts,
    body: Bytes,
    recording: Recording,
) -> Result<Response<Body>, Refusal> {
    let asked = recording.to_string();
    let is_signed = bedrock::is_signed(&head.headers);
    let outgoing = address(upstream, head, body)?;

    let sent = Instant::now();
    let mut unanswered = Unanswered(Some(asked));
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
    let decoder = Decompressor::take_over(&mut head.headers);
    let recorder =
        Recorder::new(recording.request.clone(), head.status, &head.headers, sent.elapsed())
            .with_upstream(upstream.name.as_deref(), &upstream.url)
            .with_rank(recording.slot.rank);
    let (feed, response) = feed::open(head.status, head.headers);
    let relay = Relay { source, decoder, recorder, sent };
    server.responses.spawn(relay.run(Arc::clone(server), feed, recording));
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
    async fn run(mut self, server: Arc<Server>, feed: Feed, recording: Recording) {
        let (ending, last_chunk) = tokio::select! {
            biased;
            ended = self.pass_on(&feed) => ended,
            () = feed.client_left() => (Ending::Left, Bytes::new()),
            () = server.stopping.cancelled() => (Ending::Left, Bytes::new()),
        };
        let ended_at = self.sent.elapsed();
        // This ends the upstream's request, if it has not ended by itself.
        drop(self.source);

        let ticket = server.saving.begin(recording.visit.scope(), recording.slot.key);
        let (saver, asked) = (Arc::clone(&server), recording.to_string());
        let saved = tokio::task::spawn_blocking(move || {
            let _ticket = ticket;
            save(&saver, &recording, &self.recorder.finish(ending, ended_at)?)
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
            let Some(decoder) = &mut self.decoder else {
                self.recorder.push(&chunk, at);
                if self.source.is_end_stream() {
                    return (Ending::Normal, chunk);
                }
                feed.send(chunk).await;
                continue;
            };
            decoder.push(chunk);
            while let Some(piece) = decoder.next_piece().transpose() {
                let Ok(plain) = piece else { return (Ending::Cut, Bytes::new()) };
                self.recorder.push(&plain, at);
                feed.send(plain).await;
            }
        }
        let is_complete = self.decoder.as_mut().is_none_or(Decompressor::is_complete);
        (if is_complete { Ending::Normal } else { Ending::Cut }, Bytes::new())
    }
}

fn save(server: &Server, recording: &Recording, tape: &Tape) -> anyhow::Result<()> {
    let Recording { visit, slot, entry, .. } = recording;
    let path = server.store.save(&visit.batch, *slot, tape);
    let name = path.as_ref().map_or("not saved".into(), |path| path.display().to_string());
    if !server.is_quiet {
        log::exchange(tape, &name);
    }
    let path = path?;
    entry.answered_by(&name);
    if server.player.is_some() {
        server.learned.add(visit.scope(), *slot, path, tape);
    }
    Ok(())
}

/// Never the query, which may hold a key.
impl fmt::Display for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.request.method(), self.request.path())
    }
}

impl Drop for Unanswered {
    fn drop(&mut self) {
        if let Some(asked) = &self.0 {
            terminal::warn(format_args!("{asked}: left before any answer came, so not recorded"));
        }
    }
}
