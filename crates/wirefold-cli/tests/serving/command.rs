//! The command after `--`.

use crate::*;

/// Runs `echo` under an agent's name, to see what the agent would be given.
async fn run_as(agent: &str, arguments: &[&str], home: &std::path::Path) -> Exit {
    let (program, upstream) = (home.join(agent), Upstream::new().await);
    let _ = std::os::unix::fs::symlink("/bin/echo", &program);
    let mut command = serve(&["--upstream", &upstream.url, "--"]);
    Exit::of(command.arg(program).args(arguments).env("HOME", home)).await
}

/// Holds the server open with a command that says where that is, and then runs `script`.
async fn hold(command: &mut Command, script: &str) -> (Wirefold, std::io::PipeWriter) {
    let (reader, writer) = std::io::pipe().unwrap();
    let script = format!("echo listening on $ANTHROPIC_BASE_URL; cat; {script}");
    (Wirefold::start(command.stdin(reader).args(["--", "sh", "-c", &script])).await, writer)
}

#[tokio::test]
async fn standard_output_holds_only_what_the_command_wrote() {
    assert_eq!(run_as("claude", &["{}"], tempdir().unwrap().path()).await.stdout, "{}\n");
}

#[tokio::test]
async fn a_command_gets_base_urls_and_placeholders_and_the_terminal_to_itself() {
    let upstream = Upstream::new().await;
    let mut command = serve(&["--upstream", &upstream.url, "--key-env", "FIRST_KEY"]);
    let (server, holding) = hold(command.env("OPENAI_API_KEY", "sk-real"), "env; exit 3").await;
    let (address, _stream) = (server.address, open_stream(&server, &upstream).await);
    drop(holding);
    let Exit { code, stdout, log } = server.exit().await;
    assert_eq!((code, &*log), (Some(3), ""));
    assert!(stdout.contains(&format!("OPENAI_BASE_URL=http://{address}/v1\n")));
    assert!(stdout.contains(&format!("ANTHROPIC_BASE_URL=http://{address}\n")));
    assert!(stdout.contains("OPENAI_API_KEY=wirefold\n"));
    assert!(!["sk-first", "sk-real", "PROXY"].iter().any(|it| stdout.contains(it)), "{stdout}");
}

#[tokio::test]
async fn a_stream_that_outlives_the_command_is_in_the_log_file() {
    let (upstream, file) = (Upstream::new().await, file_of(""));
    let mut command = serve(&["--upstream", &upstream.url, "--log"]);
    let (server, holding) = hold(command.arg(file.path()), "true").await;
    let _stream = open_stream(&server, &upstream).await;
    drop(holding);
    server.exit().await;
    assert_eq!(log_lines(&std::fs::read_to_string(file).unwrap())[0]["outcome"], "abandoned");
}

#[tokio::test]
async fn codex_gets_a_provider_beside_its_own_settings() {
    let exit = run_as("codex", &["exec", "-c", "a=1", "Hi"], tempdir().unwrap().path()).await;
    assert!(exit.stdout.contains("exec -c model_provider=wirefold -c model_providers.wirefold={"));
    assert!(exit.stdout.ends_with("} -c a=1 Hi\n"));
}

#[tokio::test]
async fn gemini_cli_starts_once_its_settings_have_what_was_printed() {
    let home = tempdir().unwrap();
    let exit = run_as("gemini", &[], home.path()).await;
    assert_eq!(exit.code, Some(2));
    let (file, json) = exit.log.split_once(" in ").unwrap().1.split_once(": ").unwrap();
    std::fs::create_dir(home.path().join(".gemini")).unwrap();
    std::fs::write(file, json).unwrap();
    assert_eq!(run_as("gemini", &[], home.path()).await.code, Some(0));
}
