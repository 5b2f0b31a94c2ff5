//! Serves Anthropic, OpenAI and Gemini clients from one server, token by token.
//!
//! `cargo run -p wirefold-exchange --example gateway -- compatible http://127.0.0.1:11434/v1 127.0.0.1:8080`
//!
//! For an `https` upstream, turn on one of reqwest's TLS features, and add your key to the request.

use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::DefaultBodyLimit;
use axum::http::Uri;
use axum::response::Response;
use wirefold::ErrorClass::{NotFound, Server};
use wirefold_exchange::{Dialect, Refusal, Route, client_of};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, target, url, address] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: gateway TARGET UPSTREAM_URL LISTEN_ADDRESS".into());
    };
    let app = gateway(reqwest::Client::new(), Route::new(target.parse()?), url.clone());
    Ok(axum::serve(tokio::net::TcpListener::bind(address).await?, app).await?)
}

/// Answers any of the four clients by asking the server at `url`.
pub fn gateway(http: reqwest::Client, route: Route, url: String) -> Router {
    let handler = async move |uri: Uri, body: Bytes| {
        answer(&http, &route, &url, uri.path(), &body).await.unwrap_or_else(Refusal::into_response)
    };
    Router::new().fallback(axum::routing::post(handler)).layer(DefaultBodyLimit::max(32 << 20))
}

async fn answer(
    http: &reqwest::Client,
    route: &Route,
    url: &str,
    path: &str,
    body: &[u8],
) -> Result<Response, Refusal> {
    let client = client_of(path)
        .ok_or_else(|| Refusal::new(Dialect::OpenAiChat, NotFound, "no such route"))?;
    let unreachable = |error: &dyn std::error::Error| Refusal::new(client, Server, error);
    let mut exchange = route.exchange(client, path, body)?;
    let request = exchange.http_request(url).map_err(|it| unreachable(&it))?;
    let request = request.try_into().map_err(|it| unreachable(&it))?;
    let upstream = http.execute(request).await.map_err(|it| unreachable(&it))?;
    let mut timer = tokio::time::interval(Duration::from_secs(10));
    let reply = exchange.response::<reqwest::Body>(upstream.into());
    Ok(reply
        .with_keep_alive(move |cx| timer.poll_tick(cx).map(drop))
        .respond()
        .await
        .map(Body::new))
}
