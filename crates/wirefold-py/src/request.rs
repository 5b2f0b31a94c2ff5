//! Checks, repairs and translations, which `_request.py` gives their public form.

use pyo3::prelude::*;
use wirefold_request::{Error, Finding, Limits, Options, Report};

use crate::chunk::work_on;
use crate::options::named;

pyo3::import_exception!(wirefold._request, RequestError);

type FindingRow = (&'static str, String, String, bool);
type ReportRow = (String, String);

/// The limits of one provider, and what may be done about a request that passes them.
#[pyclass(module = "wirefold._native", frozen)]
#[derive(Debug)]
pub struct Rules(Limits);

#[pymethods]
impl Rules {
    #[new]
    fn new(
        provider: &str,
        max_images: Option<usize>,
        max_image_bytes: Option<usize>,
    ) -> PyResult<Self> {
        let mut limits = Limits::new(named(provider)?);
        if let Some(max) = max_images {
            limits = limits.with_max_images(max);
        }
        if let Some(max) = max_image_bytes {
            limits = limits.with_max_image_bytes(max);
        }
        Ok(Self(limits))
    }

    fn check(&self, py: Python<'_>, request: &[u8]) -> PyResult<Vec<FindingRow>> {
        let found = work_on(py, request, |request| wirefold_request::check(request, &self.0));
        Ok(findings(&found.map_err(raise)?))
    }

    #[expect(clippy::type_complexity, reason = "the fields of `Repaired`, in order")]
    fn repair(
        &self,
        py: Python<'_>,
        request: &[u8],
        omit: bool,
    ) -> PyResult<(String, Vec<FindingRow>, Vec<FindingRow>, Vec<ReportRow>)> {
        let options = Options::new(self.0.clone()).with_omit(omit);
        let done = work_on(py, request, |request| wirefold_request::repair_with(request, &options))
            .map_err(raise)?;
        let (fixed, left) = (findings(&done.fixed), findings(&done.findings));
        Ok((done.request.into_owned(), fixed, left, reports(done.reports)))
    }

    fn translate(
        &self,
        py: Python<'_>,
        request: &[u8],
        repair: bool,
        omit: bool,
        target: &str,
        model: Option<&str>,
    ) -> PyResult<(String, Vec<ReportRow>, Vec<FindingRow>)> {
        let options = Options::new(self.0.clone()).with_repair(repair).with_omit(omit);
        let mut options = options.with_target(named(target)?);
        if let Some(model) = model {
            options = options.with_model(model);
        }
        let done = work_on(py, request, |it| wirefold_request::translate_with(it, &options))
            .map_err(raise)?;
        Ok((done.request, reports(done.reports), findings(&done.advice)))
    }
}

fn raise(error: Error) -> PyErr {
    RequestError::new_err((error.to_string(), findings(error.findings())))
}

fn findings(findings: &[Finding]) -> Vec<FindingRow> {
    let row =
        |it: &Finding| (it.kind.name(), it.path.clone(), it.message.clone(), it.is_blocking());
    findings.iter().map(row).collect()
}

fn reports(reports: Vec<Report>) -> Vec<ReportRow> {
    reports.into_iter().map(|report| (report.path, report.reason)).collect()
}
