//! Posts a request and prints the answer as it arrives, whichever dialect it comes in.
//!
//! `cargo run -p wirefold --example reqwest_client -- http://127.0.0.1:11434/api/chat < request.json`
//!
//! For an `https` URL, turn on one of reqwest's TLS features.

use std::error::Error;
use std::io::{self, Write};

use wirefold::{Collapsed, Collapser, Delta, Field, Kind};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let url = std::env::args().nth(1).ok_or("usage: reqwest_client URL < REQUEST")?;
    let request = reqwest::Client::new().post(url).header("content-type", "application/json");
    let response = request.body(io::read_to_string(io::stdin())?).send().await?;
    print_live(response, io::stdout()).await?;
    Ok(())
}

/// Prints text and tool calls as they come, and fails unless the response was whole.
pub async fn print_live(
    mut response: reqwest::Response,
    mut out: impl Write,
) -> Result<Collapsed, Box<dyn Error>> {
    let (mut collapser, mut fresh) = (Collapser::detect(), String::new());
    while let Some(chunk) = response.chunk().await? {
        collapser.push_with(&chunk, |delta| show(delta, &mut fresh));
        write!(out, "{}", std::mem::take(&mut fresh))?;
        out.flush()?;
    }
    let result = collapser.finish_with(|delta| show(delta, &mut fresh));
    writeln!(out, "{fresh}")?;
    Ok(result.into_whole()?)
}

fn show(delta: Delta<'_>, out: &mut String) {
    // Control characters could steer the terminal.
    let printable = |c: &char| !c.is_control() || matches!(c, '\n' | '\t');
    match delta {
        Delta::Append { field: Field::Text | Field::Refusal | Field::Arguments, text, .. } => {
            out.extend(text.chars().filter(printable));
        }
        Delta::Start { kind: Kind::ToolCall, name: Some(name), .. } => {
            out.extend(format!("\n{name} ").chars().filter(printable));
        }
        _ => {}
    }
}
