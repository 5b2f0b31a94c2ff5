//! The body of the `request` fuzz target.
//!
//! The input is either a request or the choices that build one. Each text and payload
//! of a built request is unique, so that it can be looked for in the translation.

use arbitrary::{Result, Unstructured};
use serde_json::{Value, json};
use wirefold_request::{
    ErrorKind, Finding, FindingKind, Limits, Options, Provider, Target, Translation,
};

/// The first four bytes choose the limits and options, and which of the two the rest is.
pub fn check(data: &[u8]) {
    let Some((&[provider, images, bytes, mode], rest)) = data.split_first_chunk() else { return };
    let limits = Limits::new(Provider::ALL[usize::from(provider) % Provider::ALL.len()])
        .with_max_images(if images < 128 { usize::from(images % 16) } else { 1000 })
        .with_max_image_bytes(if bytes < 16 { 24 } else { 1 << 20 });
    if mode % 2 == 0 {
        check_any(rest, &limits, mode);
        return;
    }

    let mut builder = Builder { choices: Unstructured::new(rest), contents: Vec::new() };
    let Ok(request) = builder.request() else { return };
    let mut request = request.to_string();
    if provider >= 128 {
        request = request.replace('/', "\\/").replace('+', "\\u002B");
    }
    if let Some(translation) = check_any(request.as_bytes(), &limits, mode) {
        let output = serde_json::from_str::<Value>(&translation.request).unwrap().to_string();
        for (path, content) in &builder.contents {
            let is_kept = output.matches(content).count() == 1;
            assert!(is_kept || is_reported_lost(&translation, path), "{path} is lost: {request}");
        }
    }
}

fn check_any(request: &[u8], limits: &Limits, mode: u8) -> Option<Translation> {
    let is_json = str::from_utf8(request)
        .is_ok_and(|text| serde_json::from_str::<&serde_json::value::RawValue>(text).is_ok());
    let findings = match wirefold_request::check(request, limits) {
        Ok(findings) => findings,
        Err(error) => {
            assert!(error.offset() <= request.len() as u64);
            if error.kind() != ErrorKind::TooDeep {
                assert_eq!(error.kind() == ErrorKind::UnknownShape, is_json, "{error}");
            }
            return None;
        }
    };
    assert!(is_json);
    let blocked = findings.iter().any(|finding| finding.is_blocking());
    assert!(!blocked || wirefold_request::translate(request, limits).is_err());

    let once = wirefold_request::repair(request, limits).unwrap();
    assert_eq!(once.reports.is_empty(), once.request.as_bytes() == request);
    assert_eq!(once.reports.is_empty(), once.fixed.is_empty());
    let twice = wirefold_request::repair(once.request.as_bytes(), limits).unwrap();
    assert_eq!((&twice.request, &twice.findings), (&once.request, &once.findings));
    assert!(twice.fixed.is_empty());

    assert_omitting_is_enough(request, limits);

    let mut options = Options::new(limits.clone())
        .with_repair(true)
        .with_omit(mode & 2 != 0)
        .with_target(if mode & 4 == 0 { Target::OpenAi } else { Target::Compatible });
    if mode & 8 != 0 {
        options = options.with_model("\"a\"\n");
    }
    let translation = match wirefold_request::translate_with(request, &options) {
        Ok(translation) => translation,
        Err(error) => {
            let is_about_media =
                |it: &Finding| it.is_blocking() && it.kind <= FindingKind::ImageCount;
            assert!(mode & 2 == 0 || !error.findings().iter().any(is_about_media), "{error}");
            return None;
        }
    };
    let after = wirefold_request::check(translation.request.as_bytes(), limits).unwrap();
    assert!(!after.iter().any(|f| f.is_blocking()), "a sound request became unsound: {after:?}");
    if let Ok(output) = serde_json::from_str(&translation.request) {
        assert_calls_are_answered(&output);
        assert!(mode & 8 == 0 || output["model"] == "\"a\"\n");
        let mut later = output["messages"].as_array().unwrap().iter().skip(1);
        assert!(mode & 4 == 0 || later.all(|message| message["role"] != "system"));
    }
    if let Ok(input) = serde_json::from_slice::<Value>(request) {
        assert!(findings.iter().all(|finding| input.pointer(&finding.path).is_some()));
        assert!(translation.reports.iter().all(|report| input.pointer(&report.path).is_some()));
    }
    Some(translation)
}

/// No block is refused after omitting, and omitting again changes nothing.
fn assert_omitting_is_enough(request: &[u8], limits: &Limits) {
    let options = Options::new(limits.clone()).with_omit(true);
    let once = wirefold_request::repair_with(request, &options).unwrap();
    let findings = wirefold_request::check(once.request.as_bytes(), limits).unwrap();
    assert_eq!(findings, once.findings);
    assert!(findings.iter().all(|f| !f.is_blocking() || f.path.is_empty()), "{findings:?}");
    let twice = wirefold_request::repair_with(once.request.as_bytes(), &options).unwrap();
    assert_eq!(twice.request, once.request);
}

/// OpenAI's rule: tool messages answer each call, straight after it, and appear nowhere else.
fn assert_calls_are_answered(output: &Value) {
    let mut waiting = Vec::new();
    for message in output["messages"].as_array().unwrap() {
        if message["role"] == "tool" {
            waiting.remove(waiting.iter().position(|&id| id == &message["tool_call_id"]).unwrap());
        } else {
            assert!(waiting.is_empty());
            let calls = message["tool_calls"].as_array().into_iter().flatten();
            waiting = calls.map(|call| &call["id"]).collect();
        }
    }
    assert!(waiting.is_empty());
}

/// Only a report of a loss excuses one: content that was moved or tidied must still be there.
fn is_reported_lost(translation: &Translation, path: &str) -> bool {
    translation.reports.iter().any(|report| {
        let below = path.strip_prefix(&report.path);
        below.is_some_and(|below| below.is_empty() || below.starts_with('/'))
            && (report.reason.contains("dropped") || report.reason.contains("by a note"))
    })
}

struct Builder<'a> {
    choices: Unstructured<'a>,
    /// The path of each block that has content, and what to look for in the output.
    contents: Vec<(String, String)>,
}

impl Builder<'_> {
    fn request(&mut self) -> Result<Value> {
        let system = self.content("/system", 1)?;
        let mut messages = Vec::new();
        while !self.choices.is_empty() && messages.len() < 6 {
            let roles = ["user", "assistant", "user", "assistant", "user", "system", "critic"];
            let role = *self.choices.choose(&roles)?;
            let content = self.content(&format!("/messages/{}/content", messages.len()), 3)?;
            messages.push(json!({"role": role, "content": content}));
        }
        Ok(json!({"system": system, "messages": messages}))
    }

    fn content(&mut self, path: &str, depth: u8) -> Result<Value> {
        if depth == 0 || self.choices.ratio(1, 5)? {
            return Ok(self.text(path));
        }
        let len = self.choices.int_in_range(0..=4)?;
        (0..len).map(|index| self.block(&format!("{path}/{index}"), depth - 1)).collect()
    }

    fn block(&mut self, path: &str, depth: u8) -> Result<Value> {
        let id = *self.choices.choose(&["a", "b", "wf-c-2E0"])?;
        let below = |key| format!("{path}/{key}");
        Ok(match self.choices.int_in_range(0..=11)? {
            0 => json!({"type": "text", "text": self.text(path), "cache_control": {}}),
            1 => json!({"type": "text", "text": ""}),
            2 | 3 => {
                json!({"type": "image", "source": self.base64(path, b"GIF89a\x01\0\x01\0\0\0\0,")?})
            }
            4 => json!({"type": "image", "source": {"type": "url", "url": self.text(path)}}),
            5 => {
                json!({"type": "document", "title": self.text(path), "source": self.base64(path, b"%PDF-")?})
            }
            6 => {
                let kind = *self.choices.choose(&["text", "file"])?;
                let key = if kind == "text" { "data" } else { "file_id" };
                json!({"type": "document", "source": {"type": kind, key: self.text(path)}})
            }
            7 => {
                let content = self.content(&below("source/content"), depth)?;
                json!({"type": "document", "source": {"type": "content", "content": content}})
            }
            8 => {
                json!({"type": "tool_use", "id": id, "name": "f", "input": {"a": self.text(path)}})
            }
            9 => json!({"type": "thinking", "thinking": self.text(path)}),
            _ => {
                let kind =
                    *self.choices.choose(&["tool_result", "tool_result", "search_result"])?;
                let content = self.content(&below("content"), depth)?;
                json!({"type": kind, "tool_use_id": id, "content": content})
            }
        })
    }

    fn text(&mut self, path: &str) -> Value {
        let text = format!("<{}>", self.contents.len());
        self.contents.push((path.into(), text.clone()));
        text.into()
    }

    fn base64(&mut self, path: &str, header: &[u8]) -> Result<Value> {
        let file = [header, b"\xff\xfe\xfb\xef\xbe", &self.contents.len().to_be_bytes()].concat();
        let data = base64_simd::STANDARD.encode_to_string(file);
        self.contents.push((path.into(), format!(",{data}\"")));
        let data = match self.choices.int_in_range(0..=5)? {
            0 => data.replace('/', "_").replace('+', "-").replace('=', ""),
            1 => format!("data:image/png;base64,{}\r\n{}", &data[..7], &data[7..]),
            _ => data,
        };
        let mime = *self.choices.choose(&["image/gif", "application/pdf", "image/png"])?;
        Ok(json!({"type": "base64", "media_type": mime, "data": data}))
    }
}

#[test]
fn built_requests() {
    testkit::run_seeded(600, &[], check);
}

#[test]
fn corpus_requests_with_one_byte_changed() {
    let files = testkit::files_under(&testkit::corpus("requests"));
    let is_request = |name: &str| name.ends_with(".json") && !name.ends_with(".expected.json");
    for file in files.iter().filter(|file| is_request(&file.to_string_lossy())) {
        let request: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        let request = request.to_string().into_bytes();
        testkit::run_seeded(40, &[b"\"", b"\\", b",", b"}", b"=", b" ", b"-"], |data| {
            let mut changed = request.clone();
            let at = usize::from(u16::from_le_bytes([data[2], data[3]])) % changed.len();
            changed[at] = data.get(4).copied().unwrap_or(changed[at]);
            check_any(
                &changed,
                &Limits::new(Provider::OpenAi).with_max_images(data[1].into()),
                data[0],
            );
        });
    }
}
