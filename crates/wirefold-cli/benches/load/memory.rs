//! The servers' peak memory, against the bodies that are in flight. It needs Linux's `/proc`.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Barrier;
use tokio::task::JoinSet;

use crate::start;

const BOUND: usize = 4;
/// How many times over each case is sent, to show that what was freed is used again.
const ROUNDS: usize = 3;
/// What the journals may keep of the rounds that are over.
const JOURNALS: usize = 16 << 20;

struct Case {
    name: &'static str,
    requests: usize,
    /// A body is its start, then numbered pieces up to its size, then its end.
    parts: (&'static str, fn(usize) -> String, &'static str),
}

const CASES: &[Case] = &[
    Case { name: "tiny objects", requests: 1, parts: ("[", |_| r#"{"a":0},"#.into(), "0]") },
    Case {
        name: "one wide object",
        requests: 1,
        parts: ("{", |n| format!(r#""{n:x}":0,"#), r#""":0}"#),
    },
    Case { name: "JSON Lines", requests: 1, parts: ("", |_| "{\"a\":0}\n".into(), "") },
    Case { name: "one escaped string", requests: 1, parts: ("[\"", |_| "a line\\n".into(), "\"]") },
    Case {
        name: "screenshots",
        requests: 30,
        parts: ("[", |_| format!("{:?},", "A".repeat(500_000)), "0]"),
    },
    Case {
        name: "short messages",
        requests: 30,
        parts: ("[", |_| format!("{:?},", "a ".repeat(500)), "0]"),
    },
];

/// Fails if a case passes the bound, or loses a tape.
pub async fn run(mebibytes: usize) -> Result<()> {
    println!("peak memory over that at the start, in multiples of the bodies in flight\n");
    println!("{:<22}{:>14}{:>9}{:>9}", "", "in flight", "record", "replay");
    let mut within_bound = true;
    for case in CASES {
        let (body, dir) = (case.body(mebibytes << 20), tempfile::tempdir()?);
        let url = format!("http://{}", upstream(case.requests).await?);
        let recording =
            case.measure(&["record", "--upstream", &url, "--dir"], dir.path(), &body).await?;
        // Replay holds its tapes, so it gets those of one round.
        let mut saved =
            dir.path().read_dir()?.map(|e| Ok(e?.path())).collect::<Result<Vec<_>>>()?;
        ensure!(saved.len() == ROUNDS * case.requests, "{} lost a tape", case.name);
        saved.retain(|file| !file.to_string_lossy().ends_with("-0.json"));
        saved.iter().try_for_each(std::fs::remove_file)?;
        let replaying = case.measure(&["replay", "--speed", "0"], dir.path(), &body).await?;

        let in_flight = body.len() * case.requests;
        let journals = if body.len() < JOURNALS { JOURNALS } else { 0 };
        within_bound &= recording.max(replaying) <= BOUND * in_flight + journals;
        let [recording, replaying] =
            [recording, replaying].map(|used| used as f64 / in_flight as f64);
        let load = format!("{} x {mebibytes} MiB", case.requests);
        println!("{:<22}{load:>14}{recording:>9.2}{replaying:>9.2}", case.name);
    }
    ensure!(within_bound, "a server took over {BOUND} times the bodies in flight");
    Ok(())
}

impl Case {
    fn body(&self, size: usize) -> Bytes {
        let (start, piece, end) = self.parts;
        let (mut body, mut number) = (start.to_owned(), 0);
        while body.len() < size {
            body += &piece(number);
            number += 1;
        }
        (body + end).into()
    }

    /// How far the server's memory rose at the most, in bytes.
    async fn measure(&self, arguments: &[&str], dir: &Path, body: &Bytes) -> Result<usize> {
        let (server, address) = start(arguments, dir).await?;
        let process = format!("/proc/{}", server.id().context("the server has ended")?);
        // This forgets the peak of reading the tapes.
        std::fs::write(format!("{process}/clear_refs"), "5")?;
        let before = peak(&process)?;
        for _ in 0..ROUNDS {
            let asks = (0..self.requests)
                .map(|n| Request::post(format!("/{n}")).body(body.clone().into()));
            let asks: JoinSet<_> =
                asks.map(|request| async move { ask(address, request?).await }).collect();
            asks.join_all().await.into_iter().collect::<Result<()>>()?;
            // Starting the scope again waits for its tapes.
            ask(address, Request::put("/_wirefold/scope").body(Full::default())?).await?;
        }
        Ok(peak(&process)? - before)
    }
}

/// Answers only once `requests` have come, so that they are all in flight together.
async fn upstream(requests: usize) -> Result<SocketAddr> {
    let (listener, barrier) =
        (TcpListener::bind("127.0.0.1:0").await?, Arc::new(Barrier::new(requests)));
    let address = listener.local_addr()?;
    let service = hyper::service::service_fn(move |mut request: Request<Incoming>| {
        let barrier = Arc::clone(&barrier);
        async move {
            while request.frame().await.is_some() {}
            barrier.wait().await;
            Ok::<_, Infallible>(Response::new(Full::new(Bytes::from("{}"))))
        }
    });
    tokio::spawn(async move {
        while let Ok((connection, _)) = listener.accept().await {
            let http = hyper::server::conn::http1::Builder::new();
            tokio::spawn(http.serve_connection(TokioIo::new(connection), service.clone()));
        }
    });
    Ok(address)
}

async fn ask(address: SocketAddr, request: Request<Full<Bytes>>) -> Result<()> {
    let connection = TokioIo::new(TcpStream::connect(address).await?);
    let (mut sender, driver) = hyper::client::conn::http1::handshake(connection).await?;
    tokio::spawn(driver);
    let response = sender.send_request(request).await?;
    ensure!(response.status().is_success(), "the answer was {}", response.status());
    response.into_body().collect().await?;
    Ok(())
}

fn peak(process: &str) -> Result<usize> {
    let status = std::fs::read_to_string(format!("{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse::<usize>()? << 10)
}
