//! The gateway of `examples/`, between a client and a server on loopback.

use axum::Router;
use axum::http::StatusCode;
use serde_json::json;
use tokio::net::TcpListener;
use wirefold::Dialect;
use wirefold_exchange::{Route, Target};

use crate::clients::{CLIENTS, request};
use crate::{answer, call, gateway};

#[tokio::test]
async fn the_gateway_carries_each_clients_tool_loop_and_an_overload() {
    let model = async |request: String| {
        let stream = |blocks, stop| answer(Dialect::Anthropic, blocks, stop).into_bytes();
        let (status, body) = if request.contains("busy") {
            (
                529,
                br#"{"type":"error","error":{"type":"overloaded_error","message":"Busy"}}"#
                    .to_vec(),
            )
        } else if request.contains("tool_result") {
            (200, stream(json!([{"type": "text", "text": "Done."}]), "end"))
        } else {
            (200, stream(json!([call("read", "{}")]), "tool_calls"))
        };
        (StatusCode::from_u16(status).unwrap(), [("content-type", "text/event-stream")], body)
    };
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let upstream = serve(Router::new().route("/v1/messages", axum::routing::post(model))).await;
    let url = serve(gateway::gateway(http.clone(), Route::new(Target::Anthropic), upstream)).await;
    for (client, stream) in CLIENTS.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let ask = async |tool, turn| {
            let (path, body) = request(client, stream, &[tool], turn);
            let response =
                http.post(format!("{url}{path}")).body(body.to_string()).send().await.unwrap();
            (response.status().as_u16(), wirefold::collapse(&response.bytes().await.unwrap()))
        };
        let first = ask("read", None).await.1.into_whole().unwrap();
        assert_eq!(ask("read", Some(&first)).await.1.text(), "Done.", "{client}");
        assert_eq!(ask("busy", None).await.0, if client == Dialect::Anthropic { 529 } else { 503 });
    }
}

async fn serve(app: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, app).await });
    url
}
