//! Calls a filter that is written in Python.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, ThreadId};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use wirefold::{Delta, Onward};

#[derive(Debug)]
pub struct Filter {
    /// What `_filter.py` makes of the caller's function.
    pub ask: Py<PyAny>,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    running_in: Option<ThreadId>,
    /// What no handler may swallow, such as `KeyboardInterrupt`.
    interruption: Option<PyErr>,
}

impl Filter {
    pub fn new(function: &Bound<'_, PyAny>) -> PyResult<Arc<Self>> {
        let ask = function.py().import("wirefold._filter")?.call_method1("adapt", (function,))?;
        Ok(Arc::new(Self { ask: ask.unbind(), state: Mutex::default() }))
    }

    pub fn for_library(
        self: Arc<Self>,
    ) -> impl FnMut(Delta<'_>, &mut Onward<'_>) + Send + Sync + 'static {
        wirefold_bind::filter(move |delta| {
            self.with_state(|it| it.running_in = Some(thread::current().id()));
            let steps = Python::attach(|py| self.ask.call1(py, (delta,))?.extract::<String>(py));
            self.with_state(|it| {
                it.running_in = None;
                steps.map_err(|error| it.interruption = Some(error)).ok()
            })
        })
    }

    /// Fails inside the filter, which would wait for ever for the stream that is calling it.
    pub fn check_is_outside(&self) -> PyResult<()> {
        if self.with_state(|it| it.running_in == Some(thread::current().id())) {
            return Err(PyRuntimeError::new_err("a filter cannot use the stream that it filters"));
        }
        Ok(())
    }

    pub fn raise_interruption(&self) -> PyResult<()> {
        self.with_state(|it| it.interruption.take()).map_or(Ok(()), Err)
    }

    fn with_state<T>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        work(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
