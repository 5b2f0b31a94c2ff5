//! The command after `--`.

use std::ffi::OsString;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::Context;
use tokio::process::{Child, Command};
use tokio::time::sleep;

use super::providers::{PROVIDERS, Provider};
use super::signals::{Signals, Stop};
use super::{Server, bedrock, first_set};

/// Ctrl-C reaches the command too, and a second interrupt would spoil its own clean-up.
const INTERRUPT_GRACE: Duration = Duration::from_secs(1);
/// How long a command that was asked to stop may take, before it is killed.
const STOP_GRACE: Duration = Duration::from_secs(5);

pub fn spawn(words: &[OsString], at: SocketAddr, server: &Server) -> anyhow::Result<Option<Child>> {
    let Some((program, arguments)) = words.split_first() else { return Ok(None) };
    let address = reachable(at);
    let mut command = Command::new(program);
    command.args(arguments).env("WIREFOLD_URL", format!("http://{address}"));

    let names = server.names();
    for Provider { name, base_url, keys, .. } in PROVIDERS.iter().filter(|p| names.contains(p.name))
    {
        command.env(base_url, format!("http://{address}/{name}"));
        // SDKs refuse to start without a key, and a CI job that only replays has none.
        let is_live = server.upstreams.names().any(|live| live == *name);
        if let Some(key) = keys.first().filter(|_| !is_live && first_set(keys).is_none()) {
            command.env(key, "replay");
        }
    }
    let live = server.upstreams.named(Some(bedrock::NAME));
    if names.contains(bedrock::NAME) && live.is_none_or(|live| live.bedrock_key.is_some()) {
        bedrock::make_sign(&mut command);
    }
    if first_set(&["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]).is_some() {
        let direct = match first_set(&["no_proxy", "NO_PROXY"]) {
            Some(all) if all == "*" => all,
            Some(hosts) => format!("{hosts},{}", address.ip()),
            None => address.ip().to_string(),
        };
        command.env("no_proxy", &direct).env("NO_PROXY", &direct);
    }
    command.spawn().map(Some).with_context(|| format!("cannot run {}", program.display()))
}

/// How the command ended.
#[derive(Clone, Copy)]
pub struct Exit {
    pub code: u8,
    /// Whether it was told to stop, so that even a status of 0 does not mean that it did all.
    pub was_stopped: bool,
}

/// A signal is passed on, and the server stays up for the clean-up.
pub async fn wait(mut child: Child, signals: &mut Signals) -> io::Result<Exit> {
    let (id, mut was_stopped) = (child.id(), false);
    let lose_patience = async {
        let stop = signals.next().await;
        was_stopped = true;
        let ask = async {
            if stop == Stop::Interrupt {
                sleep(INTERRUPT_GRACE).await;
            }
            pass_on(stop, id);
            sleep(STOP_GRACE).await;
        };
        tokio::select! {
            () = ask => {}
            _ = signals.next() => {}
        }
    };
    tokio::select! {
        biased;
        () = lose_patience => child.start_kill()?,
        _ = child.wait() => {}
    }
    Ok(Exit { code: code(child.wait().await?), was_stopped })
}

fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address {
        _ if !address.ip().is_unspecified() => {}
        SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
    }
    address
}

#[cfg(unix)]
fn pass_on(stop: Stop, id: Option<u32>) {
    use rustix::process::{Pid, Signal, kill_process};

    if let Some(pid) = id.and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
        // If this fails, the command is killed a little later.
        let _ = kill_process(pid, if stop == Stop::Interrupt { Signal::INT } else { Signal::TERM });
    }
}

#[cfg(not(unix))]
fn pass_on(_: Stop, _: Option<u32>) {}

/// As a shell would report it.
fn code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return u8::try_from(128 + signal).unwrap_or(u8::MAX);
    }
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX)
}
