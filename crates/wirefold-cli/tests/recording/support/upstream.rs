use std::net::SocketAddr;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::{Answer, SSE, Wirefold, patiently};

/// An upstream that does only what the test does with it, byte for byte and step by step.
pub struct Upstream {
    pub address: SocketAddr,
    pub url: String,
    listener: TcpListener,
}

/// One request, and the connection to answer it on. Dropping it is the upstream's death.
pub struct Peer<S = TcpStream> {
    /// The request line and the headers.
    pub head: String,
    pub body: Vec<u8>,
    pub stream: BufReader<S>,
}

impl Upstream {
    pub async fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        Self { address, url: format!("http://{address}"), listener }
    }

    pub async fn connection(&self) -> TcpStream {
        let (stream, _) = patiently(self.listener.accept()).await.unwrap();
        stream.set_nodelay(true).unwrap();
        stream
    }

    /// Takes a request and sends `head`, leaving the body to the caller.
    pub async fn begin(&self, head: &str) -> Peer {
        let mut peer = Peer::read(self.connection().await).await;
        peer.start(head).await;
        peer
    }

    /// Takes a request and answers all at once, with a length.
    pub async fn answer(&self, head: &str, body: impl AsRef<[u8]>) -> Peer {
        let mut peer = Peer::read(self.connection().await).await;
        peer.answer(head, body).await;
        peer
    }

    /// Opens a stream from here through `server` to a client.
    pub async fn stream_through(&self, server: &Wirefold, body: &str) -> (Answer, Peer) {
        tokio::join!(server.ask("/chat", body), self.begin(SSE))
    }

    /// One whole exchange through `server`.
    pub async fn answer_through(&self, server: &Wirefold, asked: &str, head: &str, body: &str) {
        let (answer, _) = tokio::join!(server.ask("/chat", asked), self.answer(head, body));
        assert_eq!(answer.text().await, body);
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> Peer<S> {
    pub async fn read(stream: S) -> Self {
        let (mut stream, mut head) = (BufReader::new(stream), String::new());
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(patiently(stream.read_line(&mut head)).await.unwrap(), 0);
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut body).await.unwrap();
        Self { head, body, stream }
    }

    pub async fn answer(&mut self, head: &str, body: impl AsRef<[u8]>) {
        let length = body.as_ref().len();
        let head =
            format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n");
        self.write(&[head.as_bytes(), body.as_ref()].concat()).await;
    }

    pub async fn start(&mut self, head: &str) {
        let head =
            format!("HTTP/1.1 {head}\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n");
        self.write(head.as_bytes()).await;
    }

    pub async fn chunk(&mut self, chunk: impl AsRef<[u8]>) {
        let size = format!("{:x}\r\n", chunk.as_ref().len());
        self.write(&[size.as_bytes(), chunk.as_ref(), b"\r\n"].concat()).await;
    }

    pub async fn end(mut self) {
        self.chunk("").await;
    }

    pub async fn expect_hang_up(mut self) {
        assert_eq!(patiently(self.stream.read(&mut [0])).await.unwrap_or(0), 0);
    }

    pub async fn write(&mut self, bytes: &[u8]) {
        self.stream.write_all(bytes).await.unwrap();
        self.stream.flush().await.unwrap();
    }
}
