use serde::{Deserialize, Serialize};
use wasm_bindgen::JsError;
use wirefold::Collapsed;
use wirefold_bind::Options;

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

pub fn options(json: Option<String>) -> Result<Options, JsError> {
    json.map_or_else(|| Ok(Options::default()), |json| read(&json))
}

pub fn read<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, JsError> {
    serde_json::from_str(json).map_err(|error| {
        // The caller never saw this JSON, so a position in it would only confuse.
        let message = error.to_string();
        JsError::new(message.rsplit_once(" at line ").map_or(&message, |(what, _)| what))
    })
}
