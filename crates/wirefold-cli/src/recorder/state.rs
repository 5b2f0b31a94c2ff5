//! What all exchanges share.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::keys;
use super::new_tapes::NewTapes;
use super::options::{Mode, Options, Replay};
use super::player::Player;
use super::routes::Routes;
use super::saving::Saving;
use super::scopes::{Scopes, Visit};
use crate::server::client::Client;
use crate::server::proxy::Proxy;
use crate::server::roots;
use crate::server::upstream::Upstreams;
use crate::tapes::store::Store;
use crate::tapes::{self, Matching};
use crate::terminal;

/// How many threads may look for the tape nearest to a miss, so that hits always find one free.
const EXPLAINING_THREADS: usize = 2;

pub struct Server {
    pub matching: Matching,
    pub replay: Replay,
    pub is_quiet: bool,
    pub scopes: Scopes,
    pub routes: Routes,
    pub client: Client,
    /// Only with a command.
    pub proxy: Option<Proxy>,
    pub store: Store,
    /// None when only recording.
    pub player: Option<Player>,
    pub new_tapes: NewTapes,
    pub saving: Saving,
    pub explaining: Arc<Semaphore>,
    pub stopping: CancellationToken,
    /// The responses under way, each of which has yet to be logged or saved.
    pub responses: TaskTracker,
    pub has_been_asked: AtomicBool,
    pub has_missed: AtomicBool,
}

impl Server {
    pub fn new(mode: Mode, dir: &Path, urls: &[String], options: &Options) -> anyhow::Result<Self> {
        let (matching, has_command) = (options.matching.clone(), !options.command.is_empty());
        let is_recording = matches!(mode, Mode::Record);
        let mut routes = Routes::new(Upstreams::parse(urls)?, &options.allow, is_recording);
        if has_command {
            routes.add_command();
        }
        keys::in_environment().for_each(|key| matching.known.add(&key));
        routes.upstreams.iter().for_each(|upstream| matching.known.add_from_url(&upstream.url));
        let (store, player, replay) = match mode {
            Mode::Record => (Store::replacing(dir, &matching), None, Replay::default()),
            Mode::Replay(replay) => {
                let is_first_run = !urls.is_empty() && !dir.exists();
                let files = if is_first_run { Vec::new() } else { tapes::list(dir)? };
                let player = Player::load(files, &matching, |tape| routes.add_tape(tape))?;
                if player.is_empty() {
                    terminal::warn(format_args!("there are no tapes in {}", dir.display()));
                }
                (Store::adding(dir, &matching), Some(player), replay)
            }
        };
        let roots = if has_command || !urls.is_empty() { roots::load() } else { Vec::new() };
        Ok(Self {
            matching,
            replay,
            is_quiet: options.quiet,
            scopes: Scopes::default(),
            routes,
            client: Client::new(&roots)?,
            proxy: has_command.then(|| Proxy::new(&roots)).transpose()?,
            store,
            player,
            new_tapes: NewTapes::default(),
            saving: Saving::default(),
            explaining: Arc::new(Semaphore::new(EXPLAINING_THREADS)),
            stopping: CancellationToken::new(),
            responses: TaskTracker::new(),
            has_been_asked: AtomicBool::new(false),
            has_missed: AtomicBool::new(false),
        })
    }

    /// The options that hold in `visit`.
    pub fn matching_in<'a>(&'a self, visit: &'a Visit) -> &'a Matching {
        visit.settings.matching.as_ref().unwrap_or(&self.matching)
    }

    /// Fails the run and the test, and gives the miss's number in its visit.
    pub fn note_miss(&self, visit: &Visit, message: String) -> usize {
        self.has_missed.store(true, Ordering::Relaxed);
        visit.add_miss(message)
    }
}
