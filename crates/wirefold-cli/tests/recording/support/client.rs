use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::{http1, http2};
use hyper::{HeaderMap, Method, Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpStream;

use super::{Wirefold, is_silent, patiently};

#[derive(Clone, Copy, Debug)]
pub enum Protocol {
    Http1,
    Http2,
}

/// A response whose body is still to be read. Dropping it hangs up.
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    body: Incoming,
}

pub fn post(
    target: &str,
    headers: &[(&str, &str)],
    body: impl AsRef<[u8]>,
) -> Request<Full<Bytes>> {
    let request =
        headers.iter().fold(Request::post(target), |r, (name, value)| r.header(*name, *value));
    request.body(body.as_ref().to_vec().into()).unwrap()
}

impl Wirefold {
    pub async fn ask(&self, target: &str, body: &str) -> Answer {
        self.send(post(target, &[], body)).await
    }

    /// Asks for `/chat` in the scope that a header names.
    pub async fn ask_in(&self, scope: &str, body: &str) -> Answer {
        self.send(post("/chat", &[("x-wirefold-scope", scope)], body)).await
    }

    pub async fn set_scope(&self, name: &str) {
        assert_eq!(self.control(Method::PUT, "scope", name).await.status, 204);
    }

    pub async fn control(&self, method: Method, route: &str, body: &str) -> Answer {
        let mut request = post(&format!("/_wirefold/{route}"), &[], body);
        *request.method_mut() = method;
        self.send(request).await
    }

    pub async fn journal_of(&self, headers: &[(&str, &str)]) -> serde_json::Value {
        let mut request = post("/_wirefold/journal", headers, "");
        *request.method_mut() = Method::GET;
        serde_json::from_slice(&self.send(request).await.bytes().await).unwrap()
    }

    pub async fn send(&self, request: Request<Full<Bytes>>) -> Answer {
        self.send_in(Protocol::Http1, request).await
    }

    /// Always connects to this server, whatever the request's target says.
    pub async fn send_in(&self, protocol: Protocol, mut request: Request<Full<Bytes>>) -> Answer {
        let io = TokioIo::new(TcpStream::connect(self.address).await.unwrap());
        let response: Response<Incoming> = match protocol {
            Protocol::Http1 => {
                let (mut sender, connection) = http1::handshake(io).await.unwrap();
                tokio::spawn(connection);
                patiently(sender.send_request(request)).await.unwrap()
            }
            Protocol::Http2 => {
                *request.uri_mut() =
                    format!("http://{}{}", self.address, request.uri()).parse().unwrap();
                let (mut sender, connection) =
                    http2::handshake(TokioExecutor::new(), io).await.unwrap();
                tokio::spawn(connection);
                patiently(sender.send_request(request)).await.unwrap()
            }
        };
        Answer::of(response)
    }
}

impl Answer {
    pub fn of(response: Response<Incoming>) -> Self {
        let (head, body) = response.into_parts();
        Self { status: head.status.as_u16(), headers: head.headers, body }
    }

    /// Reads until exactly `expected` has come, however it is cut.
    pub async fn expect(&mut self, expected: impl AsRef<[u8]>) {
        let (expected, mut received) = (expected.as_ref(), Vec::new());
        while received.len() < expected.len() {
            let frame = patiently(self.body.frame()).await.expect("more").expect("no cut yet");
            received.extend(frame.into_data().unwrap());
        }
        assert!(received == expected, "received {}", received.escape_ascii());
    }

    pub async fn expect_cut(mut self) {
        assert!(patiently(self.body.frame()).await.expect("a cut").is_err());
    }

    pub async fn expect_silence(mut self) {
        assert!(is_silent(self.body.frame()).await);
    }

    /// The rest of a body that ends normally.
    pub async fn bytes(self) -> Bytes {
        patiently(self.body.collect()).await.unwrap().to_bytes()
    }

    pub async fn text(self) -> String {
        String::from_utf8(self.bytes().await.into()).unwrap()
    }
}
