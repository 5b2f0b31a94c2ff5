//! Checks, repairs and translations, which `_request.py` gives their public form.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::chunk::work_on;

/// How requests are treated.
#[pyclass(module = "wirefold._native", frozen)]
#[derive(Debug)]
pub struct Rules(pub wirefold_bind::Rules);

#[pymethods]
impl Rules {
    #[new]
    fn new(settings: &str) -> PyResult<Self> {
        wirefold_bind::Rules::new(settings).map(Self).map_err(PyValueError::new_err)
    }

    fn run(&self, py: Python<'_>, job: &str, request: &[u8]) -> (String, String) {
        work_on(py, request, |request| self.0.run(job, request))
    }
}
