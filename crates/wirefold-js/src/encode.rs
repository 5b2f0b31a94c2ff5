//! Writes results, which come back from JavaScript as JSON.

use wasm_bindgen::prelude::*;
use wirefold::{Collapsed, Encoded, Encoder};

use crate::json;

/// The body that a provider would have sent without streaming.
#[wasm_bindgen(js_name = toNative)]
pub fn to_native(result: &str, dialect: Option<String>) -> Result<String, JsError> {
    let result: Collapsed = json::read(result)?;
    text(match dialect {
        Some(dialect) => Encoder::new(dialect.parse()?).encode_native(&result),
        None => result.to_native(),
    })
}

/// The assistant's turn.
#[wasm_bindgen(js_name = toMessage)]
pub fn to_message(result: &str) -> Result<String, JsError> {
    text(json::read::<Collapsed>(result)?.to_message())
}

/// The event that ends a stream in a failed result's error.
#[wasm_bindgen(js_name = errorEvent)]
pub fn error_event(result: &str, dialect: &str) -> Result<Vec<u8>, JsError> {
    let stream = Encoder::new(dialect.parse()?).encode(&json::read(result)?);
    Ok(stream.frames().last().unwrap_or_default().to_vec())
}

fn text(body: Encoded) -> Result<String, JsError> {
    Ok(String::from_utf8(body.into_bytes())?)
}
