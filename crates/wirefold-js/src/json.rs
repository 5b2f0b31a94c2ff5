use serde::{Deserialize, Serialize};
use wasm_bindgen::JsError;
use wirefold::Collapsed;
use wirefold_bind::Options;

// The default limits, which fit a runtime of 128 MiB. A frame of tiny values takes 15 times its size, and
// a text that is written for the Responses API, which repeats it, takes 20 times.
const READING: Limits = Limits { frame: 6 << 20, result: 8 << 20 };
const REWRITING: Limits = Limits { frame: 4 << 20, result: 4 << 20 };

struct Limits {
    frame: usize,
    result: usize,
}

/// A result with the one verdict that JavaScript cannot read off it.
#[derive(Serialize)]
pub struct Judged<'a> {
    #[serde(flatten)]
    result: &'a Collapsed,
    whole: bool,
}

impl<'a> From<&'a Collapsed> for Judged<'a> {
    fn from(result: &'a Collapsed) -> Self {
        Self { result, whole: result.is_whole() }
    }
}

pub fn write(value: &impl Serialize) -> Result<String, JsError> {
    Ok(serde_json::to_string(value)?)
}

pub fn for_reading(json: Option<String>) -> Result<Options, JsError> {
    options(json, READING)
}

pub fn for_rewriting(json: String) -> Result<Options, JsError> {
    options(Some(json), REWRITING)
}

fn options(json: Option<String>, defaults: Limits) -> Result<Options, JsError> {
    let mut options = json.map_or_else(|| Ok(Options::default()), |json| read(&json))?;
    options.max_frame.get_or_insert(defaults.frame);
    options.max_result.get_or_insert(defaults.result);
    Ok(options)
}

pub fn read<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, JsError> {
    wirefold_bind::from_json(json).map_err(wrong)
}

pub fn wrong(why: String) -> JsError {
    JsError::new(&why)
}
