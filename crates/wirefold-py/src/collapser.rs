use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wirefold_bind::DeltaList;

use crate::collapsed::Collapsed;
use crate::{chunk, json, options};

/// Turns the chunks of one response back into its message, wherever they are cut.
#[pyclass(module = "wirefold")]
#[derive(Debug)]
pub struct Collapser {
    running: Option<wirefold::Collapser>,
    /// The result, between `last_deltas` and `finish`.
    ended: Option<wirefold::Collapsed>,
}

#[pymethods]
impl Collapser {
    #[new]
    #[pyo3(signature = (dialect=None, metadata_only=false, markup=false, **options))]
    fn new(
        dialect: Option<&str>,
        metadata_only: bool,
        markup: bool,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let mut options = options::from_keywords(options)?;
        options.dialect = dialect.map(options::named).transpose()?;
        (options.metadata_only, options.markup) = (metadata_only, markup);
        Ok(Self { running: Some(options.collapser()), ended: None })
    }

    /// Takes the next chunk. Bad bytes never raise: trouble is part of the result.
    #[pyo3(signature = (chunk, /))]
    fn push(&mut self, chunk: &Bound<'_, PyAny>) -> PyResult<()> {
        let collapser = self.running.as_mut().ok_or_else(finished)?;
        chunk::read(chunk, |bytes| collapser.push(bytes))
    }

    /// Takes the next chunk as `push` does, and gives the deltas that it completes.
    #[pyo3(signature = (chunk, /))]
    fn deltas<'py>(&mut self, chunk: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (collapser, mut list) =
            (self.running.as_mut().ok_or_else(finished)?, DeltaList::default());
        chunk::read(chunk, |bytes| collapser.push_with(bytes, |delta| list.push(delta)))?;
        json::parse(chunk.py(), &list.finish().map_err(json::error)?)
    }

    /// Gives the result so far, in which markup is not parsed yet and arguments are not checked.
    fn snapshot(&self) -> PyResult<Collapsed> {
        Ok(Collapsed(self.running.as_ref().ok_or_else(finished)?.snapshot()))
    }

    /// Says that the body is over, and gives the deltas that were held back. `finish` may follow.
    fn last_deltas<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (collapser, mut list) =
            (self.running.take().ok_or_else(finished)?, DeltaList::default());
        self.ended = Some(collapser.finish_with(|delta| list.push(delta)));
        json::parse(py, &list.finish().map_err(json::error)?)
    }

    /// Says that the body is over, and gives the result.
    fn finish(&mut self) -> PyResult<Collapsed> {
        let result = self.running.take().map(wirefold::Collapser::finish).or(self.ended.take());
        result.map(Collapsed).ok_or_else(finished)
    }
}

pub fn finished() -> PyErr {
    PyValueError::new_err("the body has ended already")
}
