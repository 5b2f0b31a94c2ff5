//! A coding agent's request: a system prompt, a dozen tools, and many steps of reading and editing.

use std::hint::black_box;

use serde_json::{Value, json};
use wirefold_request::{
    Client, Options, Sealed, SealedKind, Target, Translation, seal, translate_from, translate_with,
};

const PROSE: &str = "Read a file before you change it, and keep each change small. If a command \
    fails, say what it printed, and do not guess at the \"cause\" until you have looked.\n\n- Prefer \
    the project's own tools to general ones, and ask before you delete anything.\n";
const CODE: &str = include_str!("images.rs");
/// The lengths of results, in turn: most commands print little, and a file is long.
const RESULT_LENS: [usize; 6] = [120, 2400, 60, 600, 7000, 300];

pub const SIZES: [usize; 3] = [50_000, 500_000, 5_000_000];
/// A client, a target, and whether each step has that target's envelope.
const ROUTES: [(Client, Target, bool); 7] = [
    (Client::Anthropic, Target::Compatible, false),
    (Client::Anthropic, Target::Gemini, false),
    (Client::Anthropic, Target::Bedrock, false),
    (Client::OpenAiChat, Target::Anthropic, false),
    (Client::OpenAiResponses, Target::Anthropic, false),
    (Client::Gemini, Target::Responses, false),
    (Client::Anthropic, Target::Responses, true),
];

pub struct Case {
    pub name: String,
    pub request: String,
    client: Client,
    options: Options,
}

impl Case {
    pub fn translate(&self) -> Translation {
        translate_from(self.client, "", black_box(self.request.as_bytes()), &self.options).unwrap()
    }
}

/// A request of about `size` bytes for each route.
pub fn cases(size: usize) -> impl Iterator<Item = Case> {
    ROUTES.into_iter().map(move |(client, target, is_sealed)| Case {
        name: format!("{client} to {target}{}", if is_sealed { ", with envelopes" } else { "" }),
        request: request(client, size, is_sealed.then_some(target)),
        client,
        options: Options::for_target(target).with_model("example-model"),
    })
}

fn request(client: Client, size: usize, issuer: Option<Target>) -> String {
    let mut messages = vec![json!({"role": "user", "content": text(PROSE, 400)})];
    let (system, tools) = (text(PROSE, 8000), (0..12).map(tool).collect::<Value>());
    let mut len = system.len() + tools.to_string().len();
    while len < size {
        let step = step(messages.len() / 2, issuer);
        len += step.iter().map(|message| message.to_string().len()).sum::<usize>();
        messages.extend(step);
    }
    let system = json!([{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]);
    let request = json!({"model": "example-model", "max_tokens": 32_000, "stream": true,
        "system": system, "tools": tools, "messages": messages});
    if client == Client::Anthropic {
        return request.to_string();
    }
    let own = Target::ALL.iter().find(|target| target.speaks(client)).unwrap();
    translate_with(request.to_string().as_bytes(), &Options::for_target(*own)).unwrap().request
}

fn text(source: &str, len: usize) -> String {
    source.chars().cycle().take(len).collect()
}

fn tool(number: usize) -> Value {
    let property = |kind| json!({"type": kind, "description": text(PROSE, 90)});
    let properties = json!({"path": property("string"), "old": property("string"),
        "new": property("string"), "limit": property("integer")});
    json!({"name": format!("tool_{number}"), "description": text(PROSE, 900), "input_schema":
        {"type": "object", "properties": properties, "required": ["path"]}})
}

fn step(number: usize, issuer: Option<Target>) -> [Value; 2] {
    let (id, name) = (format!("toolu_{number:024}"), format!("tool_{}", number % 12));
    let mut input = json!({"path": format!("crates/example/src/file_{number}.rs")});
    if number.is_multiple_of(3) {
        (input["old"], input["new"]) = (text(CODE, 300).into(), text(CODE, 500).into());
    }
    let mut turn = vec![
        json!({"type": "text", "text": text(PROSE, 150)}),
        json!({"type": "tool_use", "id": id, "name": name, "input": input}),
    ];
    if let Some(issuer) = issuer {
        let data = base64_simd::STANDARD.encode_to_string(text(CODE, 900));
        let (kind, signature) = (SealedKind::Redacted, Some(&*data));
        let envelope =
            seal(issuer, &[Sealed { kind, signature, id: Some("rs_1"), ..Sealed::default() }]);
        turn.insert(0, json!({"type": "thinking", "thinking": "", "signature": envelope}));
    }
    let printed = text(CODE, RESULT_LENS[number % RESULT_LENS.len()]);
    let result = json!({"type": "tool_result", "tool_use_id": id, "content": printed});
    [json!({"role": "assistant", "content": turn}), json!({"role": "user", "content": [result]})]
}
