use serde::Serialize;
use serde_json::{Value, json};
use wirefold::{Report, ReportKind};

#[derive(Serialize)]
struct Record<'a> {
    kind: &'static str,
    path: &'a str,
    reason: &'a str,
}

/// A writer's reports, in the form that both packages give them.
pub fn reports(reports: &[Report]) -> impl Serialize {
    Vec::from_iter(reports.iter().map(|report| {
        let kind = match report.kind {
            ReportKind::Lost => "lost",
            ReportKind::Invented => "invented",
            _ => "changed",
        };
        Record { kind, path: &report.path, reason: &report.reason }
    }))
}

/// The same for the reports on a request.
pub(crate) fn request_reports(reports: &[wirefold_request::Report]) -> Value {
    reports.iter().map(|it| json!({ "path": it.path, "reason": it.reason })).collect()
}
