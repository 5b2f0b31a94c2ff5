//! The server behind `record` and `replay`.
//!
//! A request comes in by an `entrance`, and `exchange` decides what answers it in one of the `scopes`:
//! `playback` of a `written` answer or of a tape that the `player` finds, or a `relay` from the
//! upstream that `routes` names, whose `recording` ends in a new tape.

mod control;
mod entrance;
mod environment;
mod exchange;
mod journal;
mod keys;
mod log;
mod model_request;
mod new_tapes;
mod options;
mod playback;
mod player;
mod recording;
mod relay;
mod routes;
mod saving;
mod scopes;
mod state;
mod written;
mod written_tape;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub use self::options::{Mode, Options, Replay, parse_speed};
use self::player::Player;
use self::state::Server;
use crate::server::proxy::Proxy;
use crate::server::{child, listen, run};
use crate::terminal;

pub fn run(mode: Mode, dir: &Path, urls: &[String], options: Options) -> anyhow::Result<ExitCode> {
    let (server, exit) = run::block_on(async {
        let server = Arc::new(Server::new(mode, dir, urls, &options)?);
        let (address, command) = (options.listen.as_deref(), child::command(&options.command));
        let prepare = |command: &mut _, address| environment::prepare(command, address, &server);
        let handler = Arc::clone(&server);
        let take = move |stream| drop(tokio::spawn(listen::converse(stream, Arc::clone(&handler))));
        let exit = run::serve(address, true, take, command, prepare).await;
        server.stopping.cancel();
        server.responses.close();
        server.responses.wait().await;
        Ok((server, exit))
    })?;

    server.proxy.iter().for_each(Proxy::close);
    let has_command = !options.command.is_empty();
    let has_passed = !has_command || exit.as_ref().is_ok_and(|it| it.code == 0 && !it.was_stopped);
    for visit in server.scopes.all() {
        // What goes wrong is logged, and closing the store tells of it.
        let _ = server.store.end(&visit.batch, has_passed);
    }
    let (is_saved, exit) = (server.store.close(), exit?);

    server.player.iter().filter(|_| !options.quiet).for_each(Player::report_unused);
    let has_missed = has_command && server.has_missed.load(Ordering::Relaxed);
    if has_missed {
        terminal::warn("a request found no tape");
    }
    if !is_saved {
        terminal::warn("not all that was recorded could be saved");
    }
    let is_unused = !server.has_been_asked.load(Ordering::Relaxed);
    if is_unused && has_command && server.player.is_none() && !options.quiet {
        terminal::warn("no request came: a client that ignores HTTPS_PROXY needs an --upstream");
    }
    let code = if has_missed || !is_saved { crate::FLAWED } else { exit.code };
    match &server.player {
        Some(player) if server.replay.prunes && code == 0 && !exit.was_stopped => {
            player.prune(dir)?
        }
        _ if server.replay.prunes => terminal::warn("nothing was pruned, as no command succeeded"),
        _ => {}
    }
    Ok(code.into())
}
