//! What the command line says.

use std::ffi::OsString;

use crate::tapes::Matching;

#[derive(clap::Args)]
pub struct Options {
    /// The address to listen on; port 0 picks a free one [default: 127.0.0.1:7878, or a free port
    /// with a command]
    #[arg(long, value_name = "ADDR")]
    pub listen: Option<String>,

    /// Log only what goes wrong, not each request or the unused tapes
    #[arg(long, short)]
    pub quiet: bool,

    #[command(flatten)]
    pub matching: Matching,

    /// A host that the command may reach untouched and unrecorded; *.example.com names its
    /// subdomains (repeatable)
    #[arg(long, value_name = "HOST")]
    pub allow: Vec<String>,

    /// A command to run with the server as its proxy. The server stops when the command ends
    #[arg(last = true)]
    pub command: Vec<OsString>,
}

#[derive(Clone, Copy)]
pub enum Mode {
    Record,
    Replay(Replay),
}

#[derive(Clone, Copy, Default)]
pub struct Replay {
    pub speed: f64,
    pub prunes: bool,
}

pub fn parse_speed(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|speed| *speed >= 0.0).ok_or("expected a number, 0 or more")
}
