//! The server behind `record` and `replay`.
//!
//! `listen` accepts connections and `exchange` decides what answers a request in its `scope`:
//! `playback` of a tape that the `player` finds, or a `relay` from an upstream that ends in the
//! `store`.

mod allocator;
mod bedrock;
mod child;
mod client;
pub mod coding;
mod exchange;
mod feed;
mod learned;
mod listen;
pub mod log;
mod matching;
mod playback;
mod player;
pub mod providers;
mod relay;
mod saving;
pub mod scope;
mod signals;
pub mod store;
pub mod tapes;
mod upstream;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Context;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::child::Exit;
use self::learned::Learned;
pub use self::matching::Matching;
use self::player::Player;
use self::providers::PROVIDERS;
use self::saving::Saving;
use self::scope::Scopes;
use self::signals::Signals;
use self::store::Store;
use self::upstream::Upstreams;
use crate::terminal;

/// Enough to overlap the waits for the disk, and too few to crowd out the streams.
const BLOCKING_THREADS: usize = 8;
/// How many of those may look for the tape nearest to a miss, so that hits always find one free.
const EXPLAINING_THREADS: usize = 2;

#[derive(clap::Args)]
pub struct Options {
    /// The address to listen on; port 0 picks a free one [default: 127.0.0.1:7878, or a free port
    /// with a command]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,

    /// Log only what goes wrong, not each request or the unused tapes
    #[arg(long, short)]
    quiet: bool,

    #[command(flatten)]
    matching: Matching,

    /// A command to run with its SDKs pointed at the server, which stops when the command ends
    #[arg(last = true)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy)]
pub enum Mode {
    Record,
    Replay(Replay),
}

#[derive(Clone, Copy, Default)]
pub struct Replay {
    pub speed: f64,
    pub is_offline: bool,
    pub prunes: bool,
}

/// What all exchanges share.
pub struct Server {
    matching: Matching,
    replay: Replay,
    is_quiet: bool,
    scopes: Scopes,
    upstreams: Upstreams,
    store: Store,
    /// None when only recording.
    player: Option<Player>,
    learned: Learned,
    saving: Saving,
    explaining: Arc<Semaphore>,
    stopping: CancellationToken,
    /// The responses under way, each of which has yet to be logged or saved.
    responses: TaskTracker,
    lost_a_tape: AtomicBool,
    missed_a_tape: AtomicBool,
}

pub fn run(mode: Mode, dir: &Path, urls: &[String], options: Options) -> anyhow::Result<ExitCode> {
    allocator::return_large_blocks();
    terminal::queue::start();
    let server = Arc::new(Server::new(mode, dir, urls, &options)?);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(BLOCKING_THREADS)
        .enable_all()
        .build()?;
    let exit = runtime.block_on(serve(&server, &options));
    // Every tape is saved by now, and a stuck name lookup must not hold up the exit.
    runtime.shutdown_background();
    let exit = exit?;

    server.player.iter().filter(|_| !options.quiet).for_each(Player::report_unused);
    let missed = !options.command.is_empty() && server.missed_a_tape.load(Ordering::Relaxed);
    let lost = server.lost_a_tape.load(Ordering::Relaxed);
    if missed {
        terminal::warn("a request found no tape");
    }
    if lost {
        terminal::warn("an exchange could not be saved");
    }
    let code = if missed || lost { crate::FLAWED } else { exit.code };
    match &server.player {
        Some(player) if server.replay.prunes && code == 0 && !exit.was_stopped => {
            player.prune(dir)?
        }
        _ if server.replay.prunes => terminal::warn("nothing was pruned, as no command succeeded"),
        _ => {}
    }
    Ok(code.into())
}

async fn serve(server: &Arc<Server>, options: &Options) -> anyhow::Result<Exit> {
    let default = if options.command.is_empty() { "127.0.0.1:7878" } else { "127.0.0.1:0" };
    let address = options.listen.as_deref().unwrap_or(default);
    let listener = listen::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    let address = listener.local_addr()?;
    // Whoever reads the first line may send a signal at once.
    let mut signals = Signals::new()?;
    writeln!(io::stdout(), "listening on http://{address}")?;

    let child = child::spawn(&options.command, address, server)?;
    listen::allow_many_connections();
    let accepting = tokio::spawn(listen::accept(listener, Arc::clone(server)));
    let exit = match child {
        Some(child) => child::wait(child, &mut signals).await,
        None => {
            signals.next().await;
            Ok(Exit { code: 0, was_stopped: true })
        }
    };

    accepting.abort();
    server.stopping.cancel();
    server.responses.close();
    server.responses.wait().await;
    Ok(exit?)
}

impl Server {
    fn new(mode: Mode, dir: &Path, urls: &[String], options: &Options) -> anyhow::Result<Self> {
        let upstreams = Upstreams::parse(urls)?;
        let matching = options.matching.clone();
        let (store, player, replay) = match mode {
            Mode::Record => (Store::replacing(dir, &matching), None, Replay::default()),
            Mode::Replay(replay) => {
                let is_first_run = !urls.is_empty() && !dir.exists();
                let files = if is_first_run { Vec::new() } else { tapes::list(dir)? };
                let player = Player::load(files, &matching)?;
                if player.is_empty() {
                    let is_open = !replay.is_offline && urls.is_empty();
                    let risk =
                        if is_open { "; without --offline, SDKs call their providers" } else { "" };
                    terminal::warn(format_args!("there are no tapes in {}{risk}", dir.display()));
                }
                (Store::adding(dir, &matching), Some(player), replay)
            }
        };
        Ok(Self {
            matching,
            replay,
            is_quiet: options.quiet,
            scopes: Scopes::default(),
            upstreams,
            store,
            player,
            learned: Learned::default(),
            saving: Saving::default(),
            explaining: Arc::new(Semaphore::new(EXPLAINING_THREADS)),
            stopping: CancellationToken::new(),
            responses: TaskTracker::new(),
            lost_a_tape: AtomicBool::new(false),
            missed_a_tape: AtomicBool::new(false),
        })
    }

    /// The upstream names that this server answers for, live or from tapes.
    fn names(&self) -> BTreeSet<&str> {
        let taped = self.player.iter().flat_map(Player::names);
        let known =
            PROVIDERS.iter().map(|provider| provider.name).filter(|_| self.replay.is_offline);
        self.upstreams.names().chain(taped).chain(known).collect()
    }

    fn note_miss(&self) {
        self.missed_a_tape.fetch_or(self.player.is_some(), Ordering::Relaxed);
    }
}

/// A panic in one exchange must not fail all the others.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The value of the first of these environment variables that has one.
fn first_set(variables: &[&str]) -> Option<String> {
    variables.iter().filter_map(|name| std::env::var(name).ok()).find(|value| !value.is_empty())
}
