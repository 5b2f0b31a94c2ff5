//! Looking at many exchanges at once: a HAR file, a cassette, or a folder of tapes.

use std::fs;
use std::path::Path;

use crate::support::*;

async fn texts(path: &Path) -> Exit {
    Exit::of(wirefold("collapse").arg(path).args(["--format", "text"])).await
}

#[tokio::test]
async fn collapse_prints_each_answer_in_a_cassette_or_har_file() {
    let windows = tempfile::NamedTempFile::new().unwrap();
    for file in cassettes() {
        let text = fs::read_to_string(&file).unwrap();
        fs::write(&windows, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        for file in [&file, windows.path()] {
            let exit = texts(file).await;
            assert_eq!((exit.code, exit.stdout.as_str()), (Some(0), "Héllo\nHéllo\n"), "{file:?}");
        }
    }
    assert!(texts(&cassettes()[0]).await.log.contains("passed over 1 that no model answered"));
}

#[tokio::test]
async fn an_answer_that_was_not_saved_is_a_flaw() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let har = fs::read_to_string(&cassettes()[0]).unwrap();
    fs::write(&file, har.replacen("\"text\": \"data:", "\"other\": \"data:", 1)).unwrap();
    let exit = texts(file.path()).await;
    assert_eq!((exit.code, exit.stdout.as_str()), (Some(1), "Héllo\n"));
    assert!(exit.log.contains("#1: the response's body was not saved"), "{}", exit.log);
}

#[tokio::test]
async fn collapse_and_export_take_a_folder_with_its_scopes() {
    let (dir, whole) = (tempdir().unwrap(), [HELLO, STOP, DONE].concat());
    let asked = r#"{"messages":[{"role":"user","content":"Hi"}]}"#;
    record_run(dir.path(), &[["", asked, SSE, &whole], ["a", asked, SSE, HELLO]]).await;
    fs::write(dir.path().join("a/notes.json"), "{}").unwrap();
    let exit = texts(dir.path()).await;
    assert_eq!((exit.code, exit.stdout.as_str()), (Some(1), "Héllo\nHéllo\n"));
    assert!(exit.log.contains("a/001.json: truncated"), "{}", exit.log);
    let exit = Exit::of(wirefold("export").arg(dir.path())).await;
    assert!(exit.stdout.contains("Héllo") && exit.log.contains("a/001.json"), "{}", exit.log);
}

#[tokio::test]
async fn inspect_reports_on_each_answer_in_a_cassette_or_har_file() {
    for file in cassettes() {
        let exit = Exit::of(wirefold("inspect").arg(&file)).await;
        assert_eq!((exit.code, exit.stdout.matches("verdict: ").count()), (Some(0), 2));
        assert!(exit.stdout.contains(&format!("{}#2", file.display())), "{}", exit.stdout);
    }
}

#[tokio::test]
async fn inspect_shows_times_only_if_the_recording_has_them() {
    for file in cassettes() {
        let has_times = file.ends_with("browser.har");
        let shown = Exit::of(wirefold("inspect").arg(&file)).await.stdout;
        for sign in [" time", "first token", " ms"] {
            assert_eq!(shown.contains(sign), has_times, "{sign:?} in {shown}");
        }
    }
}
