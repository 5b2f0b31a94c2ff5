use std::borrow::Cow;
use std::collections::HashSet;

use crate::check::judge;
use crate::edit::{self, Edit};
use crate::request::{self, Request};
use crate::walk::{Found, Survey};
use crate::{Error, Finding, FindingKind, Limits, Report};

/// A request after [`repair`].
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Repaired<'a> {
    /// The new request. Outside the repaired values it is the old one, byte for byte.
    pub request: Cow<'a, str>,
    /// The findings that are gone, including any that only showed once base64 was tidied.
    pub fixed: Vec<Finding>,
    /// The findings that remain. Blocks keep their places, so paths fit both requests.
    pub findings: Vec<Finding>,
    /// Each change that was made.
    pub reports: Vec<Report>,
}

/// Fixes what can be fixed without decoding an image. Repairing twice changes nothing more.
///
/// - Base64 loses whitespace and a stray `data:` header, and gains the standard alphabet and padding.
/// - A declared type becomes the real one, unless that would turn an image into a PDF or the reverse.
/// - Each image past its tool result's budget is replaced by a text block that says so.
///
/// # Errors
///
/// As for [`check`](crate::check()).
pub fn repair<'a>(request: &'a [u8], limits: &Limits) -> Result<Repaired<'a>, Error> {
    let budget = limits.tool_result_budget();
    // A payload's type, and so whether it counts as an image, is only known once it is tidy.
    let stages: [Stage<'_>; 2] = [&edit::tidy_base64, &|found| {
        edit::omit_over_budget(found, budget).or_else(|| edit::relabel(found))
    }];
    let mut request = Cow::Borrowed(request::utf8(request)?);
    let (mut seen, mut reports, mut omitted) = (Vec::new(), Vec::new(), HashSet::new());
    for stage in stages {
        let document = request::parse(request.as_bytes())?;
        let parsed = Request::new(request.as_bytes(), &document);
        let survey = Survey::of(parsed.root).map_err(|value| parsed.error(value))?;
        let findings = judge(&parsed, &survey, limits);
        if findings.is_empty() {
            break;
        }
        let mut edits = Vec::new();
        for (found, edit) in survey.media().filter_map(|found| Some((found, stage(found)?))) {
            if edit.span == found.block.span() {
                omitted.insert(parsed.path(found.block));
            }
            reports.push(Report::new(parsed.path(found.block), &edit.reason));
            edits.push(edit);
        }
        seen.extend(placed(findings, survey.stops.iter().map(|stop| parsed.path(stop.block()))));
        drop(document);
        if !edits.is_empty() {
            request = edit::apply(&request, edits).into();
        }
    }
    let findings =
        if seen.is_empty() { Vec::new() } else { crate::check(request.as_bytes(), limits)? };
    Ok(Repaired { fixed: gone(seen, &findings, &omitted), request, findings, reports })
}

type Stage<'a> = &'a dyn Fn(&Found<'_>) -> Option<Edit>;

/// Gives each finding the place of its block in the walk, which tidying base64 does not change.
fn placed(
    findings: Vec<Finding>,
    paths: impl Iterator<Item = String>,
) -> impl Iterator<Item = (usize, Finding)> {
    let mut paths = paths.enumerate().peekable();
    findings.into_iter().map(move |finding| {
        while paths.next_if(|(_, path)| *path != finding.path).is_some() {}
        (paths.peek().map_or(usize::MAX, |(place, _)| *place), finding)
    })
}

/// The findings that were seen at some stage and do not remain, once each and in walk order.
fn gone(
    mut seen: Vec<(usize, Finding)>,
    remaining: &[Finding],
    omitted: &HashSet<String>,
) -> Vec<Finding> {
    seen.sort_by_key(|(place, finding)| (*place, finding.kind));
    seen.dedup_by_key(|(place, finding)| (*place, finding.kind));
    let remains: HashSet<_> = remaining.iter().map(|f| (f.kind, &f.path)).collect();
    // While there are too many images, that finding has only moved to a later one.
    let still_too_many = remaining.iter().any(|f| f.kind == FindingKind::ImageCount);
    let moved = |f: &Finding| {
        still_too_many && f.kind == FindingKind::ImageCount && !omitted.contains(&f.path)
    };
    let seen = seen.into_iter().map(|(_, finding)| finding);
    seen.filter(|f| !remains.contains(&(f.kind, &f.path)) && !moved(f)).collect()
}
