//! What a transcoder holds, and whether its time is linear.

use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use wirefold::{Dialect, Transcoder};

const TEXT: usize = 60_000_000;
const PIECE: usize = 1000;

pub fn print() {
    println!("| Target | Peak memory over 60 MB of text | Time for 20,000 usage keys over 2,000 |");
    println!("|---|--:|--:|");
    for &target in Dialect::ALL {
        let mut child = Command::new(env::current_exe().unwrap());
        let held = child.args(["hold", target.name()]).output().unwrap().stdout;
        let growth = seconds_for_keys(20_000, target) / seconds_for_keys(2_000, target);
        println!("| {target} | {} | {growth:.1} |", str::from_utf8(&held).unwrap().trim());
    }
}

/// Prints how far resident memory rose, less the output that had not been handed over. Linux only.
pub fn hold(target: Dialect) {
    let text = "x".repeat(PIECE);
    let event = format!("data: {{\"choices\":[{{\"delta\":{{\"content\":\"{text}\"}}}}]}}\n\n");
    let (before, mut out) = (peak_bytes(), Vec::new());
    let mut transcoder = Transcoder::new(target);
    for _ in 0..TEXT / PIECE {
        transcoder.push(event.as_bytes(), &mut out);
        out.clear();
    }
    transcoder.push(b"data: [DONE]\n\n", &mut out);
    assert_eq!(transcoder.finish(&mut out).result.text().len(), TEXT);
    println!("{:.2}", (peak_bytes() - before - out.len()) as f64 / TEXT as f64);
}

fn peak_bytes() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<usize>().unwrap() << 10
}

fn seconds_for_keys(count: usize, target: Dialect) -> f64 {
    let choices = r#""choices":[{"delta":{"content":"x"}}]"#;
    let event = |n| format!("data: {{{choices},\"usage\":{{\"prompt_tokens\":1,\"k{n}\":1}}}}\n\n");
    let stream = (0..count).map(event).collect::<String>() + "data: [DONE]\n\n";
    let pass = |_| {
        let (start, mut transcoder, mut out) =
            (Instant::now(), Transcoder::new(target), Vec::new());
        transcoder.push(stream.as_bytes(), &mut out);
        transcoder.finish(&mut out);
        start.elapsed().as_secs_f64()
    };
    (0..9).map(pass).fold(f64::INFINITY, f64::min)
}
