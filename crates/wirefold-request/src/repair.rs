use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::check::judge;
use crate::edit::{self, Edit};
use crate::request::{self, Request};
use crate::rules::Rules;
use crate::walk::{Found, Stop, Survey};
use crate::{Error, Finding, FindingKind, Limits, Options, Report};

/// A request after [`repair`].
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Repaired<'a> {
    /// The new request. Outside the repaired values it is the old one, byte for byte.
    pub request: Cow<'a, str>,
    /// The problems that were fixed, including any that could only be seen once the base64 was
    /// valid.
    pub fixed: Vec<Finding>,
    /// The problems that remain. No block moves, so their paths fit both the old and the new
    /// request.
    pub findings: Vec<Finding>,
    /// Each change that was made.
    pub reports: Vec<Report>,
}

/// Fixes what can be fixed without decoding an image. Repairing twice changes nothing more.
///
/// - Base64 loses whitespace and a stray `data:` header, and gains the standard alphabet and padding.
/// - A declared type becomes the real one, unless that would turn an image into a PDF or the reverse.
/// - Each image over a tool result's [limit](Limits::with_max_images) is replaced by a text block
///   that says so.
///
/// # Errors
///
/// As for [`check`](crate::check()).
pub fn repair<'a>(request: &'a [u8], limits: &Limits) -> Result<Repaired<'a>, Error> {
    repair_with(request, &Options::new(limits.clone()))
}

/// As [`repair`], and then [omits](Options::with_omit) what would still be refused, if asked to.
/// The only blocking finding that can remain after that is a body over its limit.
///
/// # Errors
///
/// As for [`check`](crate::check()).
pub fn repair_with<'a>(request: &'a [u8], options: &Options) -> Result<Repaired<'a>, Error> {
    let (limits, budget) = (&options.limits, options.limits.tool_result_budget());
    // A payload's type, and so whether it counts as an image, is only known once it is tidy.
    let repairs: [Stage<'_>; 2] = [&|rules| each_media(rules, edit::tidy_base64), &|rules| {
        each_media(rules, |found| {
            edit::omit_over_budget(found, budget).or_else(|| edit::relabel(found))
        })
    }];
    let omission = options.omit.then_some::<Stage<'_>>(&edit::omit_refused);
    let mut request = Cow::Borrowed(request::utf8(request)?);
    let (mut seen, mut reports, mut omitted) = (Vec::new(), Vec::new(), HashSet::new());
    // Each block's place in the first walk. No stage adds a block or moves one.
    let mut places = HashMap::new();
    for stage in repairs.into_iter().chain(omission) {
        let document = request::parse(request.as_bytes(), limits)?;
        let parsed = Request::new(request.as_bytes(), &document);
        let survey = Survey::of(parsed.root).map_err(|value| parsed.error(value))?;
        let findings = judge(&parsed, &survey, limits);
        if findings.is_empty() {
            break;
        }
        seen.extend(findings);
        if places.is_empty() {
            places.extend(survey.stops.iter().map(|stop| parsed.path(stop.block())).zip(0..));
        }
        let mut edits = Vec::new();
        for (stop, edit) in survey.stops.iter().zip(stage(&Rules { survey: &survey, limits })) {
            let Some(edit) = edit else { continue };
            let path = parsed.path(stop.block());
            if edit.span == stop.block().span() {
                omitted.insert(path.clone());
            }
            reports.push(Report::new(path, &edit.reason));
            edits.push(edit);
        }
        drop(document);
        if !edits.is_empty() {
            request = edit::apply(&request, edits).into();
        }
    }
    let findings =
        if seen.is_empty() { Vec::new() } else { crate::check(request.as_bytes(), limits)? };
    seen.sort_by_key(|seen| (places.get(&seen.path).copied().unwrap_or(usize::MAX), seen.kind));
    Ok(Repaired { fixed: gone(seen, &findings, &omitted), request, findings, reports })
}

/// One round of repairs: for each block that the walk found, its edit if it needs one.
type Stage<'a> = &'a dyn Fn(&Rules<'_>) -> Vec<Option<Edit>>;

fn each_media(rules: &Rules<'_>, edit: impl Fn(&Found<'_>) -> Option<Edit>) -> Vec<Option<Edit>> {
    let edit = |stop: &Stop<'_>| if let Stop::Media(found) = stop { edit(found) } else { None };
    rules.survey.stops.iter().map(edit).collect()
}

/// The findings that were seen at some stage and do not remain, once each.
fn gone(mut seen: Vec<Finding>, remaining: &[Finding], omitted: &HashSet<String>) -> Vec<Finding> {
    seen.dedup_by(|a, b| (a.kind, &a.path) == (b.kind, &b.path));
    let remains: HashSet<_> = remaining.iter().map(|f| (f.kind, &f.path)).collect();
    // While there are too many images, that finding has only moved to a later one.
    let still_too_many = remaining.iter().any(|f| f.kind == FindingKind::ImageCount);
    let moved = |f: &Finding| {
        still_too_many && f.kind == FindingKind::ImageCount && !omitted.contains(&f.path)
    };
    seen.into_iter().filter(|f| !remains.contains(&(f.kind, &f.path)) && !moved(f)).collect()
}
