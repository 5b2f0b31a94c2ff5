//! Points the command after `--` at the gateway, with no change to anyone's settings.

use std::env;
use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use tokio::process::Command;

use crate::server::variables::first_set;

const PLACEHOLDER: &str = "wirefold";
const BASE_URLS: [(&str, &str); 4] = [
    ("WIREFOLD_URL", ""),
    ("ANTHROPIC_BASE_URL", ""),
    ("GOOGLE_GEMINI_BASE_URL", ""),
    ("OPENAI_BASE_URL", "/v1"),
];
/// Keys that a client would prefer to ours, and switches that would lead it past the gateway.
const DETOURS: [&str; 8] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_VERTEX",
    "GOOGLE_API_KEY",
    "GOOGLE_GENAI_USE_GCA",
    "GOOGLE_GENAI_USE_VERTEXAI",
];

pub struct Launch<'a> {
    words: &'a [OsString],
    /// The program's name, without its folder or extension.
    agent: &'a str,
    key: String,
    upstream_key_variables: Vec<String>,
}

impl<'a> Launch<'a> {
    pub fn new(
        words: &'a [OsString],
        client_key: Option<String>,
        upstream_key_variables: Vec<String>,
    ) -> anyhow::Result<Self> {
        let agent = words.first().and_then(|it| Path::new(it).file_stem()?.to_str()).unwrap_or("");
        if agent == "gemini" {
            check_gemini_settings()?;
        }
        let key = client_key.unwrap_or_else(|| PLACEHOLDER.to_owned());
        Ok(Self { words, agent, key, upstream_key_variables })
    }

    pub fn prepare(&self, command: &mut Command, address: SocketAddr) {
        if let ("codex", [program, arguments @ ..]) = (self.agent, self.words) {
            *command = Command::new(program);
            command.args(codex_arguments(arguments, address));
        }
        for name in self.upstream_key_variables.iter().map(String::as_str).chain(DETOURS) {
            command.env_remove(name);
        }
        command.envs(BASE_URLS.map(|(name, path)| (name, format!("http://{address}{path}"))));
        // Claude Code asks before it uses an API key, and on a "no" sends its own login.
        let is_claude = self.agent == "claude";
        let anthropic = if is_claude { "ANTHROPIC_AUTH_TOKEN" } else { "ANTHROPIC_API_KEY" };
        command.envs([anthropic, "GEMINI_API_KEY", "OPENAI_API_KEY"].map(|it| (it, &self.key)));
        command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");

        let proxies =
            ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"];
        let direct = first_set(&["no_proxy", "NO_PROXY"]);
        if first_set(&proxies).is_some() && direct.as_deref() != Some("*") {
            let direct = direct.map_or(String::new(), |it| it + ",") + &address.ip().to_string();
            command.env("NO_PROXY", &direct).env("no_proxy", &direct);
        }
    }
}

/// Codex ignores `OPENAI_BASE_URL`. It also forgets each `-c` before a subcommand if one follows it, so
/// ours stand beside the user's last.
fn codex_arguments(own: &[OsString], address: SocketAddr) -> Vec<OsString> {
    let provider = format!(
        "model_providers.wirefold={{name=\"wirefold\",base_url=\"http://{address}/v1\",\
         env_key=\"OPENAI_API_KEY\",wire_api=\"responses\"}}"
    );
    let ours = ["-c", "model_provider=wirefold", "-c", &provider].map(OsString::from);
    let options: Vec<_> = own.iter().take_while(|word| *word != "--").collect();
    let is_setting = |word: &&OsString| {
        word.to_str().is_some_and(|word| word.starts_with("-c") || word.starts_with("--config"))
    };
    let (before, after) = own.split_at(options.iter().rposition(is_setting).unwrap_or(0));
    [before, &ours, after].concat()
}

/// Only a file can tell Gemini CLI to use a key. Signed in any other way, it would talk to Google.
fn check_gemini_settings() -> anyhow::Result<()> {
    let home = env::var_os("GEMINI_CLI_HOME").map(PathBuf::from).or_else(env::home_dir);
    let file = home.context("there is no home folder")?.join(".gemini/settings.json");
    // The files may have comments, so they are searched and not parsed.
    let chooses_key = |file: &Path| {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        text.replace(char::is_whitespace, "").contains(r#""selectedType":"gemini-api-key""#)
    };
    ensure!(
        chooses_key(&file) || chooses_key(Path::new(".gemini/settings.json")),
        r#"Gemini CLI needs this in {}: {{"security": {{"auth": {{"selectedType": "gemini-api-key"}}}}}}"#,
        file.display()
    );
    Ok(())
}
