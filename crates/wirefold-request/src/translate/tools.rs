//! `tools` and `tool_choice`.

use json_shape::Value;

use super::output::{Json, Members};
use super::report::Reports;
use crate::lookup::Lookup;

const MAX_NAME_CHARS: usize = 64;

pub(super) fn convert<'a>(request: Value<'a>, reports: &mut Reports) -> Members<'a> {
    let (kept, dropped): (Vec<_>, Vec<_>) =
        reports.list(request.given("tools")).partition(|tool| is_function(*tool));
    for &tool in &dropped {
        reports.add(tool, "dropped: only a custom tool with a name can become a function");
    }
    let choice = request.given("tool_choice");
    if kept.is_empty() {
        if let Some(choice) = choice {
            reports.add(choice, "dropped: there are no tools to choose from");
        }
        return Vec::new();
    }
    let functions = kept.iter().map(|&tool| function(tool, reports)).collect();
    let mut fields = vec![("tools", Json::Array(functions))];
    let Some(choice) = choice else { return fields };

    let name = choice.get_str("name");
    let is_among = |tools: &[Value<'_>]| tools.iter().any(|tool| tool.get_str("name") == name);
    match convert_choice(choice) {
        Some((_, true)) if is_among(&dropped) && !is_among(&kept) => {
            reports.add(choice, "dropped: the tool that it names was dropped");
        }
        Some((converted, names_a_tool)) => {
            let used = ["type", "disable_parallel_tool_use", "name"];
            reports.other_keys(choice, if names_a_tool { &used } else { &used[..2] });
            fields.push(("tool_choice", converted));
        }
        None => reports.add(choice, "dropped: it is not a known kind of tool choice"),
    }
    if choice.given("disable_parallel_tool_use").is_some_and(Value::is_true) {
        fields.push(("parallel_tool_calls", Json::Literal("false")));
    }
    fields
}

fn is_function(tool: Value<'_>) -> bool {
    let is_custom =
        tool.given("type").is_none() || tool.get_str("type").as_deref() == Some("custom");
    is_custom && tool.get_text("name").is_some()
}

fn function<'a>(tool: Value<'a>, reports: &mut Reports) -> Json<'a> {
    reports.other_keys(tool, &["type", "name", "description", "input_schema", "strict"]);
    let name = tool.given("name");
    let chars = tool.get_str("name").map_or(0, |name| name.chars().count());
    if let Some(name) = name.filter(|_| chars > MAX_NAME_CHARS) {
        let reason =
            format!("kept, but it has {chars} characters and OpenAI takes {MAX_NAME_CHARS}");
        reports.add(name, &reason);
    }
    let members = [
        ("name", name.map(Json::Copied)),
        ("description", tool.given("description").map(Json::Copied)),
        ("parameters", tool.given("input_schema").map(parameters)),
        ("strict", tool.given("strict").map(Json::Copied)),
    ];
    let given = members.into_iter().filter_map(|(key, value)| Some((key, value?)));
    Json::tagged("function", Json::Object(given.collect()))
}

/// Some servers refuse an object schema that does not say what it holds.
fn parameters(schema: Value<'_>) -> Json<'_> {
    let is_bare = schema.get_str("type").as_deref() == Some("object")
        && ["properties", "anyOf", "oneOf"].iter().all(|key| schema.member(key).is_none());
    if is_bare { Json::Extended(schema, r#""properties":{}"#) } else { Json::Copied(schema) }
}

/// The choice in OpenAI's terms, and whether it names a tool.
fn convert_choice(choice: Value<'_>) -> Option<(Json<'_>, bool)> {
    Some(match &*choice.get_str("type")? {
        "auto" => (Json::word("auto"), false),
        "any" => (Json::word("required"), false),
        "none" => (Json::word("none"), false),
        "tool" => {
            let function = vec![("name", Json::word(choice.get_text("name")?.raw()))];
            (Json::tagged("function", Json::Object(function)), true)
        }
        _ => return None,
    })
}
