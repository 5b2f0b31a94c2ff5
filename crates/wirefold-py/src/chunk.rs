//! Gets at the bytes of whatever Python calls a chunk.

use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMemoryView, PySlice, PyString};

/// From this size other threads run meanwhile. Below it, reading takes less time than getting the
/// GIL back may.
const LARGE: usize = 64 << 10;
/// How much of a buffer is copied at a time.
const WINDOW: isize = 1 << 20;

/// Passes the bytes of `chunk` to `take`, in one piece or several.
#[inline]
pub fn read(chunk: &Bound<'_, PyAny>, mut take: impl FnMut(&[u8]) + Send) -> PyResult<()> {
    match chunk.cast::<PyBytes>() {
        Ok(bytes) => {
            work_on(chunk.py(), bytes.as_bytes(), take);
            Ok(())
        }
        Err(_) => read_other(chunk, &mut take),
    }
}

/// Calls `work`, without the GIL if there is much to do.
#[inline]
pub fn work_on<'a, T: Send>(
    py: Python<'_>,
    bytes: &'a [u8],
    work: impl FnOnce(&'a [u8]) -> T + Send,
) -> T {
    if bytes.len() < LARGE { work(bytes) } else { py.detach(|| work(bytes)) }
}

fn read_other(chunk: &Bound<'_, PyAny>, take: &mut (dyn FnMut(&[u8]) + Send)) -> PyResult<()> {
    let py = chunk.py();
    if let Ok(text) = chunk.cast::<PyString>() {
        let Ok(text) = text.to_str() else {
            // Half of a surrogate pair is bad input and not a wrong argument, so it must not raise.
            let bytes = text.call_method1("encode", ("utf-8", "surrogatepass"))?;
            work_on(py, bytes.extract()?, take);
            return Ok(());
        };
        work_on(py, text.as_bytes(), take);
        return Ok(());
    }
    let Ok(view) = PyMemoryView::from(chunk) else {
        let found = chunk.get_type().name()?;
        return Err(PyTypeError::new_err(format!(
            "a chunk is bytes, a buffer or str, not {found}"
        )));
    };
    // Another thread may write to a buffer at any time, so it is not safe to read in place.
    let mut copy = |part: &Bound<'_, PyAny>| {
        let bytes = part.call_method0(intern!(py, "tobytes"))?;
        work_on(py, bytes.extract()?, &mut *take);
        Ok(())
    };
    let len: isize = view.getattr(intern!(py, "nbytes"))?.extract()?;
    if len <= WINDOW || !view.getattr("c_contiguous")?.is_truthy()? {
        return copy(&view);
    }
    let flat = view.call_method1("cast", ("B",))?;
    let mut starts = (0..len).step_by(WINDOW as usize);
    starts.try_for_each(|at| copy(&flat.get_item(PySlice::new(py, at, at + WINDOW, 1))?))
}
