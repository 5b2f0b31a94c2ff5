//! Connections from clients, in HTTP/1.1 or cleartext HTTP/2.

use std::convert::Infallible;
use std::error::Error;
use std::io;
use std::net::ToSocketAddrs;
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use hyper::body::{Body, Incoming};
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};

use crate::terminal;

/// How many clients may wait to be accepted, and how many streams one of them may have open.
const CROWD: u32 = 4096;

/// What answers requests.
pub trait Handler: Clone + Send + Sync + 'static {
    type Body: Body<Data = Bytes, Error: Into<Box<dyn Error + Send + Sync>>> + Send;

    /// Whether each chunk is copied between its framing, and sent in one piece. That is cheaper for
    /// small ones, but a [`Feed`](super::feed::Feed) would take the copy for the write, and cut early.
    const COPIES_CHUNKS: bool = false;

    fn answer(
        self,
        request: Request<Incoming>,
    ) -> impl Future<Output = Response<Self::Body>> + Send;
}

pub fn bind(address: &str) -> io::Result<TcpListener> {
    // Where `localhost` has both kinds, more clients try the IPv4 address.
    let address = address.to_socket_addrs()?.min_by_key(|address| address.is_ipv6());
    let address = address.ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let two servers share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(CROWD)
}

/// A recorded stream takes two descriptors, and the usual soft limit is 256 or 1,024.
pub fn allow_many_connections() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit, setrlimit};

        let mut limit = getrlimit(Resource::Nofile);
        // macOS refuses more than this, whatever its hard limit says.
        let wanted = limit.maximum.unwrap_or(10_240);
        limit.current = limit.current.map(|current| current.max(wanted));
        // If it is refused, `accept` will say so when it matters.
        let _ = setrlimit(Resource::Nofile, limit);
    }
}

pub async fn accept(listener: TcpListener, mut take: impl FnMut(TcpStream)) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                // Otherwise the kernel holds small chunks back, and the pace is lost.
                let _ = stream.set_nodelay(true);
                take(stream);
            }
            Err(error) => {
                terminal::warn(format_args!("cannot accept a connection: {error}"));
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
        }
    }
}

pub async fn converse(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    handler: impl Handler,
) {
    converse_until(stream, handler, std::future::pending()).await;
}

/// After `closing`, the connection takes no new request, and ends once its responses are sent.
pub async fn converse_until<H: Handler>(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    handler: H,
    closing: impl Future<Output = ()>,
) {
    let service = service_fn(move |request| {
        let response = handler.clone().answer(request);
        async { Ok::<_, Infallible>(response.await) }
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().writev(!H::COPIES_CHUNKS);
    builder.http2().max_concurrent_streams(CROWD);
    // A connection fails whenever the upstream or the client hangs up early, and its exchange logs
    // that.
    let mut connection =
        pin!(builder.serve_connection_with_upgrades(TokioIo::new(stream), service));
    tokio::select! {
        biased;
        _ = &mut connection => return,
        () = closing => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
