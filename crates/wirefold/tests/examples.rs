//! The proxy and the client of `examples/`, run against a server on loopback.

#[expect(dead_code, reason = "its main")]
#[path = "../examples/axum_proxy.rs"]
mod axum_proxy;
#[expect(dead_code, reason = "its main")]
#[path = "../examples/reqwest_client.rs"]
mod reqwest_client;

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use axum::Router;
use axum::body::Body;
use axum::routing::post;
use bytes::Bytes;
use futures_core::Stream;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use wirefold::{Collapsed, Dialect, Encoder};

const RESULT: &str = r#"{"outcome":"complete","id":"r1","model":"m1","choices":[{"stop":"tool_calls","blocks":[
    {"type":"text","text":"Checking Tromsø."},
    {"type":"tool_call","id":"c1","name":"weather","arguments":"{\"days\":2}"}]}],
    "usage":{"input_tokens":9,"output_tokens":4}}"#;

#[tokio::test]
async fn the_client_prints_what_the_proxy_passes_on_and_logs() {
    let result: Collapsed = serde_json::from_str(RESULT).unwrap();
    for &dialect in Dialect::ALL {
        let stream = Encoder::new(dialect).encode(&result).into_bytes();
        let (url, mut log) = behind_proxy(Router::new().route(
            "/v1/chat",
            post(|request: String| async move {
                assert_eq!(request, "{}");
                stream
            }),
        ))
        .await;

        let mut printed = Vec::new();
        reqwest_client::print_live(request(&url).await, &mut printed).await.unwrap();
        assert_eq!(String::from_utf8(printed).unwrap(), "Checking Tromsø.\nweather {\"days\":2}\n");

        let record = log.recv().await.unwrap();
        let keys = [
            "gen_ai.usage.input_tokens",
            "gen_ai.usage.output_tokens",
            "wirefold.outcome",
            "wirefold.body",
        ];
        assert_eq!(
            json!(keys.map(|key| &record[key])),
            json!([9, 4, "complete", "Ended"]),
            "{dialect}"
        );
        assert!(record["gen_ai.server.time_to_first_token"].is_f64(), "{dialect}");
    }
}

#[tokio::test]
async fn a_chunk_arrives_before_the_next_is_sent_and_a_client_that_leaves_is_logged() {
    const FIRST: &[u8] =
        b"data: {\"id\":\"r2\",\"choices\":[{\"delta\":{\"content\":\"Hi\"}}]}\n\n";
    let stalling = || async { Body::from_stream(Stalls(Some(Bytes::from_static(FIRST)))) };
    let (url, mut log) = behind_proxy(Router::new().route("/v1/chat", post(stalling))).await;

    let mut response = request(&url).await;
    assert_eq!(response.chunk().await.unwrap().unwrap(), FIRST);
    drop(response);

    let record = log.recv().await.unwrap();
    let keys = ["gen_ai.response.id", "wirefold.outcome", "wirefold.body"];
    assert_eq!(json!(keys.map(|key| &record[key])), json!(["r2", "truncated", "Dropped"]));
}

/// Gives one chunk, and then nothing for ever.
struct Stalls(Option<Bytes>);

impl Stream for Stalls {
    type Item = Result<Bytes, Infallible>;

    fn poll_next(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.take().map_or(Poll::Pending, |chunk| Poll::Ready(Some(Ok(chunk))))
    }
}

async fn behind_proxy(upstream: Router) -> (String, UnboundedReceiver<Value>) {
    let (log, logged) = unbounded_channel();
    let log = move |record| log.send(record).unwrap();
    let proxy = axum_proxy::proxy(client(), &serve(upstream).await, log).unwrap();
    (serve(proxy).await, logged)
}

async fn serve(app: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, app).await });
    url
}

async fn request(url: &str) -> reqwest::Response {
    client().build().unwrap().post(format!("{url}/v1/chat")).body("{}").send().await.unwrap()
}

fn client() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy()
}
