//! A mistake in the file stops start-up, and names its line.

use crate::*;

const FILE: &str =
    "[upstreams.a]\nurl = 'http://127.0.0.1:1'\n#\n\n[[routes]]\nmodel = '*'\nto = ['a']\n";

#[tokio::test]
async fn each_mistake_is_told_with_its_line_and_without_any_key() {
    for (right, wrong, line, words) in [
        ("#", "key = 'sk-secret'", 3, "unknown field `key`"),
        ("#", "key_env = 'sk-secret'", 3, "is not set"),
        ("#", "key_env = 'MISSING'", 3, "MISSING is not set"),
        ("#", "target = 'claude'", 3, "unknown target"),
        ("#", "headers = {'a b' = 'sk-secret'}", 3, "header name"),
        ("#", "headers = {a = 'sk-secret}", 3, ""),
        ("#", "patch = [1]", 3, "object"),
        ("#", "idle_timeout = -1", 3, "seconds"),
        ("#", "open_reasoning = true", 3, "needs markup"),
        ("http://", "sk-secret@", 2, "http://"),
        ("['a']", "['a', 'b/m']", 7, "no [upstreams.b]"),
        ("['a']", "[]", 7, "empty"),
        ("'*'", "''", 6, "empty"),
        ("model = '*'", "", 5, "missing field `model`"),
    ] {
        let file = file_of(FILE.replace(right, wrong));
        let Exit { code, stdout, log } = Exit::of(serve(&["--config"]).arg(file.path())).await;
        assert_eq!((code, &*stdout), (Some(2), ""), "{wrong}");
        assert!(log.contains(&format!("line {line}: ")) && log.contains(words), "{wrong}: {log}");
        assert!(!log.contains("secret"), "{log}");
    }
}

#[tokio::test]
async fn a_file_from_windows_is_no_mistake() {
    let server = configured(&format!("\u{feff}{}", FILE.replace('\n', "\r\n"))).await;
    assert_eq!(server.stop().await.code, Some(0));
}
