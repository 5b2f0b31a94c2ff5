//! A response body that is written while it is being sent, and can be cut without losing any of it.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use hyper::body::Frame;
use hyper::header::{CONNECTION, HeaderName};
use hyper::{HeaderMap, Response, StatusCode};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch};

/// How many chunks, and how many bytes, a client may fall behind before it holds up their source.
const BACKLOG: (usize, usize) = (256, 256 << 10);

/// The time before a cut in which a client can read what it has, since some then throw it away.
const LINGER: Duration = Duration::from_millis(10);

/// Headers about one connection, which mean nothing on the next.
const HOP_BY_HOP: &[&str] = &[
    "connection",
    "http2-settings",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// The writing end. Dropping it cuts the body.
pub struct Feed {
    pieces: mpsc::Sender<Piece>,
    /// Has a receiver for the head and for each chunk, until it is written to the connection.
    unwritten: watch::Sender<()>,
    room: Arc<Semaphore>,
}

/// The end that hyper reads.
pub struct Body(Source);

enum Source {
    Whole(Option<Bytes>),
    Fed { pieces: mpsc::Receiver<Piece>, unwritten_head: Option<watch::Receiver<()>> },
}

enum Piece {
    Data(Bytes),
    End,
}

/// Bytes that tell their feed when hyper has finished with them.
struct Tracked {
    bytes: Bytes,
    _unwritten: watch::Receiver<()>,
    _room: Option<OwnedSemaphorePermit>,
}

pub fn open(status: StatusCode, mut headers: HeaderMap) -> (Feed, Response<Body>) {
    remove_hop_by_hop(&mut headers);
    let (pieces, receiver) = mpsc::channel(BACKLOG.0);
    let (unwritten, head) = watch::channel(());
    let source = Source::Fed { pieces: receiver, unwritten_head: Some(head) };
    let mut response = Response::new(Body(source));
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    (Feed { pieces, unwritten, room: Semaphore::new(BACKLOG.1).into() }, response)
}

pub fn remove_hop_by_hop(headers: &mut HeaderMap) {
    let listed = headers.get_all(CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let names = listed.flat_map(|names| names.split(',')).chain(HOP_BY_HOP.iter().copied());
    let names: Vec<HeaderName> = names.filter_map(|name| name.trim().parse().ok()).collect();
    for name in names {
        headers.remove(name);
    }
}

impl Feed {
    /// Does nothing once the client has left.
    pub async fn send(&self, bytes: Bytes) {
        if !bytes.is_empty() {
            // Two chunks of any size fit, so that one can be read while the other is written.
            let size = bytes.len().min(BACKLOG.1 / 2) as u32;
            let _room = Arc::clone(&self.room).acquire_many_owned(size).await.ok();
            let tracked = Tracked { bytes, _unwritten: self.unwritten.subscribe(), _room };
            let _ = self.pieces.send(Piece::Data(Bytes::from_owner(tracked))).await;
        }
    }

    pub async fn client_left(&self) {
        self.pieces.closed().await;
    }

    pub async fn end(self) {
        let _ = self.pieces.send(Piece::End).await;
    }

    /// hyper throws away what it has not written when a body fails, so this waits for it.
    pub async fn cut(self) {
        self.unwritten.closed().await;
        tokio::time::sleep(LINGER).await;
    }
}

impl Body {
    pub fn whole(bytes: impl Into<Bytes>) -> Self {
        Self(Source::Whole(Some(bytes.into())))
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let piece = match &mut self.get_mut().0 {
            Source::Whole(bytes) => Some(bytes.take().map_or(Piece::End, Piece::Data)),
            Source::Fed { pieces, unwritten_head } => {
                *unwritten_head = None;
                ready!(pieces.poll_recv(context))
            }
        };
        Poll::Ready(match piece {
            Some(Piece::Data(bytes)) => Some(Ok(Frame::data(bytes))),
            Some(Piece::End) => None,
            None => Some(Err(io::ErrorKind::ConnectionAborted.into())),
        })
    }
}

impl AsRef<[u8]> for Tracked {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

#[cfg(test)]
mod tests {
    use hyper::Request;
    use hyper::body::Incoming;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;
    use crate::server::listen::{Handler, converse};

    #[derive(Clone)]
    struct Cuts;

    impl Handler for Cuts {
        type Body = Body;

        async fn answer(self, _: Request<Incoming>) -> Response<Body> {
            let (feed, response) = open(StatusCode::OK, HeaderMap::new());
            feed.send(vec![b'#'; 5000].into()).await;
            tokio::spawn(feed.cut());
            response
        }
    }

    #[tokio::test]
    async fn a_cut_waits_for_a_client_that_reads_late() {
        let (mut client, server) = tokio::io::duplex(1000);
        tokio::spawn(converse(server, Cuts));
        client.write_all(b"GET / HTTP/1.1\r\nhost: localhost\r\n\r\n").await.unwrap();
        tokio::time::sleep(10 * LINGER).await;
        let mut received = String::new();
        client.read_to_string(&mut received).await.unwrap();
        assert_eq!(received.matches('#').count(), 5000);
    }
}
