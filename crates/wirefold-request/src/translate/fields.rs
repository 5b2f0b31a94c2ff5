//! The top-level fields, other than the conversation and the tools.

use json_shape::Value;

use super::output::{Json, Members};
use super::report::Reports;
use crate::lookup::Lookup;
use crate::{Options, Target};

const MAX_STOP_SEQUENCES: usize = 4;

/// The keys that are read here.
pub(super) const KEYS: [&str; 8] = [
    "model",
    "max_tokens",
    "temperature",
    "top_p",
    "stream",
    "stop_sequences",
    "output_config",
    "output_format",
];

pub(super) fn convert<'a>(
    request: Value<'a>,
    options: &'a Options,
    reports: &mut Reports,
) -> Members<'a> {
    let copied = |key| request.member(key).map(Json::Copied);
    let max_tokens = match options.target {
        Target::OpenAi => "max_completion_tokens",
        Target::Compatible => "max_tokens",
    };
    let with_usage = Json::Literal(r#"{"include_usage":true}"#);
    let config = request.get("output_config");
    if config.is_present() && !config.is_object() {
        reports.add(config, "dropped: it is not an object");
    }
    reports.other_keys(config, &["format", "effort"]);
    let fields = [
        ("model", options.model.as_deref().map(Json::Unescaped).or(copied("model"))),
        (max_tokens, copied("max_tokens")),
        ("temperature", copied("temperature")),
        ("top_p", copied("top_p")),
        ("stream", copied("stream")),
        ("stream_options", request.get("stream").is_true().then_some(with_usage)),
        ("stop", stop(request, reports)),
        ("response_format", response_format(request, reports)),
        ("reasoning_effort", config.given("effort").map(Json::Copied)),
    ];
    fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

fn stop<'a>(request: Value<'a>, reports: &mut Reports) -> Option<Json<'a>> {
    let mut sequences = reports.list(request.given("stop_sequences"));
    let stop: Vec<_> = sequences.by_ref().take(MAX_STOP_SEQUENCES).map(Json::Copied).collect();
    for extra in sequences {
        reports.add(extra, "dropped: OpenAI takes at most four stop sequences");
    }
    (!stop.is_empty()).then_some(Json::Array(stop))
}

fn response_format<'a>(request: Value<'a>, reports: &mut Reports) -> Option<Json<'a>> {
    let newer = request.get("output_config").given("format");
    let older = request.given("output_format");
    if let Some(older) = newer.and(older) {
        reports.add(older, "dropped: output_config.format takes its place");
    }
    let format = newer.or(older)?;
    let Some(schema) = format.given("schema").filter(|_| format.get("type").is("json_schema"))
    else {
        reports.add(format, "dropped: it is not a json_schema format with a schema");
        return None;
    };
    reports.add(format, r#"invented the name "response": OpenAI needs one for a schema"#);
    reports.other_keys(format, &["type", "schema"]);
    let named = vec![
        ("name", Json::word("response")),
        ("schema", Json::Copied(schema)),
        ("strict", Json::Literal("true")),
    ];
    Some(Json::tagged("json_schema", Json::Object(named)))
}
