use std::net::SocketAddr;
use std::path::Path;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::watch;

use super::patiently;

/// A running server, killed when dropped.
pub struct Wirefold {
    pub address: SocketAddr,
    pub stdout: BufReader<ChildStdout>,
    child: Child,
    log: watch::Receiver<String>,
}

pub struct Exit {
    pub code: Option<i32>,
    pub stdout: String,
    pub log: String,
}

/// The command, with none of the environment's keys or proxies.
pub fn wirefold(verb: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wirefold"));
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).arg(verb);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    command
}

/// Runs `script` as the command until the returned pipe is dropped, while the test is the client.
pub async fn hold(command: &mut Command, script: &str) -> (Wirefold, std::io::PipeWriter) {
    let (reader, writer) = std::io::pipe().unwrap();
    command.stdin(Stdio::from(reader)).args(["--", "sh", "-c", &format!("cat; {script}")]);
    (Wirefold::start(command).await, writer)
}

impl Wirefold {
    pub fn recorder(dir: &Path, upstream: &str) -> Command {
        let mut command = wirefold("record");
        command.args(["--listen", "127.0.0.1:0", "--upstream", upstream, "--dir"]).arg(dir);
        command
    }

    pub fn replayer(dir: &Path) -> Command {
        let mut command = wirefold("replay");
        command.arg(dir).args(["--listen", "127.0.0.1:0"]);
        command
    }

    pub async fn record(dir: &Path, upstream: &str) -> Self {
        Self::start(&mut Self::recorder(dir, upstream)).await
    }

    pub async fn replay(dir: &Path) -> Self {
        Self::start(Self::replayer(dir).args(["--speed", "0"])).await
    }

    pub async fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let (logger, log) = watch::channel(String::new());
        if let Some(stderr) = child.stderr.take() {
            let mut stderr = BufReader::new(stderr).lines();
            tokio::spawn(async move {
                while let Some(line) = stderr.next_line().await.unwrap() {
                    eprintln!("{line}");
                    logger.send_modify(|log| *log += &format!("{line}\n"));
                }
            });
        }
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let mut line = String::new();
        patiently(stdout.read_line(&mut line)).await.unwrap();
        let address = line.strip_prefix("listening on http://").expect("the first line");
        Self { address: address.trim_end().parse().unwrap(), stdout, child, log }
    }

    /// Waits until the log has `text` in it `times` times.
    pub async fn logged(&mut self, text: &str, times: usize) {
        patiently(self.log.wait_for(|log| log.matches(text).count() >= times)).await.unwrap();
    }

    /// The most memory that the process has had, in bytes.
    #[cfg(target_os = "linux")]
    pub fn peak_memory(&self) -> usize {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id().unwrap()));
        let kilobytes = status.unwrap().split_once("VmHWM:").unwrap().1.to_owned();
        kilobytes.split_whitespace().next().unwrap().parse::<usize>().unwrap() << 10
    }

    pub async fn stop(self) -> Exit {
        self.signal(Signal::TERM).await
    }

    pub async fn signal(self, signal: Signal) -> Exit {
        let pid = Pid::from_raw(self.child.id().unwrap().try_into().unwrap()).unwrap();
        kill_process(pid, signal).unwrap();
        self.exit().await
    }

    pub async fn exit(mut self) -> Exit {
        let mut stdout = String::new();
        patiently(self.stdout.read_to_string(&mut stdout)).await.unwrap();
        let code = patiently(self.child.wait()).await.unwrap().code();
        while self.log.changed().await.is_ok() {}
        Exit { code, stdout, log: self.log.borrow().clone() }
    }
}

impl Exit {
    pub async fn of(command: &mut Command) -> Self {
        let output = patiently(command.output()).await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), log: text(output.stderr) }
    }
}
