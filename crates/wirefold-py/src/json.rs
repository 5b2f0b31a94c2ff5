//! Values cross as JSON text, so that they are exactly what the command prints.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use serde::Serialize;

pub fn to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    parse(py, &to_text(value)?)
}

pub fn to_text(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(error)
}

pub fn error(error: serde_json::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub fn parse<'py>(py: Python<'py>, json: &str) -> PyResult<Bound<'py, PyAny>> {
    static PARSE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    PARSE.import(py, "wirefold._json", "parse")?.call1((json,))
}
