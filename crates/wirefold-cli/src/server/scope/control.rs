//! The routes by which a test talks to the server itself.

use hyper::{Method, Response, StatusCode};

use super::{ScopeName, Visit};
use crate::server::Server;
use crate::server::exchange::{Refusal, json_response};
use crate::server::feed::Body;

pub const PREFIX: &str = "/_wirefold/";
/// Longer than any test's name.
const MAX_NAME: usize = 64 << 10;

pub async fn answer(
    server: &Server,
    visit: &Visit,
    (method, route): (&Method, &str),
    body: &[u8],
) -> Result<Response<Body>, Refusal> {
    match (method, route) {
        (&Method::PUT, "scope") => {
            let name = parse_name(body)?;
            server.saving.wait(&name, None).await;
            server.scopes.start(name);
            let mut response = Response::new(Body::whole(""));
            *response.status_mut() = StatusCode::NO_CONTENT;
            Ok(response)
        }
        (&Method::GET, "journal") => {
            server.saving.wait(visit.scope(), None).await;
            Ok(json_response(StatusCode::OK, visit.journal.to_json().map_err(Refusal::internal)?))
        }
        (_, "scope") => Err(Refusal(StatusCode::METHOD_NOT_ALLOWED, "use PUT".into())),
        (_, "journal") => Err(Refusal(StatusCode::METHOD_NOT_ALLOWED, "use GET".into())),
        _ => {
            let message = format!("the routes are PUT {PREFIX}scope and GET {PREFIX}journal");
            Err(Refusal(StatusCode::NOT_FOUND, message))
        }
    }
}

pub fn parse_name(name: &[u8]) -> Result<ScopeName, Refusal> {
    let refuse = |why: String| Refusal(StatusCode::BAD_REQUEST, why);
    if name.len() > MAX_NAME {
        return Err(refuse(format!("a scope's name has at most {MAX_NAME} bytes")));
    }
    ScopeName::new(name).map_err(|why| refuse(why.to_string()))
}
