//! Answers from tapes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hyper::header::CONTENT_LENGTH;
use hyper::{Method, Response};
use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tokio::time::{Instant, sleep};
use wirefold_tape::{Ending, Library, Miss, Pointer, Request, Tape};

use super::feed::{self, Body, Feed};
use super::{Server, log, tapes};
use crate::terminal;

pub struct Player {
    library: Mutex<Library>,
    names: BTreeSet<String>,
    speed: f64,
    /// Shared by the responses that have ended and whose tapes are not in the library yet.
    arriving: Arc<RwLock<()>>,
}

/// When the recorded times fall in this run.
#[derive(Clone, Copy)]
pub struct Pace {
    start: Instant,
    speed: f64,
}

impl Player {
    pub fn load(files: &[PathBuf], ignore: &[Pointer], speed: f64) -> anyhow::Result<Self> {
        let (mut library, mut names) = (Library::new(ignore), BTreeSet::new());
        for file in files {
            let tape = tapes::read(file)?;
            names.extend(tape.upstream_name().map(str::to_owned));
            library.insert(file.display().to_string(), tape);
        }
        Ok(Self { library: Mutex::new(library), names, speed, arriving: Arc::default() })
    }

    /// The names of the tapes' upstreams.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn pace(&self, start: Instant) -> Pace {
        Pace { start, speed: self.speed }
    }

    pub async fn find(&self, request: &Request) -> Result<(String, Arc<Tape>), Miss> {
        if self.arriving.try_write().is_err() {
            drop(self.arriving.write().await);
        }
        self.library().play(request)
    }

    /// Makes requests wait until the guard is dropped, since a tape for them may be on its way.
    pub async fn expect_tape(&self) -> OwnedRwLockReadGuard<()> {
        Arc::clone(&self.arriving).read_owned().await
    }

    /// Lets a tape made in this run answer the next equal request, unless it is a failure, which
    /// the client's retry has to get past.
    pub fn learn(&self, name: String, tape: Tape) {
        let failed = tape.status().is_client_error() || tape.status().is_server_error();
        if !failed && tape.ending() == Ending::Normal {
            self.library().insert_played(name, tape);
        }
    }

    pub fn report_unplayed(&self) {
        for name in self.library().unplayed() {
            terminal::warn(format_args!("never used: {name}"));
        }
    }

    fn library(&self) -> MutexGuard<'_, Library> {
        self.library.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub async fn play(server: &Server, name: String, tape: Arc<Tape>, pace: Pace) -> Response<Body> {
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
        let _ = tokio::task::spawn_blocking(move || log::exchange(&tape, &name)).await;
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
