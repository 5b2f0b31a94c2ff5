use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::PyBytes;
use pyo3::{PyTraverseError, PyVisit};
use wirefold_bind::{Head, Rewritten};

use crate::collapsed::Collapsed;
use crate::collapser::finished;
use crate::filter::Filter;
use crate::{chunk, json};

/// What a `Transcoder` and a `Reply` share. Each method gives the bytes to send on, in any thread.
#[pyclass(module = "wirefold._native", frozen, subclass)]
#[derive(Debug)]
pub struct Rewriter {
    running: Mutex<Option<wirefold_bind::Rewriter>>,
    done: OnceLock<Rewritten>,
    filter: Option<Arc<Filter>>,
}

#[pymethods]
impl Rewriter {
    /// Takes the next chunk, and gives the output for it: zero or more frames, never part of one.
    #[pyo3(signature = (chunk, /))]
    fn push<'py>(&self, chunk: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
        let (mut running, mut out) = (self.lock(chunk.py())?, Vec::new());
        let rewriter = running.as_mut().ok_or_else(finished)?;
        chunk::read(chunk, |bytes| rewriter.push(bytes, &mut out))?;
        self.filter.as_deref().map_or(Ok(()), Filter::raise_interruption)?;
        Ok(PyBytes::new(chunk.py(), &out))
    }

    /// Gives a frame that only shows that the stream is alive, or nothing once it has ended.
    fn keep_alive(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let mut out = Vec::new();
        self.lock(py)?.iter_mut().for_each(|rewriter| rewriter.keep_alive(&mut out));
        Ok(out)
    }

    /// Says that the source is over, and gives all that is left, in pieces that must each be a write of
    /// their own.
    #[pyo3(signature = (end="ended"))]
    fn last_chunks(&self, py: Python<'_>, end: &str) -> PyResult<Vec<Vec<u8>>> {
        let named = wirefold_bind::named_end(end);
        if wirefold_bind::end_name(named) != end {
            return Err(PyValueError::new_err("the end is 'ended', 'failed' or 'dropped'"));
        }
        let (mut running, mut out) = (self.lock(py)?, Vec::new());
        let done = running.take().ok_or_else(finished)?.finish(named, &mut out);
        let last = out.split_off(out.len() - self.done.get_or_init(|| done).last_write);
        self.filter.as_deref().map_or(Ok(()), Filter::raise_interruption)?;
        Ok([out, last].into_iter().filter(|it| !it.is_empty()).collect())
    }

    /// The same as `last_chunks`, in one piece.
    #[pyo3(signature = (end="ended"))]
    fn finish(&self, py: Python<'_>, end: &str) -> PyResult<Vec<u8>> {
        Ok(self.last_chunks(py, end)?.concat())
    }

    /// Whether a limit, damage or a filter has ended the reading, so that it is time to finish.
    #[getter]
    fn has_stopped(&self, py: Python<'_>) -> PyResult<bool> {
        Ok(self.lock(py)?.as_ref().is_none_or(wirefold_bind::Rewriter::has_stopped))
    }

    /// After the end, the result of collapsing the source.
    #[getter]
    fn result(&self) -> PyResult<Collapsed> {
        Ok(Collapsed(self.done()?.result.clone()))
    }

    /// After the end, what was left out, changed or made up.
    #[getter]
    fn reports<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(py, &self.done()?.reports)
    }

    /// After the end, the error that the output ends in, if it does.
    #[getter]
    fn error<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(py, &self.done()?.error)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.filter.iter().try_for_each(|filter| visit.call(&filter.ask))
    }
}

impl Rewriter {
    pub fn new(running: wirefold_bind::Rewriter, filter: Option<Arc<Filter>>) -> Self {
        Self { running: Mutex::new(Some(running)), done: OnceLock::new(), filter }
    }

    pub fn head(&self, py: Python<'_>) -> PyResult<Option<Head>> {
        Ok(match &*self.lock(py)? {
            Some(rewriter) => rewriter.head(),
            None => self.done()?.head.clone(),
        })
    }

    pub fn done(&self) -> PyResult<&Rewritten> {
        self.done.get().ok_or_else(|| PyValueError::new_err("finish() has not been called yet"))
    }

    fn lock(&self, py: Python<'_>) -> PyResult<MutexGuard<'_, Option<wirefold_bind::Rewriter>>> {
        self.filter.as_deref().map_or(Ok(()), Filter::check_is_outside)?;
        Ok(self.running.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner))
    }
}
