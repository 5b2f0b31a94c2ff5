//! Gives a target its dictionary and seeds, which cargo-fuzz has no setting for.

use std::env;
use std::path::Path;
use std::process::{self, Command};

/// Set in the restarted process, and so in any workers that libFuzzer starts from it.
const APPLIED: &str = "WIREFOLD_FUZZ_DEFAULTS_APPLIED";

/// Restarts the target with `dictionaries/NAME.dict` and `seeds/NAME` on its command line, the
/// only place where libFuzzer looks. A `-dict` of the caller's own comes later, and wins.
pub fn apply() {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    // Reproducing a crash names a file, and minimising a corpus must not add to it.
    let is_fuzzing = arguments.last().is_some_and(|last| Path::new(last).is_dir())
        && !arguments.iter().any(|argument| argument.to_string_lossy().contains("merge="));
    if !is_fuzzing || env::var_os(APPLIED).is_some() {
        return;
    }

    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    // These two read the same input.
    let name = env!("CARGO_BIN_NAME").replace("transcode", "collapse");
    let dictionary = root.join(format!("dictionaries/{name}.dict"));
    let seeds = root.join("seeds").join(name);
    let mut command = Command::new(env::current_exe().expect("the target's own path"));
    command
        .env(APPLIED, "1")
        .args(dictionary.exists().then(|| format!("-dict={}", dictionary.display())))
        // Quick inputs get more turns, which doubles the runs of the targets that read streams.
        .arg("-entropic_scale_per_exec_time=1")
        .args(arguments)
        // libFuzzer writes only to the first folder, so the seeds stay as they are.
        .args(seeds.exists().then_some(seeds));
    process::exit(restart(command).expect("restarting the target"));
}

#[cfg(unix)]
fn restart(mut command: Command) -> std::io::Result<i32> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

#[cfg(not(unix))]
fn restart(mut command: Command) -> std::io::Result<i32> {
    Ok(command.status()?.code().unwrap_or(1))
}
