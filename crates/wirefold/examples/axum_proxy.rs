//! A reverse proxy that logs each response's tokens and timing under OpenTelemetry's names.
//!
//! `cargo run -p wirefold --example axum_proxy -- http://127.0.0.1:11434 127.0.0.1:8080`
//!
//! For an `https` upstream, turn on one of reqwest's TLS features.

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::http::{HeaderMap, Response, StatusCode};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use wirefold::{Collapser, Observation, Tap};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, upstream, address] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: axum_proxy UPSTREAM_URL LISTEN_ADDRESS".into());
    };
    let app = proxy(reqwest::Client::builder(), upstream, |line| println!("{line}"))?;
    Ok(axum::serve(TcpListener::bind(address).await?, app).await?)
}

/// Forwards every request to `upstream`, and gives `log` one record for each response.
pub fn proxy(
    client: reqwest::ClientBuilder,
    upstream: &str,
    log: impl Fn(Value) + Clone + Send + Sync + 'static,
) -> reqwest::Result<Router> {
    let client = client.redirect(reqwest::redirect::Policy::none()).build()?;
    let upstream = upstream.trim_end_matches('/').to_owned();
    Ok(Router::new().fallback(move |request: Request| async move {
        let (mut head, body) = request.into_parts();
        let path = head.uri.path_and_query().map(|it| it.as_str()).filter(|it| it.starts_with('/'));
        let url = format!("{upstream}{}", path.unwrap_or("/"));
        remove_hop_headers(&mut head.headers);
        head.headers.remove("accept-encoding"); // or turn on the feature `decompress`
        let body = reqwest::Body::wrap_stream(body.into_data_stream());
        let request = client.request(head.method, url).headers(head.headers).body(body);

        let tap = Tap::new().with_builder(Collapser::builder().metadata_only(true));
        let mut response = Response::from(request.send().await.or(Err(StatusCode::BAD_GATEWAY))?);
        remove_hop_headers(response.headers_mut());
        let response = tap.response(response, move |seen| log(attributes(&seen)));
        Ok::<_, StatusCode>(response.map(Body::new))
    }))
}

fn attributes(seen: &Observation) -> Value {
    let (result, usage) = (&seen.result, seen.result.usage.clone().unwrap_or_default());
    let reasons: Vec<_> = result.choices.iter().flat_map(|it| &it.finish_reason).collect();
    json!({
        "gen_ai.response.id": result.id,
        "gen_ai.response.model": result.model,
        "gen_ai.response.finish_reasons": reasons,
        "gen_ai.usage.input_tokens": usage.total_input_tokens,
        "gen_ai.usage.output_tokens": usage.total_output_tokens,
        "gen_ai.server.time_to_first_token": seen.time_to_first_token.map(|it| it.as_secs_f64()),
        "gen_ai.server.request.duration": seen.total_time.as_secs_f64(),
        "error.type": result.error.as_ref().map(|error| error.kind.as_deref().unwrap_or("_OTHER")),
        "wirefold.outcome": result.outcome().to_string(),
        "wirefold.body": format!("{:?}", seen.end),
    })
}

fn remove_hop_headers(headers: &mut HeaderMap) {
    for name in ["host", "connection", "keep-alive", "te", "transfer-encoding", "upgrade"] {
        headers.remove(name);
    }
}
