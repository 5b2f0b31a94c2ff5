//! Answers from tapes.

use std::sync::Arc;
use std::time::Duration;

use hyper::header::CONTENT_LENGTH;
use hyper::{Method, Response};
use tokio::time::{Instant, sleep};
use wirefold_tape::{Ending, Tape};

use super::log;
use super::state::Server;
use super::written::{Fault, Then};
use crate::server::feed::{self, Body, Feed};

/// When the recorded times fall in this run.
#[derive(Clone, Copy)]
struct Pace {
    start: Instant,
    speed: f64,
}

/// A tape to play, and how.
pub struct Playback {
    pub name: String,
    pub tape: Arc<Tape>,
    pub speed: f64,
    pub fault: Option<Fault>,
}

pub async fn play(server: &Server, playback: Playback, start: Instant) -> Response<Body> {
    let Playback { name, tape, speed, fault } = playback;
    let (pace, is_quiet) = (Pace { start, speed }, server.is_quiet);
    if tape.is_unanswered() {
        if !is_quiet {
            log::exchange(&tape, &name);
        }
        // The client's time-out ends this, as it ended the recording.
        return std::future::pending().await;
    }
    let fault = fault.or(match tape.ending() {
        Ending::Normal => None,
        Ending::Left => Some(Fault { after: usize::MAX, then: Then::Stall }),
        _ => Some(Fault { after: usize::MAX, then: Then::Cut }),
    });
    let mut headers = tape.headers().clone();
    // The length is counted again, since someone may have edited the frames.
    if tape.request().method() != Method::HEAD
        && headers.remove(CONTENT_LENGTH).is_some()
        && fault.is_none()
    {
        headers.insert(CONTENT_LENGTH, tape.body().len().into());
    }
    let (feed, response) = feed::open(tape.status(), headers);
    let (headers_at, stopping) = (tape.headers_at(), server.stopping.clone());
    server.responses.spawn(async move {
        stopping.run_until_cancelled(send_body(feed, &tape, pace, fault)).await;
        if !is_quiet {
            let _ = tokio::task::spawn_blocking(move || log::exchange(&tape, &name)).await;
        }
    });
    pace.reach(headers_at).await;
    response
}

async fn send_body(feed: Feed, tape: &Tape, pace: Pace, fault: Option<Fault>) {
    let count = fault.map_or(usize::MAX, |fault| fault.after);
    let send_frames = async {
        let mut frames = tape.each_frame();
        for frame in frames.by_ref().take(count) {
            pace.reach(frame.at).await;
            feed.send(frame.bytes).await;
        }
        if frames.next().is_none() {
            pace.reach(tape.ended_at()).await;
        }
    };
    tokio::select! {
        () = send_frames => {}
        () = feed.client_left() => return,
    }
    match fault.map(|fault| fault.then) {
        None => feed.end().await,
        Some(Then::Cut) => feed.cut().await,
        Some(Then::Stall) => feed.client_left().await,
    }
}

impl Pace {
    /// Every wait is measured from the start, so that delays do not add up.
    async fn reach(self, recorded: Duration) {
        if self.speed == 0.0 {
            return;
        }
        let due = Duration::try_from_secs_f64(recorded.as_secs_f64() / self.speed);
        let wait = due.unwrap_or(Duration::MAX).saturating_sub(self.start.elapsed());
        if !wait.is_zero() {
            sleep(wait).await;
        }
    }
}
