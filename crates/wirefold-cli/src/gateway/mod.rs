//! The server behind `serve`.
//!
//! One of the `workers` takes each connection. A request passes the `door`, and its `endpoint` looks up
//! the `routes` for its model. Then `relay` tries each `upstream` in turn, and the `log` gets a line.

mod agents;
pub mod config;
mod counting;
mod door;
mod endpoint;
mod log;
mod relay;
mod routes;
mod upstream;
mod workers;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use self::agents::Launch;
use self::door::Door;
use self::endpoint::Gateway;
use self::log::Log;
pub use self::routes::Routes;
pub use self::upstream::Settings;
use self::workers::Workers;
use crate::server::signals::Signals;
use crate::server::{child, run};
use crate::terminal;

/// How long open streams may go on after a signal. Kubernetes kills at 30 seconds.
const GRACE: Duration = Duration::from_secs(25);

pub struct Options {
    pub listen: Option<String>,
    pub log: Option<PathBuf>,
    pub client_key_env: Option<String>,
    pub command: Vec<OsString>,
}

pub fn run(routes: Routes, options: Options) -> anyhow::Result<ExitCode> {
    let (address, has_command) = (options.listen.as_deref(), !options.command.is_empty());
    let client_key = options.client_key_env.as_deref().map(upstream::key_in).transpose()?;
    let door = Door::new(address, client_key.as_deref())?;
    let log = Log::open(options.log.as_deref(), has_command)?;
    let launch = Launch::new(&options.command, client_key, routes.key_variables())?;
    let gateway = Arc::new(Gateway { door, routes, log: Arc::new(log) });

    run::block_on(async {
        let workers = Workers::start(&gateway)?;
        let prepare = |command: &mut _, address| launch.prepare(command, address);
        let command = child::command(&options.command);
        // A line of ours would spoil the output of `claude -p --output-format json`.
        let exit =
            run::serve(address, !has_command, workers.dispatcher(), command, prepare).await?;
        if !has_command {
            let mut signals = Signals::new()?;
            let closed = workers.close();
            terminal::warn(format_args!("stopping: open streams have {GRACE:?} to finish"));
            tokio::select! {
                _ = tokio::time::timeout(GRACE, closed) => {}
                _ = signals.next() => {}
            }
        }
        Ok(exit.code.into())
    })
}
