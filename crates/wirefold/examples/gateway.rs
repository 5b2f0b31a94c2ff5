//! Serves Anthropic clients from an OpenAI-compatible server, token by token.
//!
//! `cargo run -p wirefold --example gateway -- http://127.0.0.1:11434/v1 127.0.0.1:8080`
//!
//! For an `https` upstream, turn on one of reqwest's TLS features.

use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use wirefold::{Collapser, Dialect, Encoder, Transcoder};
use wirefold_request::{Limits, Options, Provider, Target, translate_with};

const JSON: [(&str, &str); 1] = [("content-type", "application/json")];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, upstream, address] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: gateway UPSTREAM_URL LISTEN_ADDRESS".into());
    };
    let listener = tokio::net::TcpListener::bind(address).await?;
    Ok(axum::serve(listener, gateway(reqwest::Client::new(), upstream)).await?)
}

/// Answers `/v1/messages` by asking `upstream`'s `/chat/completions`.
pub fn gateway(client: reqwest::Client, upstream: &str) -> Router {
    let url = format!("{}/chat/completions", upstream.trim_end_matches('/'));
    let handler = move |request: Bytes| answer(client.post(&url), request);
    let router = Router::new().route("/v1/messages", axum::routing::post(handler));
    router.layer(DefaultBodyLimit::max(32 << 20))
}

async fn answer(post: reqwest::RequestBuilder, request: Bytes) -> Result<Response, Refusal> {
    let options = Options::new(Limits::new(Provider::OpenAi)).with_target(Target::Compatible);
    let translation = translate_with(&request, &options)
        .map_err(|error| refuse(StatusCode::BAD_REQUEST, "invalid_request_error", &error))?;
    let asked: Value = serde_json::from_slice(&request).unwrap_or_default();

    let unreachable = |error| refuse(StatusCode::BAD_GATEWAY, "api_error", &error);
    let post = post.header(JSON[0].0, JSON[0].1).body(translation.request);
    let upstream = post.send().await.map_err(unreachable)?;
    if asked["stream"] != true {
        let mut collapser = Collapser::detect().with_status(upstream.status().as_u16());
        collapser.push(&upstream.bytes().await.map_err(unreachable)?);
        let result = match collapser.finish().into_whole() {
            Err(flaws) if flaws.partial().error.is_none() => {
                return Err(refuse(StatusCode::BAD_GATEWAY, "api_error", &flaws));
            }
            result => result.unwrap_or_else(|failed| failed.into_partial()),
        };
        let body = Encoder::new(Dialect::Anthropic).encode_native(&result);
        let status = StatusCode::from_u16(body.status()).unwrap_or(StatusCode::BAD_GATEWAY);
        return Ok((status, JSON, body.into_bytes()).into_response());
    }

    // A longer conversation is another turn, so its made-up ids differ.
    let transcoder = Transcoder::new(Dialect::Anthropic)
        .with_model(asked["model"].as_str().unwrap_or("unknown"))
        .with_seed(request.len() as u64)
        .with_input_estimate(request.len() as u64 / 4);
    let mut timer = tokio::time::interval(Duration::from_secs(5));
    let response = transcoder.response(upstream.into());
    Ok(response.map(|body: wirefold::Transcoding<reqwest::Body>| {
        Body::new(body.with_keep_alive(move |cx| timer.poll_tick(cx).map(drop)))
    }))
}

type Refusal = (StatusCode, [(&'static str, &'static str); 1], String);

fn refuse(status: StatusCode, kind: &str, error: &dyn std::fmt::Display) -> Refusal {
    let body = json!({"type": "error", "error": {"type": kind, "message": error.to_string()}});
    (status, JSON, body.to_string())
}
