//! Anthropic Messages to OpenAI Chat Completions.

mod content;
mod messages;
mod output;
mod report;
mod tools;
mod turn;

use json_shape::{Value, Writer};

use self::output::{Json, Members};
pub use self::report::Report;
use self::report::Reports;
use crate::check::check_parsed;
use crate::lookup::Lookup;
use crate::request::{self, Request};
use crate::{Error, Finding, Limits};

/// An OpenAI Chat Completions request, and how it differs from the one it was made from.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Translation {
    /// The request, as compact JSON.
    pub request: String,
    /// Everything that was dropped, replaced or invented: repairs first, then in input order.
    pub reports: Vec<Report>,
    /// The check's findings, none of which is blocking.
    pub advice: Vec<Finding>,
}

/// Checks an Anthropic Messages request against the target's `limits`, and then translates it.
///
/// OpenAI's tool messages hold only text, so a tool result's images and PDFs follow in a user
/// message, with a marker on each side that names the call.
///
/// # Errors
///
/// As for [`check`](crate::check()), and [`Refused`](crate::ErrorKind::Refused) if there is a
/// blocking finding.
pub fn translate(request: &[u8], limits: &Limits) -> Result<Translation, Error> {
    let document = request::parse(request)?;
    let request = Request::new(request, &document);
    let (findings, root) = (check_parsed(&request, limits)?, request.root);
    let Some(messages) = root.given("messages") else {
        return Err(
            request.error(root.misshapen(r#"has no "messages", as one for Anthropic would"#))
        );
    };
    if findings.iter().any(Finding::is_blocking) {
        return Err(Error::refused(findings));
    }
    let mut reports = Reports::new(&request);
    let mut output = String::with_capacity(request.bytes.len());
    convert(root, messages, &mut reports).write(&mut Writer::new(&mut output));
    Ok(Translation { request: output, reports: reports.in_input_order(), advice: findings })
}

/// As [`translate`], after [`repair`](crate::repair()). Each repair is among the reports.
///
/// # Errors
///
/// As for [`translate`].
pub fn repair_and_translate(request: &[u8], limits: &Limits) -> Result<Translation, Error> {
    let repaired = crate::repair(request, limits)?;
    let mut translation = translate(repaired.request.as_bytes(), limits)?;
    translation.reports.splice(..0, repaired.reports);
    Ok(translation)
}

const MAX_STOP_SEQUENCES: usize = 4;

/// The fields that only change their name, if that.
const COPIED: [(&str, &str); 5] = [
    ("model", "model"),
    ("max_tokens", "max_completion_tokens"),
    ("temperature", "temperature"),
    ("top_p", "top_p"),
    ("stream", "stream"),
];
const CONVERTED: [&str; 5] = ["stop_sequences", "system", "messages", "tools", "tool_choice"];

fn convert<'a>(request: Value<'a>, messages: Value<'a>, reports: &mut Reports) -> Json<'a> {
    reports.other_keys(request, &[COPIED.map(|(from, _)| from), CONVERTED].concat());
    let mut fields: Members<'a> = COPIED
        .into_iter()
        .filter_map(|(from, to)| Some((to, Json::Copied(request.member(from)?))))
        .collect();
    if request.given("stream").is_some_and(Value::is_true) {
        fields.push(("stream_options", Json::Literal(r#"{"include_usage":true}"#)));
    }
    let mut sequences = reports.list(request.given("stop_sequences"));
    let stop: Vec<_> = sequences.by_ref().take(MAX_STOP_SEQUENCES).map(Json::Copied).collect();
    for extra in sequences {
        reports.add(extra, "dropped: OpenAI takes at most four stop sequences");
    }
    if !stop.is_empty() {
        fields.push(("stop", Json::Array(stop)));
    }
    fields.push(("messages", messages::convert(request.given("system"), messages, reports)));
    fields.extend(tools::convert(request, reports));
    Json::Object(fields)
}
