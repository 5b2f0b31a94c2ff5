//! Answers from tapes.

use std::sync::Arc;
use std::time::Duration;

use hyper::header::CONTENT_LENGTH;
use hyper::{Method, Response};
use tokio::time::{Instant, sleep};
use wirefold_tape::{Ending, Tape};

use super::feed::{self, Body, Feed};
use super::{Server, log};

/// When the recorded times fall in this run.
#[derive(Clone, Copy)]
struct Pace {
    start: Instant,
    speed: f64,
}

pub async fn play(
    server: &Server,
    name: String,
    tape: Arc<Tape>,
    start: Instant,
) -> Response<Body> {
    let (pace, is_quiet) = (Pace { start, speed: server.replay.speed }, server.is_quiet);
    let mut headers = tape.headers().clone();
    // The length is counted again, since someone may have edited the frames.
    if tape.request().method() != Method::HEAD
        && headers.remove(CONTENT_LENGTH).is_some()
        && tape.ending() == Ending::Normal
    {
        let length: usize = tape.frames().iter().map(|frame| frame.bytes.len()).sum();
        headers.insert(CONTENT_LENGTH, length.into());
    }
    let (feed, response) = feed::open(tape.status(), headers);
    let (headers_at, stopping) = (tape.headers_at(), server.stopping.clone());
    server.responses.spawn(async move {
        stopping.run_until_cancelled(send_body(feed, &tape, pace)).await;
        if !is_quiet {
            let _ = tokio::task::spawn_blocking(move || log::exchange(&tape, &name)).await;
        }
    });
    pace.reach(headers_at).await;
    response
}

async fn send_body(feed: Feed, tape: &Tape, pace: Pace) {
    let send_frames = async {
        for frame in tape.frames() {
            pace.reach(frame.at).await;
            feed.send(frame.bytes.clone()).await;
        }
        pace.reach(tape.ended_at()).await;
    };
    tokio::select! {
        () = send_frames => {}
        () = feed.client_left() => return,
    }
    if tape.ending() == Ending::Normal { feed.end().await } else { feed.cut().await }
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
