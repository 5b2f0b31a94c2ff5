//! The native half of the Python package: `wirefold._native`. Its types are in `_native.pyi`.

#![cfg(feature = "python")]
#![forbid(unsafe_code)]

mod chunk;
mod collapsed;
mod collapser;
mod exchange;
mod filter;
mod json;
mod options;
mod request;
mod rewriter;
mod transcoder;
mod watch;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::collapsed::Collapsed;
    #[pymodule_export]
    use crate::collapser::Collapser;
    #[pymodule_export]
    use crate::exchange::{Pending, Reply, Route, refusal};
    #[pymodule_export]
    use crate::request::Rules;
    #[pymodule_export]
    use crate::rewriter::Rewriter;
    #[pymodule_export]
    use crate::transcoder::Transcoder;
    #[pymodule_export]
    use crate::watch::Watch;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
