//! One module for each subcommand.

mod check;
mod collapse;
mod completions;
mod encode;
mod export;
mod import;
mod inspect;
mod names;
mod record;
mod replay;
mod serve;
mod sniff;
mod transcode;
mod translate;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Collapse(collapse::Args),
    Inspect(inspect::Args),
    Encode(encode::Args),
    Transcode(transcode::Args),
    Serve(serve::Args),
    Record(record::Args),
    Replay(replay::Args),
    Import(import::Args),
    Export(export::Args),
    Sniff(sniff::Args),
    Check(check::Args),
    Translate(translate::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Collapse(args) => collapse::run(args),
            Self::Inspect(args) => inspect::run(args),
            Self::Encode(args) => encode::run(args),
            Self::Transcode(args) => transcode::run(args),
            Self::Serve(args) => serve::run(args),
            Self::Record(args) => record::run(args),
            Self::Replay(args) => replay::run(args),
            Self::Import(args) => import::run(args),
            Self::Export(args) => export::run(args),
            Self::Sniff(args) => sniff::run(args),
            Self::Check(args) => check::run(args),
            Self::Translate(args) => translate::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
