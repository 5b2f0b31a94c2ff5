//! Routes and exchanges, which `_gateway.py` gives their public form.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::chunk::work_on;
use crate::filter::Filter;
use crate::request::Rules;
use crate::rewriter::Rewriter;
use crate::{json, options};

/// What is the same for all requests to one server.
#[pyclass(module = "wirefold._native", frozen)]
#[derive(Debug)]
pub struct Route(wirefold_exchange::Route);

/// An exchange that waits for the server's response.
#[pyclass(module = "wirefold._native")]
#[derive(Debug)]
pub struct Pending(Option<wirefold_exchange::Exchange>);

/// The server's response on its way to the client. Nothing is written until there is a `head`.
#[pyclass(module = "wirefold", frozen, extends = Rewriter)]
#[derive(Debug)]
pub struct Reply {}

#[pymethods]
impl Route {
    #[new]
    fn new(rules: PyRef<'_, Rules>, reading: &Bound<'_, PyDict>) -> PyResult<Self> {
        Ok(Self(rules.0.route(&options::from_keywords(Some(reading))?)))
    }

    /// Gives the exchange, its request's body, and the rest as JSON. With no exchange, that is a refusal.
    fn exchange<'py>(
        &self,
        py: Python<'py>,
        client: Option<&str>,
        path: &str,
        body: &[u8],
    ) -> PyResult<(Option<Pending>, Bound<'py, PyBytes>, String)> {
        let client = client.map(options::named).transpose()?;
        Ok(match work_on(py, body, |body| wirefold_bind::exchange(&self.0, client, path, body)) {
            Ok((mut exchange, client)) => {
                let body = PyBytes::new(py, exchange.take_body().as_bytes());
                let described = wirefold_bind::describe(&exchange, client);
                (Some(Pending(Some(exchange))), body, described)
            }
            Err(refusal) => (None, PyBytes::new(py, b""), refusal),
        })
    }
}

#[pymethods]
impl Pending {
    fn reply(
        &mut self,
        status: u16,
        headers: &Bound<'_, PyAny>,
        filter: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Py<Reply>> {
        let (py, filter) = (headers.py(), filter.map(Filter::new).transpose()?);
        let headers = options::headers(headers)?;
        let used = || PyValueError::new_err("the exchange has had its reply already");
        let mut exchange = self.0.take().ok_or_else(used)?;
        if let Some(filter) = filter.clone() {
            exchange = exchange.with_filter(filter.for_library());
        }
        let running = wirefold_bind::Rewriter::Exchange(Box::new(exchange.reply(status, headers)));
        Py::new(py, PyClassInitializer::from(Rewriter::new(running, filter)).add_subclass(Reply {}))
    }
}

#[pymethods]
impl Reply {
    /// The client's status and headers, once they are certain.
    #[getter]
    fn head<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(this.py(), &this.as_super().get().head(this.py())?)
    }

    /// After the end, the bytes of content that the server sent, for a bill when it sent no usage.
    #[getter]
    fn content_bytes(this: &Bound<'_, Self>) -> PyResult<Option<usize>> {
        Ok(this.as_super().get().done()?.content_bytes)
    }
}

/// A gateway's own refusal, as JSON.
#[pyfunction]
pub fn refusal(client: &str, error_class: &str, message: &str) -> PyResult<String> {
    wirefold_bind::own_refusal(client, error_class, message).map_err(PyValueError::new_err)
}
