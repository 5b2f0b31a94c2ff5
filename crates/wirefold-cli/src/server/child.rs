//! The command after `--`.

use std::ffi::OsString;
use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::Context;
use tokio::process::{Child, Command};
use tokio::time::sleep;

use super::signals::{Signals, Stop};

/// Ctrl-C reaches the command too, and a second interrupt would spoil its own clean-up.
const INTERRUPT_GRACE: Duration = Duration::from_secs(1);
/// How long a command that was asked to stop may take, before it is killed.
const STOP_GRACE: Duration = Duration::from_secs(5);

/// The command that `words` spell, if there are any.
pub fn command(words: &[OsString]) -> Option<Command> {
    let (program, arguments) = words.split_first()?;
    let mut command = Command::new(program);
    command.args(arguments);
    Some(command)
}

pub fn spawn(mut command: Command) -> anyhow::Result<Child> {
    command
        .spawn()
        .with_context(|| format!("cannot run {}", command.as_std().get_program().display()))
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
