//! Many streams at once on loopback: straight from an upstream, through `record`, and from `replay`.
//!
//! `cargo bench -p wirefold-cli --bench load -- [STREAMS [SECONDS]]`, by default 1,000 and 10. Each
//! stream has ten events a second. The run fails if an event is lost or reaches the wrong stream.
//!
//! `cargo bench -p wirefold-cli --bench load -- memory [MIB]` sends large requests instead, by
//! default of 30 MiB, and fails if a server takes more memory than it promises.

mod memory;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Empty};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::process::{Child, Command};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use wirefold_tape::{Ending, Tape};

const INTERVAL: Duration = Duration::from_millis(100);
/// The streams start evenly over this time, as independent clients would.
const RAMP: Duration = Duration::from_secs(1);
const DONE: &str = "data: [DONE]\n\n";

#[derive(Clone, Copy)]
struct Load {
    streams: u32,
    events: u32,
    /// The upstream and the clients share this process, and so a clock.
    epoch: Instant,
}

/// One stream as its client saw it.
struct Seen {
    asked: Instant,
    frames: Vec<(Instant, String)>,
}

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut numbers = arguments.iter().filter_map(|argument| argument.parse::<u16>().ok());
    if arguments.iter().any(|argument| argument == "memory") {
        return memory::run(numbers.next().unwrap_or(30).max(1).into()).await;
    }
    // `cargo test --all-targets` runs this too, without the flag.
    let defaults = if arguments.iter().any(|a| a == "--bench") { [1000, 10] } else { [4, 1] };
    let [streams, seconds] = defaults.map(|default| u32::from(numbers.next().unwrap_or(default)));
    ensure!(streams > 0 && seconds > 0, "there is nothing to measure");
    allow_many_connections()?;
    let load = Load { streams, events: seconds * 10, epoch: Instant::now() };
    let patience = Duration::from_secs(u64::from(seconds) * 3 + 120);
    timeout(patience, load.run()).await.context("the run took too long")?
}

impl Load {
    async fn run(self) -> Result<()> {
        let socket = TcpSocket::new_v4()?;
        socket.bind("127.0.0.1:0".parse()?)?;
        let listener = socket.listen(4096)?;
        let upstream = listener.local_addr()?;
        tokio::spawn(self.serve(listener));
        let dir = tempfile::tempdir()?;

        let direct = self.delays(&self.ask_all(upstream).await?)?;

        let url = format!("http://{upstream}");
        let (recorder, address) =
            start(&["record", "--upstream", &url, "--dir"], dir.path()).await?;
        let recorded = self.ask_all(address).await?;
        let relayed = self.delays(&recorded)?;
        let tapes = self.wait_for_tapes(dir.path()).await?;
        drop(recorder);

        let (_replayer, address) = start(&["replay"], dir.path()).await?;
        let replayed = self.ask_all(address).await?;
        let mut errors = Vec::new();
        for (stream, (live, again)) in recorded.iter().zip(&replayed).enumerate() {
            let tape = tapes.get(&format!("/{stream}")).context("a stream has no tape")?;
            ensure!(tape.ending() == Ending::Normal, "stream {stream} did not end normally");
            for seen in [live, again] {
                let bytes = tape.frames().iter().map(|frame| &frame.bytes);
                ensure!(
                    bytes.eq(seen.frames.iter().map(|(_, text)| text)),
                    "tape {stream} differs"
                );
            }
            let times = tape.frames().iter().zip(&again.frames);
            errors.extend(times.map(|(frame, (at, _))| frame.at.abs_diff(*at - again.asked)));
        }

        println!("{} streams of {} events: none lost or mixed up\n", self.streams, self.events);
        println!("{:<38}{:>9}{:>9}{:>9}", "milliseconds", "median", "99%", "worst");
        let direct = report("upstream to client, direct", direct);
        let relayed = report("upstream to client, through record", relayed);
        report("replayed frame from its recorded time", errors);
        println!("\nrecord adds {:.3} ms to a chunk at the median", relayed - direct);
        Ok(())
    }

    async fn serve(self, listener: TcpListener) {
        while let Ok((connection, _)) = listener.accept().await {
            // A failure here is noticed by the stream's client.
            tokio::spawn(self.send_stream(connection));
        }
    }

    async fn send_stream(self, connection: TcpStream) -> Result<()> {
        connection.set_nodelay(true)?;
        let (mut connection, mut head) = (BufReader::new(connection), String::new());
        while !head.ends_with("\r\n\r\n") {
            ensure!(connection.read_line(&mut head).await? > 0);
        }
        let stream = head.split([' ', '/']).nth(2).context("no path")?.parse()?;
        let head = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\
                    transfer-encoding: chunked\r\nconnection: close\r\n\r\n";
        connection.write_all(head.as_bytes()).await?;
        let chunk = |text: &str| format!("{:x}\r\n{text}\r\n", text.len());
        let start = Instant::now();
        for number in 0..self.events {
            sleep_until(start + INTERVAL * (number + 1)).await;
            let sent = self.epoch.elapsed().as_micros();
            let text = format!("{}{sent}}}\n\n", self.event_start(stream, number));
            connection.write_all(chunk(&text).as_bytes()).await?;
        }
        Ok(connection.write_all((chunk(DONE) + &chunk("")).as_bytes()).await?)
    }

    /// An OpenAI chunk, up to the time at which it was sent.
    fn event_start(self, stream: usize, number: u32) -> String {
        let finish = if number + 1 == self.events { "\"stop\"" } else { "null" };
        format!(
            "data: {{\"id\":\"chatcmpl-{stream}\",\"object\":\"chat.completion.chunk\",\
             \"model\":\"load\",\"choices\":[{{\"index\":0,\"delta\":{{\"content\":\" {number}\"}},\
             \"finish_reason\":{finish}}}],\"sent\":"
        )
    }

    async fn ask_all(self, address: SocketAddr) -> Result<Vec<Seen>> {
        let mut clients = JoinSet::new();
        for stream in 0..self.streams {
            clients.spawn(async move {
                sleep(RAMP * stream / self.streams).await;
                (stream, ask(address, stream).await)
            });
        }
        let mut all = clients.join_all().await;
        all.sort_by_key(|(stream, _)| *stream);
        all.into_iter().map(|(_, seen)| seen).collect()
    }

    /// Checks that each stream has its own events in order, and says how long each took to come.
    fn delays(self, all: &[Seen]) -> Result<Vec<Duration>> {
        let mut delays = Vec::new();
        for (stream, seen) in all.iter().enumerate() {
            ensure!(seen.frames.len() == self.events as usize + 1, "stream {stream} lost events");
            for (number, (at, text)) in (0..self.events).zip(&seen.frames) {
                let sent = text.strip_prefix(&self.event_start(stream, number));
                let sent = sent.with_context(|| format!("stream {stream} was sent {text:?}"))?;
                let sent = Duration::from_micros(sent.trim_end_matches(['}', '\n']).parse()?);
                delays.push(*at - (self.epoch + sent));
            }
        }
        Ok(delays)
    }

    /// The tapes by their requests' paths, once all have been saved.
    async fn wait_for_tapes(self, dir: &Path) -> Result<HashMap<String, Tape>> {
        loop {
            let mut files = dir.read_dir()?.map(|e| Ok(e?.path())).collect::<Result<Vec<_>>>()?;
            files.retain(|file| file.extension() == Some("json".as_ref()));
            if files.len() >= self.streams as usize {
                let tapes = files.iter().map(|file| Ok(Tape::from_json(&std::fs::read(file)?)?));
                let by_path = |tape: Tape| (tape.request().path().to_owned(), tape);
                return tapes.map(|tape: Result<_>| tape.map(by_path)).collect();
            }
            sleep(INTERVAL).await;
        }
    }
}

async fn ask(address: SocketAddr, stream: u32) -> Result<Seen> {
    let connection = TcpStream::connect(address).await?;
    connection.set_nodelay(true)?;
    let (mut sender, driver) =
        hyper::client::conn::http1::handshake(TokioIo::new(connection)).await?;
    tokio::spawn(driver);
    let request = hyper::Request::post(format!("/{stream}")).body(Empty::<Bytes>::new())?;
    let mut seen = Seen { asked: Instant::now(), frames: Vec::new() };
    let mut body = sender.send_request(request).await?.into_body();
    let mut pending = String::new();
    while let Some(chunk) = body.frame().await {
        let at = Instant::now();
        pending += str::from_utf8(&chunk?.into_data().unwrap_or_default())?;
        while let Some(end) = pending.find("\n\n") {
            seen.frames.push((at, pending.drain(..end + 2).collect()));
        }
    }
    ensure!(pending.is_empty(), "stream {stream} ended with {pending:?}");
    Ok(seen)
}

/// A server that is killed when dropped.
async fn start(arguments: &[&str], dir: &Path) -> Result<(Child, SocketAddr)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wirefold"));
    command.args(arguments).arg(dir).args(["--listen", "127.0.0.1:0"]);
    let mut child =
        command.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn()?;
    let mut line = String::new();
    BufReader::new(child.stdout.take().context("no stdout")?).read_line(&mut line).await?;
    let address = line.trim_end().strip_prefix("listening on http://").context("did not start")?;
    Ok((child, address.parse()?))
}

/// Prints a row of the table, and returns its median.
fn report(name: &str, mut times: Vec<Duration>) -> f64 {
    times.sort_unstable();
    let [median, most, worst] =
        [50, 99, 100].map(|percent| times[(times.len() - 1) * percent / 100].as_secs_f64() * 1e3);
    println!("{name:<38}{median:>9.3}{most:>9.3}{worst:>9.3}");
    median
}

/// Each stream has both of its ends in this process.
fn allow_many_connections() -> Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

        let maximum = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: maximum.or(Some(10_240)), maximum })?;
    }
    Ok(())
}
