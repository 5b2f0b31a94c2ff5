//! A server's life: it listens until its command ends, or until a signal if it has none.

use std::io::{self, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::Context;
use tokio::net::TcpStream;
use tokio::process::Command;

use super::allocator;
use super::child::{self, Exit};
use super::listen;
use super::signals::Signals;
use crate::terminal;

/// Enough to overlap the waits for the disk, and too few to crowd out the streams.
const BLOCKING_THREADS: usize = 8;

/// Sets the process up as a server, and runs `work`. Call it before any other thread starts.
pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    allocator::return_large_blocks();
    terminal::queue::start();
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(BLOCKING_THREADS)
        .enable_all()
        .build()?;
    let result = runtime.block_on(work);
    // A stuck name lookup must not hold up the exit.
    runtime.shutdown_background();
    result
}

/// `take` gets each connection, and `prepare` tells the command where the server is.
pub async fn serve(
    address: Option<&str>,
    prints_address: bool,
    take: impl FnMut(TcpStream) + Send + 'static,
    mut command: Option<Command>,
    prepare: impl FnOnce(&mut Command, SocketAddr),
) -> anyhow::Result<Exit> {
    let default = if command.is_none() { "127.0.0.1:7878" } else { "127.0.0.1:0" };
    let address = address.unwrap_or(default);
    let listener = listen::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    let address = listener.local_addr()?;
    // Whoever reads the first line may send a signal at once.
    let mut signals = Signals::new()?;
    if prints_address {
        writeln!(io::stdout(), "listening on http://{address}")?;
    }

    if let Some(command) = &mut command {
        prepare(command, reachable(address));
    }
    let child = command.map(child::spawn).transpose()?;
    listen::allow_many_connections();
    let accepting = tokio::spawn(listen::accept(listener, take));
    let exit = match child {
        Some(child) => child::wait(child, &mut signals).await,
        None => {
            signals.next().await;
            Ok(Exit { code: 0, was_stopped: true })
        }
    };
    accepting.abort();
    Ok(exit?)
}

fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address {
        _ if !address.ip().is_unspecified() => {}
        SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
    }
    address
}
