//! Runs every case in `corpus/requests`.

use std::fs;

use serde_json::{Value, json};
use wirefold_request::{Limits, Options, Provider, check, repair, translate_with};

/// Each case for `command`: its name, its request and what is expected.
fn cases(command: &str) -> Vec<(String, Vec<u8>, Value)> {
    let mut cases = Vec::new();
    for file in testkit::files_under(&testkit::corpus("requests")) {
        let Some(stem) = file.to_str().unwrap().strip_suffix(".expected.json") else { continue };
        let expected: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        if expected["command"] == command {
            cases.push((stem.into(), fs::read(format!("{stem}.json")).unwrap(), expected));
        }
    }
    assert!(!cases.is_empty());
    cases
}

#[test]
fn checks_and_repairs() {
    for (name, request, expected) in cases("check") {
        let mut limits = Limits::new(expected["provider"].as_str().unwrap().parse().unwrap());
        if let Some(max) = expected["max_images"].as_u64() {
            limits = limits.with_max_images(max as usize);
        }
        if let Some(max) = expected["max_image_bytes"].as_u64() {
            limits = limits.with_max_image_bytes(max as usize);
        }
        let findings = check(&request, &limits).unwrap();
        let findings = findings.iter().map(|f| json!({"kind": f.kind.name(), "path": f.path}));
        assert_eq!(findings.collect::<Value>(), expected["findings"], "{name}");

        let repaired = repair(&request, &limits).unwrap().request;
        assert_eq!(repair(repaired.as_bytes(), &limits).unwrap().request, repaired, "{name}");
        let repaired: Value = serde_json::from_str(&repaired).unwrap();
        if let Some(messages) = expected.get("repaired") {
            assert_eq!(&repaired["messages"], messages, "{name}");
        }
        if let Some(whole) = expected.get("repaired_request") {
            assert_eq!(&repaired, whole, "{name}");
        }
    }
}

#[test]
fn translations() {
    for (name, request, mut expected) in cases("translate") {
        let translation = translate_with(&request, &options(&expected["flags"])).unwrap();
        let mut fields: Value = serde_json::from_str(&translation.request).unwrap();
        let messages = fields.as_object_mut().unwrap().remove("messages").unwrap();
        assert_eq!(
            parse_arguments(messages),
            parse_arguments(expected["messages"].take()),
            "{name}"
        );
        assert_eq!(fields, expected["fields"], "{name}");

        let mut reported: Vec<_> = translation.reports.into_iter().map(|r| r.path).collect();
        let mut wanted: Vec<String> = serde_json::from_value(expected["reported"].take()).unwrap();
        reported.sort();
        wanted.sort();
        assert_eq!(reported, wanted, "{name}");
    }
}

fn options(flags: &Value) -> Options {
    let mut flags = flags.as_array().into_iter().flatten().map(|flag| flag.as_str().unwrap());
    let mut options = Options::new(Limits::new(Provider::OpenAi));
    while let Some(flag) = flags.next() {
        options = match flag {
            "--repair" => options.with_repair(true),
            "--omit" => options.with_omit(true),
            "--model" => options.with_model(flags.next().unwrap()),
            "--target" => options.with_target(flags.next().unwrap().parse().unwrap()),
            _ => panic!("unknown flag {flag}"),
        };
    }
    options
}

fn parse_arguments(mut messages: Value) -> Value {
    for message in messages.as_array_mut().unwrap() {
        for call in
            message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten()
        {
            let arguments = &mut call["function"]["arguments"];
            *arguments = serde_json::from_str(arguments.as_str().unwrap()).unwrap();
        }
    }
    messages
}
