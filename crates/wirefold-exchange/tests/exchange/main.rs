//! Exchanges, as a gateway and its clients see them.

mod clients;
#[expect(dead_code, reason = "its main")]
#[path = "../../examples/gateway.rs"]
mod gateway;
mod over_http;
mod replies;
mod signatures;
mod tools;

use serde_json::{Value, json};
use wirefold::Dialect;
use wirefold_exchange::Target;

#[test]
fn each_issuer_gets_its_signatures_back_and_no_other_target_does() {
    for target in Target::ALL {
        let step = signatures::signed_step(target.dialect().parse().unwrap());
        assert_eq!(signatures::check(&step), Ok(true), "{target}");
    }
    for path in testkit::files_under(&testkit::corpus("cases")) {
        let checked = signatures::check(&std::fs::read(&path).unwrap());
        assert!(checked.is_ok(), "{}: {checked:?}", path.display());
    }
}

/// A server's stream with these blocks.
fn answer(dialect: Dialect, blocks: Value, stop: &str) -> wirefold::Encoded {
    let usage = json!({"input_tokens": 9, "output_tokens": 4});
    let choices = [json!({"stop": stop, "blocks": blocks})];
    let result = json!({"outcome": "complete", "id": "r1", "model": "served", "choices": choices, "usage": usage});
    wirefold::Encoder::new(dialect).encode(&serde_json::from_str(&result.to_string()).unwrap())
}

fn call(name: &str, arguments: &str) -> Value {
    json!({"type": "tool_call", "id": format!("call_{}", name.len()), "name": name, "arguments": arguments})
}
