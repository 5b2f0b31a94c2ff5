//! The line that each exchange gets.

use crate::support::*;

/// The log of recording `stream`, which replaying it must repeat.
async fn log_of(stream: &str) -> String {
    let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
    let server = Wirefold::record(dir.path(), &upstream.url).await;
    upstream.answer_through(&server, "{}", SSE, stream).await;
    let log = server.stop().await.log;
    let server = Wirefold::replay(dir.path()).await;
    server.ask("/chat", "{}").await.text().await;
    assert_eq!((log.lines().count(), &server.stop().await.log), (1, &log));
    log
}

#[tokio::test]
async fn it_has_status_dialect_model_tokens_time_and_outcome() {
    let log = log_of(&[HELLO, STOP, DONE].concat()).await;
    let start = "wirefold: 200 POST /chat: openai-chat, m1, 9 tokens in, 2 out, first token at ";
    assert!(log.starts_with(start) && log.contains(" ms, complete ("), "{log}");
}

#[tokio::test]
async fn it_shows_a_dropped_sample_and_a_harmony_note_as_plain_text() {
    let markup = HELLO.replace("Héllo", "<|channel|>nonsense<|message|>a<|end|>");
    let markup = markup.replace("m1", r"\u001b[2J\nforged");
    let log = log_of(&[&markup, "data: {oops\n\n", STOP, DONE].concat()).await;
    assert!(log.contains("dropped \"{oops\"") && log.contains("harmony left unparsed: "), "{log}");
    assert!(!log.contains('\u{1b}'));
}
