//! The keyword arguments that say how a stream is read.

use std::fmt::Display;
use std::str::FromStr;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use wirefold::Tools;
use wirefold_bind::Options;

pub fn from_keywords(keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Options> {
    let mut options = Options::default();
    for (name, value) in keywords.into_iter().flatten() {
        let name: &str = name.extract()?;
        set(&mut options, name, &value).inspect_err(|error| {
            // Without the note, the error would still be raised.
            let _ = error.add_note(value.py(), format!("while processing '{name}'"));
        })?;
    }
    Ok(options)
}

/// The dialect with this name.
pub fn named<T: FromStr<Err: Display>>(name: &str) -> PyResult<T> {
    name.parse().map_err(|error: T::Err| PyValueError::new_err(error.to_string()))
}

/// Reads a mapping or pairs. `Content-Encoding` is left out, since an HTTP client gives the body decoded.
pub fn headers(given: &Bound<'_, PyAny>) -> PyResult<Vec<(String, String)>> {
    let text = |it: &Bound<'_, PyAny>| match it.cast::<PyBytes>() {
        Ok(bytes) => Ok(String::from_utf8_lossy(bytes.as_bytes()).into_owned()),
        Err(_) => it.extract::<String>(),
    };
    let pairs = if given.hasattr("items")? { given.call_method0("items")? } else { given.clone() };
    let mut headers = Vec::new();
    for pair in pairs.try_iter()? {
        let [name, value]: [Bound<'_, PyAny>; 2] = pair?.extract()?;
        headers.push((text(&name)?, text(&value)?));
    }
    headers.retain(|(name, _)| !name.eq_ignore_ascii_case("content-encoding"));
    Ok(headers)
}

fn set(options: &mut Options, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
    match name {
        "dialect" => options.dialect = value.extract::<Option<&str>>()?.map(named).transpose()?,
        "metadata_only" => options.metadata_only = value.extract()?,
        "markup" => options.markup = value.extract()?,
        "open_reasoning" => options.open_reasoning = value.extract()?,
        "tools" if value.is_none() => {}
        "tools" => options.tools = Some(tools(value)?),
        "status" => options.status = value.extract()?,
        "headers" if value.is_none() => {}
        "headers" => options.headers = headers(value)?,
        "harmony" => options.harmony = value.extract()?,
        "max_frame" => options.max_frame = value.extract()?,
        "max_result" => options.max_result = value.extract()?,
        _ => return Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'"))),
    }
    Ok(())
}

fn tools(list: &Bound<'_, PyAny>) -> PyResult<Tools> {
    let json = list.py().import("json")?.call_method1("dumps", (list,))?;
    Tools::from_json(json.extract::<&str>()?).map_err(|why| PyValueError::new_err(why.to_string()))
}
