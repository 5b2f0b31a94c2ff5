//! The server behind `record` and `replay`.
//!
//! `listen` accepts connections and `exchange` decides what answers a request: `playback` of a
//! tape, or a `relay` from an upstream that ends in the `store`.

mod bedrock;
mod child;
mod client;
mod coding;
mod exchange;
mod feed;
mod listen;
pub mod log;
mod playback;
mod relay;
mod signals;
mod store;
pub mod tapes;
mod upstream;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use wirefold_tape::Pointer;

use self::playback::Player;
use self::signals::Signals;
use self::store::Store;
use self::upstream::Upstreams;
use crate::terminal;

/// Enough to overlap the waits for the disk, and too few to crowd out the streams.
const BLOCKING_THREADS: usize = 8;

#[derive(clap::Args)]
pub struct Options {
    /// The address to listen on; port 0 picks a free one [default: 127.0.0.1:7878, or a free port
    /// with a command]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,

    /// A field that does not count when requests are compared, such as /metadata/run (repeatable)
    #[arg(long, value_name = "POINTER")]
    ignore: Vec<Pointer>,

    /// A field to keep out of tapes beside the usual credentials, such as '/messages/*/name'
    /// (repeatable)
    #[arg(long, value_name = "POINTER")]
    redact: Vec<Pointer>,

    /// A command to run with its SDKs pointed at the server, which stops when the command ends
    #[arg(last = true)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy)]
pub enum Mode {
    Record,
    Replay { speed: f64 },
}

/// What all exchanges share.
struct Server {
    redact: Vec<Pointer>,
    upstreams: Upstreams,
    store: Store,
    /// None when only recording.
    player: Option<Player>,
    stopping: CancellationToken,
    /// The responses under way, each of which has yet to be logged or saved.
    responses: TaskTracker,
    lost_a_tape: AtomicBool,
    missed_a_tape: AtomicBool,
}

pub fn run(mode: Mode, dir: &Path, urls: &[String], options: Options) -> anyhow::Result<ExitCode> {
    let server = Arc::new(Server::new(mode, dir, urls, &options)?);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(BLOCKING_THREADS)
        .enable_all()
        .build()?;
    let status = runtime.block_on(serve(&server, &options));
    // Every tape is saved by now, and a stuck name lookup must not hold up the exit.
    runtime.shutdown_background();
    let status = status?;

    server.player.iter().for_each(Player::report_unplayed);
    let missed = !options.command.is_empty() && server.missed_a_tape.load(Ordering::Relaxed);
    let lost = server.lost_a_tape.load(Ordering::Relaxed);
    if missed {
        terminal::warn("a request found no tape");
    }
    if lost {
        terminal::warn("an exchange could not be saved");
    }
    Ok(ExitCode::from(if missed || lost { crate::FLAWED } else { status }))
}

async fn serve(server: &Arc<Server>, options: &Options) -> anyhow::Result<u8> {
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
    let status = match child {
        Some(child) => child::wait(child, &mut signals).await,
        None => {
            signals.next().await;
            Ok(0)
        }
    };

    accepting.abort();
    server.stopping.cancel();
    server.responses.close();
    server.responses.wait().await;
    Ok(status?)
}

impl Server {
    fn new(mode: Mode, dir: &Path, urls: &[String], options: &Options) -> anyhow::Result<Self> {
        let upstreams = Upstreams::parse(urls)?;
        // A tape made before a field was redacted is still a tape of the same request.
        let ignore = [&options.ignore[..], &options.redact].concat();
        let (store, player) = match mode {
            Mode::Record => (Store::replacing(dir, &ignore), None),
            Mode::Replay { speed } => {
                let is_first_run = !urls.is_empty() && !dir.exists();
                let files = if is_first_run { Vec::new() } else { tapes::list(dir)? };
                (Store::adding(dir, &ignore), Some(Player::load(&files, &ignore, speed)?))
            }
        };
        Ok(Self {
            redact: options.redact.clone(),
            upstreams,
            store,
            player,
            stopping: CancellationToken::new(),
            responses: TaskTracker::new(),
            lost_a_tape: AtomicBool::new(false),
            missed_a_tape: AtomicBool::new(false),
        })
    }

    /// The upstream names that this server answers for, live or from tapes.
    fn names(&self) -> BTreeSet<&str> {
        self.upstreams.names().chain(self.player.iter().flat_map(Player::names)).collect()
    }
}

/// The value of the first of these environment variables that has one.
fn first_set(variables: &[&str]) -> Option<String> {
    variables.iter().filter_map(|name| std::env::var(name).ok()).find(|value| !value.is_empty())
}
