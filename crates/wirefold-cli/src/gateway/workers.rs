//! A thread for each core, with its own connections to clients and to upstreams.
//!
//! An event is then read, rewritten and sent on by one thread. Waking a second one, as a runtime that
//! shares its tasks would, costs more than all of that.

use std::num::NonZero;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use tokio::net::TcpStream;
use tokio::runtime::{Builder, Handle};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::endpoint::{Endpoint, Gateway};
use crate::server::client::Client;
use crate::server::{listen, roots};

/// Each has its own pool of connections, so more would seldom find one to use again.
const MAX_THREADS: usize = 16;

/// Dropping it cuts the streams that are still open, and waits until they are logged.
#[derive(Default)]
pub struct Workers {
    all: Vec<Worker>,
    threads: Vec<JoinHandle<()>>,
    connections: TaskTracker,
    closing: CancellationToken,
    halt: CancellationToken,
}

#[derive(Clone)]
struct Worker {
    runtime: Handle,
    endpoint: Endpoint,
}

impl Workers {
    pub fn start(gateway: &Arc<Gateway>) -> anyhow::Result<Self> {
        let (mut workers, roots) = (Self::default(), roots::load());
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS) {
            let http = Arc::new(Client::new(&roots)?);
            let endpoint = Endpoint { gateway: Arc::clone(gateway), http };
            let runtime = Builder::new_current_thread().enable_all().build()?;
            workers.all.push(Worker { runtime: runtime.handle().clone(), endpoint });
            let halt = workers.halt.clone();
            workers.threads.push(thread::spawn(move || {
                runtime.block_on(halt.cancelled());
                // A stuck name lookup must not hold up the exit.
                runtime.shutdown_background();
            }));
        }
        Ok(workers)
    }

    /// Gives connections to each worker in turn.
    pub fn dispatcher(&self) -> impl FnMut(TcpStream) + Send + use<> {
        let (connections, closing) = (self.connections.clone(), self.closing.clone());
        let mut turns = self.all.clone().into_iter().cycle();
        move |stream| {
            let (Some(worker), Ok(stream)) = (turns.next(), stream.into_std()) else { return };
            // Each poll locks the token, so a shared one would have the threads wait for each other.
            let closing = closing.child_token().cancelled_owned();
            let conversation = async {
                if let Ok(stream) = TcpStream::from_std(stream) {
                    listen::converse_until(stream, worker.endpoint, closing).await;
                }
            };
            connections.spawn_on(conversation, &worker.runtime);
        }
    }

    /// Closes each connection once its response has been sent. The future waits for the last.
    pub fn close(&self) -> impl Future<Output = ()> {
        self.closing.cancel();
        self.connections.close();
        self.connections.wait()
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.halt.cancel();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
