use pyo3::prelude::*;
use pyo3::types::PyDict;
use wirefold_bind::Writing;

use crate::filter::Filter;
use crate::options;
use crate::rewriter::Rewriter;

/// Turns the chunks of one response into a stream in the dialect `to`, token by token.
///
/// Each method gives the bytes to send on. A source that is not whole ends in the target's error.
#[pyclass(module = "wirefold", frozen, extends = Rewriter)]
#[derive(Debug)]
pub struct Transcoder {
    /// The value for the output's `Content-Type` header.
    #[pyo3(get)]
    content_type: &'static str,
}

#[pymethods]
impl Transcoder {
    #[new]
    #[pyo3(signature = (
        to, *, model=None, seed=None, input_estimate=None, usage_chunk=true, filter=None, **options
    ))]
    fn new(
        to: &str,
        model: Option<String>,
        seed: Option<u64>,
        input_estimate: Option<u64>,
        usage_chunk: bool,
        filter: Option<&Bound<'_, PyAny>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let (to, usage_chunk) = (options::named(to)?, Some(usage_chunk));
        let writing = Writing { to, model, seed, input_estimate, usage_chunk };
        let mut transcoder = options::from_keywords(options)?.transcoder(writing);
        let filter = filter.map(Filter::new).transpose()?;
        if let Some(filter) = filter.clone() {
            transcoder = transcoder.with_filter(filter.for_library());
        }
        let own = Self { content_type: transcoder.content_type() };
        let base = Rewriter::new(wirefold_bind::Rewriter::Stream(Box::new(transcoder)), filter);
        Ok(PyClassInitializer::from(base).add_subclass(own))
    }
}
