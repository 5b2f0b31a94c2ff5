//! Checks on real streams that each issuer gets its signatures back, and no other target does.
//!
//! `cargo run -p wirefold-exchange --example signatures -- FOLDER...`

#[path = "../tests/exchange/clients.rs"]
mod clients;
#[expect(dead_code, reason = "the tests' own streams")]
#[path = "../tests/exchange/signatures.rs"]
mod signatures;

use std::process::ExitCode;

fn main() -> std::io::Result<ExitCode> {
    let (mut signed, mut failed) = (0, 0);
    for folder in std::env::args().skip(1) {
        for path in testkit::files_under(folder.as_ref()) {
            match signatures::check(&std::fs::read(&path)?) {
                Ok(is_signed) => signed += usize::from(is_signed),
                Err(why) => {
                    println!("{}: {why}", path.display());
                    failed += 1;
                }
            }
        }
    }
    println!("{signed} streams had their signatures back, and {failed} did not");
    Ok(ExitCode::from(u8::from(signed == 0 || failed > 0)))
}
