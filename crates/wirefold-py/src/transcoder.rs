use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use wirefold::{Report, Transcoded};
use wirefold_bind::Writing;

use crate::collapsed::Collapsed;
use crate::collapser::finished;
use crate::{chunk, json, options};

/// Turns the chunks of one response into a stream in the dialect `to`, token by token.
///
/// Each method gives the bytes to send on. A source that is not whole ends in the target's error.
#[pyclass(module = "wirefold")]
#[derive(Debug)]
pub struct Transcoder {
    running: Option<wirefold::Transcoder>,
    done: Option<(Py<Collapsed>, Vec<Report>)>,
    /// The value for the output's `Content-Type` header.
    #[pyo3(get)]
    content_type: &'static str,
}

#[pymethods]
impl Transcoder {
    #[new]
    #[pyo3(signature = (
        to, *, model=None, seed=None, input_estimate=None, usage_chunk=true, open_reasoning=false,
        **options
    ))]
    fn new(
        to: &str,
        model: Option<String>,
        seed: Option<u64>,
        input_estimate: Option<u64>,
        usage_chunk: bool,
        open_reasoning: bool,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let (to, usage_chunk, open_reasoning) =
            (options::named(to)?, Some(usage_chunk), Some(open_reasoning));
        let writing = Writing { to, model, seed, input_estimate, usage_chunk, open_reasoning };
        let transcoder = options::from_keywords(options)?.transcoder(writing);
        Ok(Self { content_type: transcoder.content_type(), running: Some(transcoder), done: None })
    }

    /// Takes the next chunk, and gives the output for it: zero or more frames, never part of one.
    #[pyo3(signature = (chunk, /))]
    fn push<'py>(&mut self, chunk: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
        let (transcoder, mut out) = (self.running.as_mut().ok_or_else(finished)?, Vec::new());
        chunk::read(chunk, |bytes| transcoder.push(bytes, &mut out))?;
        Ok(PyBytes::new(chunk.py(), &out))
    }

    /// Gives a frame that only shows that the stream is alive.
    fn keep_alive(&mut self) -> PyResult<Vec<u8>> {
        let mut out = Vec::new();
        self.running.as_mut().ok_or_else(finished)?.keep_alive(&mut out);
        Ok(out)
    }

    /// Says that the source is over, and gives all that is left.
    fn finish(&mut self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let mut out = Vec::new();
        let Transcoded { result, reports, .. } =
            self.running.take().ok_or_else(finished)?.finish(&mut out);
        self.done = Some((Py::new(py, Collapsed(result))?, reports));
        Ok(out)
    }

    /// After `finish`, the result of collapsing the input.
    #[getter]
    fn result(&self) -> PyResult<&Py<Collapsed>> {
        Ok(&self.done()?.0)
    }

    /// After `finish`, what was left out, changed or made up.
    #[getter]
    fn reports<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(py, &wirefold_bind::reports(&self.done()?.1))
    }
}

impl Transcoder {
    fn done(&self) -> PyResult<&(Py<Collapsed>, Vec<Report>)> {
        self.done.as_ref().ok_or_else(|| PyValueError::new_err("finish() has not been called yet"))
    }
}
