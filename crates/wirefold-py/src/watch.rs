use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::sync::MutexExt;
use pyo3::types::PyDict;

use crate::collapsed::Collapsed;
use crate::{chunk, options};

/// The tap behind `wirefold.http`. One thread may close a response while another reads it.
#[pyclass(module = "wirefold._native", frozen)]
#[derive(Debug)]
pub struct Watch(Mutex<Option<wirefold::Watch>>);

#[pymethods]
impl Watch {
    /// `waited` is the seconds since the request was sent.
    #[new]
    fn new(
        status: u16,
        headers: Vec<(PyBackedBytes, PyBackedBytes)>,
        waited: f64,
        options: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let (now, waited) = (Instant::now(), Duration::try_from_secs_f64(waited));
        let start = now.checked_sub(waited.unwrap_or_default()).unwrap_or(now);
        let tap = options::from_keywords(Some(options))?.tap().map_err(PyTypeError::new_err)?;
        let tap = tap.with_start(start);
        let headers = headers.iter().map(|(name, value)| (&**name, &**value));
        Ok(Self(Mutex::new(Some(tap.watch(status, headers)))))
    }

    fn push(&self, chunk: &Bound<'_, PyAny>) -> PyResult<()> {
        match &mut *self.lock(chunk.py()) {
            Some(watch) => chunk::read(chunk, |bytes| watch.push(bytes)),
            None => Ok(()),
        }
    }

    /// Gives what was seen, the first time only.
    fn finish<'py>(&self, py: Python<'py>, end: &str) -> PyResult<Option<Bound<'py, PyDict>>> {
        let Some(watch) = self.lock(py).take() else { return Ok(None) };
        let (seen, dict) = (watch.finish(wirefold_bind::named_end(end)), PyDict::new(py));
        dict.set_item("result", Collapsed(seen.result))?;
        dict.set_item("end", wirefold_bind::end_name(seen.end))?;
        dict.set_item("time_to_first_token", seen.time_to_first_token.map(|it| it.as_secs_f64()))?;
        dict.set_item("total_time", seen.total_time.as_secs_f64())?;
        dict.set_item("compression", seen.compression)?;
        dict.set_item("length", seen.len)?;
        Ok(Some(dict))
    }
}

impl Watch {
    fn lock(&self, py: Python<'_>) -> MutexGuard<'_, Option<wirefold::Watch>> {
        self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }
}
