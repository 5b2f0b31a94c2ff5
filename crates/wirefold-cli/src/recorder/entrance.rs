//! The two ways in: the server's own address, and the command's proxy.

use std::sync::Arc;

use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::http::uri::{Authority, Scheme};
use hyper::{Method, Request, Response, StatusCode, Uri, Version};
use hyper_util::rt::TokioIo;

use super::exchange::{self, Way};
use super::state::Server;
use crate::server::feed::{self, Body};
use crate::server::listen::Handler;
use crate::server::refusal::Refusal;
use crate::server::request_body;
use crate::terminal;

/// The requests inside one tunnel.
#[derive(Clone)]
struct Tunnel {
    server: Arc<Server>,
    scheme: Scheme,
    host: Authority,
}

impl Handler for Arc<Server> {
    type Body = Body;

    async fn answer(self, request: Request<Incoming>) -> Response<Body> {
        // In HTTP/2 every request has a host in its target.
        let is_connect = request.method() == Method::CONNECT;
        let host =
            request.uri().authority().filter(|_| is_connect || request.version() < Version::HTTP_2);
        let (Some(proxy), Some(host)) = (&self.proxy, host.cloned()) else {
            return exchange::answer(&self, request, Way::Direct).await;
        };
        if let Some(challenge) = proxy.challenge(request.headers()) {
            return challenge;
        }
        let answer = match (is_connect, self.routes.passes(&host)) {
            (true, true) => join(&self, request, &host).await,
            (true, false) => Ok(impersonate(self, request, host.clone())),
            (false, true) => pass_on(&self, request).await,
            (false, false) => return exchange::answer(&self, request, Way::Proxied).await,
        };
        answer.unwrap_or_else(|refusal| refusal.logged(host.host()))
    }
}

impl Handler for Tunnel {
    type Body = Body;

    async fn answer(self, mut request: Request<Incoming>) -> Response<Body> {
        let mut target = request.uri().clone().into_parts();
        (target.scheme, target.authority) = (Some(self.scheme), Some(self.host));
        match Uri::from_parts(target) {
            Ok(target) => *request.uri_mut() = target,
            Err(why) => return Refusal(StatusCode::BAD_REQUEST, why.to_string()).logged("tunnel"),
        }
        exchange::answer(&self.server, request, Way::Proxied).await
    }
}

fn impersonate(server: Arc<Server>, request: Request<Incoming>, host: Authority) -> Response<Body> {
    tokio::spawn(async move {
        let (Some(proxy), Ok(tunnel)) = (&server.proxy, hyper::upgrade::on(request).await) else {
            return;
        };
        let handler = |scheme| Tunnel { server: Arc::clone(&server), scheme, host: host.clone() };
        if let Err(why) = proxy.impersonate(tunnel, &host, handler).await {
            let message = format!(
                "a client of {host} refused this run's certificate ({why}): have it trust the file \
                 in SSL_CERT_FILE, or give --allow {}",
                host.host()
            );
            terminal::warn(&message);
            server.note_miss(&server.scopes.visit(None), message);
        }
    });
    Response::new(Body::whole(""))
}

/// Joins a tunnel to its host.
async fn join(
    server: &Server,
    request: Request<Incoming>,
    host: &Authority,
) -> Result<Response<Body>, Refusal> {
    let mut onward = TokioIo::new(server.client.connect(host).await.map_err(unreachable)?);
    tokio::spawn(async move {
        if let Ok(tunnel) = hyper::upgrade::on(request).await {
            let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(tunnel), &mut onward).await;
        }
    });
    Ok(Response::new(Body::whole("")))
}

/// Relays plain HTTP without recording it.
async fn pass_on(server: &Server, request: Request<Incoming>) -> Result<Response<Body>, Refusal> {
    let (mut head, body) = request.into_parts();
    feed::remove_hop_by_hop(&mut head.headers);
    let request = Request::from_parts(head, Full::new(request_body::read(body).await?));
    let (head, mut body) = server.client.send(request).await.map_err(unreachable)?.into_parts();
    let (feed, response) = feed::open(head.status, head.headers);
    tokio::spawn(async move {
        loop {
            let frame = tokio::select! {
                frame = body.frame() => frame,
                () = feed.client_left() => return,
            };
            match frame {
                Some(Ok(frame)) => feed.send(frame.into_data().unwrap_or_default()).await,
                Some(Err(_)) => return feed.cut().await,
                None => return feed.end().await,
            }
        }
    });
    Ok(response)
}

fn unreachable(why: anyhow::Error) -> Refusal {
    Refusal(StatusCode::BAD_GATEWAY, format!("no answer: {why:#}"))
}
