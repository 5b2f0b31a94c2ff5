//! Anthropic Messages to OpenAI Chat Completions.

mod call_id;
mod content;
mod fields;
mod messages;
mod output;
mod report;
mod tools;
mod turn;

use json_shape::{Value, Writer};

use self::output::Json;
pub use self::report::Report;
use self::report::Reports;
use crate::check::check_parsed;
use crate::lookup::Lookup;
use crate::request::{self, Request};
use crate::{Error, Finding, Limits, Options};

/// An OpenAI Chat Completions request, and how it differs from the one it was made from.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Translation {
    /// The request, as compact JSON.
    pub request: String,
    /// Everything that was dropped, replaced or invented: repairs first, then in input order.
    pub reports: Vec<Report>,
    /// The problems that the check found but that are not [blocking](Finding::is_blocking).
    pub advice: Vec<Finding>,
}

/// Translates an Anthropic Messages request into one for OpenAI Chat Completions. It is first
/// checked against `limits`, which should be those of the server that will receive it.
///
/// OpenAI's tool messages hold only text, so a tool result's images and PDFs follow in a user
/// message, with a marker on each side that names the call.
///
/// # Errors
///
/// As for [`check`](crate::check()), and [`Refused`](crate::ErrorKind::Refused) if there is a
/// blocking finding.
pub fn translate(request: &[u8], limits: &Limits) -> Result<Translation, Error> {
    translate_with(request, &Options::new(limits.clone()))
}

/// As [`translate`], after [`repair`](crate::repair()). Each repair is among the reports.
///
/// # Errors
///
/// As for [`translate`].
pub fn repair_and_translate(request: &[u8], limits: &Limits) -> Result<Translation, Error> {
    translate_with(request, &Options::new(limits.clone()).with_repair(true))
}

/// As [`translate`], with the repairs, the target and the model that `options` give.
///
/// # Errors
///
/// As for [`translate`].
pub fn translate_with(request: &[u8], options: &Options) -> Result<Translation, Error> {
    if !options.repair && !options.omit {
        return check_and_convert(request, options);
    }
    let repaired = crate::repair_with(request, options)?;
    let mut translation = check_and_convert(repaired.request.as_bytes(), options)?;
    translation.reports.splice(..0, repaired.reports);
    Ok(translation)
}

fn check_and_convert(request: &[u8], options: &Options) -> Result<Translation, Error> {
    let document = request::parse(request, &options.limits)?;
    let request = Request::new(request, &document);
    let (findings, root) = (check_parsed(&request, &options.limits)?, request.root);
    if root.given("messages").is_none() {
        return Err(
            request.error(root.misshapen(r#"has no "messages", as one for Anthropic would"#))
        );
    }
    if findings.iter().any(Finding::is_blocking) {
        return Err(Error::refused(findings));
    }
    let mut reports = Reports::new(&request);
    let mut output = String::with_capacity(request.bytes.len());
    convert(root, options, &mut reports).write(&mut Writer::new(&mut output));
    Ok(Translation { request: output, reports: reports.in_input_order(), advice: findings })
}

fn convert<'a>(request: Value<'a>, options: &'a Options, reports: &mut Reports) -> Json<'a> {
    let converted = ["system", "messages", "tools", "tool_choice"];
    reports.other_keys(request, &[&fields::KEYS[..], &converted].concat());
    let mut fields = fields::convert(request, options, reports);
    fields.push(("messages", messages::convert(request, options.target, reports)));
    fields.extend(tools::convert(request, reports));
    Json::Object(fields)
}
