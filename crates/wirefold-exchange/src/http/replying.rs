//! The body of the client's response, which reads the server's as it is polled.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;
use std::{fmt, mem};

use bytes::{Buf, Bytes};
use http::Response;
use http_body::{Body, Frame};
use memchr::memmem;
use wirefold::{BodyEnd, Dialect, ErrorClass, ProviderError};

use super::clock::{Clock, TimeLimits};
use crate::exchange::Exchange;
use crate::head::{Head, Refusal, own_error};
use crate::passage;
use crate::reply::{Replied, Reply};

/// The server's body on its way through a [`Reply`]. It never fails: if the server's does, the client gets
/// an error in its own dialect.
#[must_use]
pub struct Replying<B> {
    stage: Stage<B>,
    head: Option<Head>,
    error: Option<Box<ProviderError>>,
    secrets: Arc<[String]>,
    writes: VecDeque<Bytes>,
    ticker: Option<Ticker>,
    has_sent_since_tick: bool,
    clock: Option<Clock>,
    on_end: Option<Box<dyn FnOnce(Replied) + Send>>,
}

enum Stage<B> {
    /// The server has not sent its head.
    Asking(Sending<B>, Box<Exchange>),
    Reading(Pin<Box<B>>, Box<Reply>),
    Over,
}

type Sending<B> = Pin<Box<dyn Future<Output = Result<Response<B>, String>> + Send>>;
type Ticker = Box<dyn FnMut(&mut Context<'_>) -> Poll<()> + Send>;
/// How the server's body ended, and the error to give if the reason is ours to tell.
type Ending = (BodyEnd, Option<ProviderError>);

impl Exchange {
    /// Starts on the server's response. [`Replying::respond`] then gives the client's.
    pub fn response<B: Body>(self, upstream: Response<B>) -> Replying<B> {
        let (head, body) = upstream.into_parts();
        let reply = self.reply(head.status.as_u16(), &head.headers);
        Replying::new(Stage::Reading(Box::pin(body), Box::new(reply)))
    }

    /// The same for a response that is still to come. Keep-alives and time limits then also cover a server
    /// that holds its head back until the first token. If `sending` fails, the client is shown its error.
    pub fn response_from<B: Body, E: fmt::Display>(
        self,
        sending: impl Future<Output = Result<Response<B>, E>> + Send + 'static,
    ) -> Replying<B> {
        let sending = async { sending.await.map_err(|error| format!("{error:#}")) };
        Replying::new(Stage::Asking(Box::pin(sending), Box::new(self)))
    }
}

impl<B> Replying<B> {
    /// Writes a keep-alive at each tick of a timer after the first, unless there was output since the last.
    ///
    /// With tokio, `poll_tick` is `move |cx| interval.poll_tick(cx).map(drop)`.
    pub fn with_keep_alive(
        mut self,
        poll_tick: impl FnMut(&mut Context<'_>) -> Poll<()> + Send + 'static,
    ) -> Self {
        self.ticker = Some(Box::new(poll_tick));
        self
    }

    /// Gives up on a server that passes a limit, counted from now, with an error of class `timeout`.
    ///
    /// `poll_until` is ready once the given time has come. With tokio, it resets a `Sleep` and polls it.
    pub fn with_time_limits(
        mut self,
        limits: TimeLimits,
        poll_until: impl FnMut(Instant, &mut Context<'_>) -> Poll<()> + Send + 'static,
    ) -> Self {
        self.clock = Some(Clock::start(limits, Box::new(poll_until)));
        self
    }

    /// Writes asterisks over these wherever an error has them, since servers quote the keys that they refuse.
    pub fn with_secrets(mut self, secrets: Arc<[String]>) -> Self {
        self.secrets = secrets;
        self
    }

    /// Calls back exactly once: when the server's body ends or fails, or this one is dropped.
    pub fn on_end(mut self, on_end: impl FnOnce(Replied) + Send + 'static) -> Self {
        self.on_end = Some(Box::new(on_end));
        self
    }

    /// The error that the client gets, once the server's body is over. Under a status of 400 or above it
    /// is all of the response, so another route can be tried in its place.
    pub fn error(&self) -> Option<&ProviderError> {
        self.error.as_deref()
    }

    fn new(stage: Stage<B>) -> Self {
        Self {
            stage,
            head: None,
            error: None,
            secrets: Arc::default(),
            writes: VecDeque::new(),
            ticker: None,
            has_sent_since_tick: true,
            clock: None,
            on_end: None,
        }
    }

    /// A keep-alive may have settled the client's head before the server sent its own.
    fn joined(&self, mut reply: Reply) -> Box<Reply> {
        if self.head.is_some() {
            reply.start_stream(&mut Vec::new());
        }
        Box::new(reply)
    }

    fn keep_alive(&mut self, out: &mut Vec<u8>) {
        match &mut self.stage {
            Stage::Asking(_, exchange) if exchange.asked().stream => {
                self.head.get_or_insert_with(Head::of_stream);
                out.extend_from_slice(passage::keep_alive(exchange.client));
            }
            Stage::Reading(_, reply) => reply.keep_alive(out),
            _ => {}
        }
    }

    /// Drops the server's side, and returns the part of the output that needs a write of its own.
    fn finish(&mut self, (end, cause): Ending, out: &mut Vec<u8>) -> Vec<u8> {
        let reply = match mem::replace(&mut self.stage, Stage::Over) {
            // The error is put in the server's mouth, and so takes the way that its own would.
            Stage::Asking(_, exchange) => {
                let error = cause.clone().unwrap_or_default();
                let server = exchange.target.dialect().parse().unwrap_or(Dialect::OpenAiChat);
                let Refusal { head, body, .. } = Refusal::of(server, None, error);
                let mut reply = self.joined(exchange.reply(head.status, head.headers));
                reply.push(&body, out);
                reply
            }
            Stage::Reading(_, reply) => reply,
            Stage::Over => return Vec::new(),
        };
        let mut done = reply.finish_for(end, cause, out);
        done.first_token_at = self.clock.as_ref().and_then(|clock| clock.first_token_at);
        (self.head, self.error) = (Some(done.head.clone()), done.error.clone().map(Box::new));
        let last_write = out.split_off(out.len() - done.last_write);
        if let Some(on_end) = self.on_end.take() {
            on_end(done);
        }
        last_write
    }
}

impl<B: Body> Replying<B> {
    /// Waits until the head of the client's response is certain.
    pub async fn respond(mut self) -> Response<Self> {
        loop {
            let head = match &self.stage {
                Stage::Reading(_, reply) => reply.head(),
                _ => self.head.as_ref(),
            };
            if let Some(head) = head.cloned() {
                return head.with_body(self);
            }
            poll_fn(|cx| self.step(cx)).await;
        }
    }

    /// Takes one frame of the server's, or else looks at the time.
    fn step(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let mut out = Vec::new();
        let mut progress = self.poll_server(cx, &mut out);
        self.has_sent_since_tick |= !out.is_empty();
        // A server may send only comments or what has to wait, so time counts even then.
        if out.is_empty() && !matches!(progress, Poll::Ready(Some(_))) {
            if let Some(Poll::Ready(error)) = self.clock.as_mut().map(|it| it.poll_expired(cx)) {
                progress = Poll::Ready(Some((BodyEnd::Failed, Some(error))));
            } else if self.ticker.as_mut().is_some_and(|tick| tick(cx).is_ready()) {
                progress = Poll::Ready(None);
                if !mem::take(&mut self.has_sent_since_tick) {
                    self.keep_alive(&mut out);
                }
            }
        }
        let last_write = ready!(progress).map(|it| self.finish(it, &mut out)).unwrap_or_default();
        let has_failed = self.error.is_some()
            || matches!(&self.stage, Stage::Reading(_, reply) if reply.has_passed_an_error());
        for mut write in [out, last_write].into_iter().filter(|it| !it.is_empty()) {
            if has_failed {
                self.secrets.iter().for_each(|secret| mask(&mut write, secret));
            }
            self.writes.push_back(write.into());
        }
        Poll::Ready(())
    }

    fn poll_server(&mut self, cx: &mut Context<'_>, out: &mut Vec<u8>) -> Poll<Option<Ending>> {
        let (body, reply) = match &mut self.stage {
            Stage::Reading(body, reply) => (body, reply),
            Stage::Asking(sending, _) => {
                return sending.as_mut().poll(cx).map(|sent| self.take_head(sent));
            }
            Stage::Over => return Poll::Ready(None),
        };
        let end = match ready!(body.as_mut().poll_frame(cx)).map(|it| it.map(Frame::into_data)) {
            Some(Ok(Ok(mut data))) => {
                out.reserve(data.remaining() + 256);
                while data.has_remaining() {
                    reply.push(data.chunk(), out);
                    data.advance(data.chunk().len());
                }
                if let Some(clock) = &mut self.clock {
                    clock.hear(reply.has_answered());
                }
                (reply.has_stopped() || body.is_end_stream()).then_some(BodyEnd::Ended)
            }
            Some(Err(_)) => Some(BodyEnd::Failed),
            _ => Some(BodyEnd::Ended),
        };
        Poll::Ready(end.map(|end| (end, None)))
    }

    fn take_head(&mut self, sent: Result<Response<B>, String>) -> Option<Ending> {
        let (head, body) = match sent {
            Ok(response) => response.into_parts(),
            Err(why) => return Some((BodyEnd::Failed, Some(own_error(ErrorClass::Server, why)))),
        };
        if let Stage::Asking(_, exchange) = mem::replace(&mut self.stage, Stage::Over) {
            let reply = self.joined(exchange.reply(head.status.as_u16(), &head.headers));
            self.stage = Stage::Reading(Box::pin(body), reply);
        }
        None
    }
}

fn mask(bytes: &mut [u8], secret: &str) {
    for at in memmem::find_iter(bytes, secret).collect::<Vec<_>>() {
        bytes[at..][..secret.len()].fill(b'*');
    }
}

impl<B: Body> Body for Replying<B> {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        while self.writes.is_empty() && !matches!(self.stage, Stage::Over) {
            ready!(self.step(cx));
        }
        Poll::Ready(self.writes.pop_front().map(Frame::data).map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        matches!(self.stage, Stage::Over) && self.writes.is_empty()
    }
}

impl<B> Drop for Replying<B> {
    fn drop(&mut self) {
        if self.on_end.is_some() {
            self.finish((BodyEnd::Dropped, None), &mut Vec::new());
        }
    }
}

impl<B> fmt::Debug for Replying<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replying").finish_non_exhaustive()
    }
}
