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
    let document = request::parse(request, limits)?;
    let request = Request::new(request, &document);
    let survey = Survey::of(request.root).map_err(|value| request.error(value))?;
    Ok(judge(&request, &survey, limits))
}

pub(crate) fn judge(request: &Request<'_>, survey: &Survey<'_>, limits: &Limits) -> Vec<Finding> {
    let (rules, mut findings) = (Rules { survey, limits }, Vec::new());
    for stop in &survey.stops {
        findings.extend(rules.findings(stop).map(|finding| finding.at(request.path(stop.block()))));
    }
    findings.extend(body_size(request.bytes.len(), limits));
    findings
}

pub(crate) fn body_size(len: usize, limits: &Limits) -> Option<Finding> {
    let limit = limits.max_body_bytes;
    (len > limit).then(|| {
        let message = format!(
            "the request is {len} bytes, over the limit of {limit}; shrink or remove media"
        );
        Finding::blocking(FindingKind::MediaSize, message)
    })
}
