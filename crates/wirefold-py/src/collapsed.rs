use std::borrow::Cow;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};

use crate::{json, options};

/// What a response carried, and whether any of it is missing.
///
/// Each attribute is converted when it is read, so what is not read costs nothing.
#[pyclass(module = "wirefold", frozen, eq)]
#[derive(Debug, PartialEq)]
pub struct Collapsed(pub wirefold::Collapsed);

#[pymethods]
impl Collapsed {
    /// The text of choice 0.
    #[getter]
    fn text(&self) -> Cow<'_, str> {
        self.0.text()
    }

    /// The reasoning of choice 0.
    #[getter]
    fn reasoning(&self) -> Cow<'_, str> {
        self.0.reasoning()
    }

    /// The calls of choice 0, in order.
    #[getter]
    fn tool_calls<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let convert = |call: wirefold::ToolCall<'_>| {
            let dict = PyDict::new(py);
            dict.set_item(intern!(py, "id"), call.id)?;
            dict.set_item(intern!(py, "name"), call.name)?;
            dict.set_item(intern!(py, "arguments"), call.arguments)?;
            Ok(dict)
        };
        self.0.tool_calls().map(convert).collect()
    }

    /// The token counts, if the provider sent any.
    #[getter]
    fn usage<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(py, &self.0.usage)
    }

    /// "complete", "truncated", "error" or "unrecognised".
    #[getter]
    fn outcome<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(py, &self.0.outcome())
    }

    /// Whether the stream was complete, with no chunk dropped, no tool call broken and no markup
    /// left unparsed.
    #[getter]
    fn whole(&self) -> bool {
        self.0.is_whole()
    }

    /// The dialect that was named or detected.
    #[getter]
    fn dialect(&self) -> Option<&'static str> {
        self.0.dialect.map(|dialect| dialect.name())
    }

    /// The response's id.
    #[getter]
    fn id(&self) -> Option<&str> {
        self.0.id.as_deref()
    }

    /// The model's name.
    #[getter]
    fn model(&self) -> Option<&str> {
        self.0.model.as_deref()
    }

    /// Every choice, with its blocks.
    #[getter]
    fn choices<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(py, &self.0.choices)
    }

    /// The first failure that the provider reported.
    #[getter]
    fn error<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(py, &self.0.error)
    }

    /// What is missing from the response, or could not be understood.
    #[getter]
    fn integrity<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(py, &self.0.integrity)
    }

    /// All of the result, as `wirefold collapse` prints it.
    fn to_json(&self) -> PyResult<String> {
        json::to_text(&self.0)
    }

    /// All of the result, as plain data.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(py, &self.0)
    }

    /// The body that the provider, or that of another dialect, would have sent without streaming.
    #[pyo3(signature = (dialect=None))]
    fn to_native<'py>(
        &self,
        py: Python<'py>,
        dialect: Option<&str>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let body = match dialect {
            Some(name) => wirefold::Encoder::new(options::named(name)?).encode_native(&self.0),
            None => self.0.to_native(),
        };
        json::parse(py, &String::from_utf8_lossy(body.bytes()))
    }

    /// The assistant's turn, ready to add to the next request to the same API.
    fn to_message<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::parse(py, &String::from_utf8_lossy(self.0.to_message().bytes()))
    }

    /// Reads what `to_json` wrote.
    #[classmethod]
    #[pyo3(signature = (text, /))]
    fn from_json(_class: &Bound<'_, PyType>, text: &str) -> PyResult<Self> {
        serde_json::from_str(text).map(Self).map_err(json::error)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        Ok((py.get_type::<Self>().getattr("from_json")?, (self.to_json()?,)))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let (dialect, calls) =
            (self.dialect().unwrap_or("no dialect"), self.0.tool_calls().count());
        let (outcome, length) = (self.outcome(py)?, self.text().chars().count());
        let flaw = if self.whole() { "" } else { ", not whole" };
        Ok(format!("<Collapsed {dialect}, {outcome}{flaw}, characters={length}, calls={calls}>"))
    }
}
