//! Answers from an upstream, recorded on the way.

use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body as _, Incoming};
use hyper::header::{ACCEPT_ENCODING, EXPECT, HOST, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Request, Response, StatusCode};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::Instant;
use wirefold::internal::Decompressor;
use wirefold_tape::{Ending, Recorder, Tape};

use super::recording::Recording;
use super::routes::Live;
use super::state::Server;
use crate::server::bedrock;
use crate::server::feed::{self, Body, Feed};
use crate::server::refusal::Refusal;
use crate::terminal;

/// The tape of a response up to this size is made before the client has all of it, so that a token
/// which it issues is known when the next request carries it.
const QUICK_BODY: usize = 32 << 10;

type Answer = Result<Response<Body>, Refusal>;
type Saved = Option<Arc<Tape>>;

/// A response on its way from an upstream to the client and to a tape.
struct Relay {
    source: Incoming,
    decoder: Option<Decompressor>,
    recorder: Recorder,
    received: usize,
    sent: Instant,
}

/// The exchange runs as a task of its own, so that a client's leaving is recorded too.
pub async fn forward(
    server: &Server,
    head: Parts,
    body: Bytes,
    recording: Recording,
) -> Result<(Response<Body>, JoinHandle<Saved>), Refusal> {
    let (answer, answered) = oneshot::channel();
    let request = address(&recording.live, head, body);
    let saved = server.responses.spawn(ask(request, recording, answer));
    Ok((answered.await.map_err(|_| Refusal::internal("the server is stopping"))??, saved))
}

fn address(live: &Live, head: Parts, body: Bytes) -> Request<Full<Bytes>> {
    let mut headers = head.headers;
    feed::remove_hop_by_hop(&mut headers);
    headers.remove(EXPECT);
    if !live.is_proxied {
        headers.remove(HOST);
    }
    // A signature may cover any header.
    if !(live.is_proxied && bedrock::is_signed(&headers)) {
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    }
    let mut request = Request::new(Full::new(body));
    (*request.method_mut(), *request.headers_mut()) = (head.method, headers);
    *request.uri_mut() = live.target.clone();
    request
}

async fn ask(
    request: Request<Full<Bytes>>,
    recording: Recording,
    mut answer: oneshot::Sender<Answer>,
) -> Saved {
    let (server, sent) = (Arc::clone(&recording.server), Instant::now());
    let loses_signature = bedrock::is_signed(request.headers()) && !recording.live.is_proxied;
    let response = tokio::select! {
        response = server.client.send(request) => Some(response),
        () = answer.closed() => None,
        () = server.stopping.cancelled() => None,
    };
    let why = match response {
        None => {
            let tape =
                recording.recorder(None, sent.elapsed()).finish(Ending::Left, sent.elapsed());
            return save(recording, || tape).await.ok()?;
        }
        Some(Err(why)) => format!("{why:#}"),
        Some(Ok(response)) if response.status().is_informational() => {
            "it switched protocols".into()
        }
        Some(Ok(response)) => {
            let (mut head, source) = response.into_parts();
            if loses_signature
                && matches!(head.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
            {
                terminal::warn(bedrock::ADVICE);
            }
            let decoder = Decompressor::take_over(&mut head.headers);
            let recorder = recording.recorder(Some((head.status, &head.headers)), sent.elapsed());
            let (feed, response) = feed::open(head.status, head.headers);
            // If the client has just left, the feed says so.
            drop(answer.send(Ok(response)));
            return Relay { source, decoder, recorder, received: 0, sent }
                .run(feed, recording)
                .await;
        }
    };
    let host = recording.live.target.authority().map_or("", |host| host.as_str());
    let message = format!("no answer from {host}: {why}");
    if server.player.is_some() {
        server.note_miss(&recording.visit, format!("{}: {message}", recording.asked));
    }
    drop(recording);
    drop(answer.send(Err(Refusal(StatusCode::BAD_GATEWAY, message))));
    None
}

fn save(
    recording: Recording,
    finish: impl FnOnce() -> Result<Tape, wirefold_tape::Error> + Send + 'static,
) -> JoinHandle<Saved> {
    let ticket = recording.server.saving.begin(recording.visit.scope(), recording.slot.key);
    tokio::task::spawn_blocking(move || {
        let _ticket = ticket;
        recording.save(finish())
    })
}

impl Relay {
    async fn run(mut self, feed: Feed, recording: Recording) -> Saved {
        let stopping = recording.server.stopping.clone();
        let (ending, last_chunk) = tokio::select! {
            biased;
            ended = self.pass_on(&feed) => ended,
            () = feed.client_left() => (Ending::Left, Bytes::new()),
            () = stopping.cancelled() => (Ending::Left, Bytes::new()),
        };
        let ended_at = self.sent.elapsed();
        // This ends the upstream's request, if it has not ended by itself.
        drop(self.source);

        let saved = if self.received <= QUICK_BODY {
            let tape = self.recorder.finish(ending, ended_at);
            save(recording, || tape)
        } else {
            save(recording, move || self.recorder.finish(ending, ended_at))
        };
        let finish_body = stopping.run_until_cancelled(async {
            feed.send(last_chunk).await;
            if ending == Ending::Normal { feed.end().await } else { feed.cut().await }
        });
        tokio::join!(finish_body, saved).1.ok()?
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
                self.received += chunk.len();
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
                self.received += plain.len();
                self.recorder.push(&plain, at);
                feed.send(plain).await;
            }
        }
        let is_complete = self.decoder.as_mut().is_none_or(Decompressor::is_complete);
        (if is_complete { Ending::Normal } else { Ending::Cut }, Bytes::new())
    }
}
