use crate::request::{self, Request};
use crate::rules::Rules;
use crate::walk::Survey;
use crate::{Error, Finding, FindingKind, Limits};

/// Checks the images and documents in `request`, a JSON request body, against `limits`. It returns
/// every problem in the order in which it is met, and nothing if all is well.
///
/// # Errors
///
/// If the request is not JSON, nests too deep, has too many values, or is not in the format of any
/// [supported API](crate).
pub fn check(request: &[u8], limits: &Limits) -> Result<Vec<Finding>, Error> {
    check_parsed(&Request::new(request, &request::parse(request, limits)?), limits)
}

pub(crate) fn check_parsed(request: &Request<'_>, limits: &Limits) -> Result<Vec<Finding>, Error> {
    let survey = Survey::of(request.root).map_err(|value| request.error(value))?;
    Ok(judge(request, &survey, limits))
}

pub(crate) fn judge(request: &Request<'_>, survey: &Survey<'_>, limits: &Limits) -> Vec<Finding> {
    let (rules, body_len) = (Rules { survey, limits }, request.bytes.len());
    let mut findings = Vec::new();
    for stop in &survey.stops {
        findings.extend(rules.findings(stop).map(|finding| finding.at(request.path(stop.block()))));
    }
    if body_len > limits.max_body_bytes {
        let message = format!(
            "the request is {body_len} bytes, over the limit of {}; shrink or remove media",
            limits.max_body_bytes
        );
        findings.push(Finding::blocking(FindingKind::MediaSize, message));
    }
    findings
}
