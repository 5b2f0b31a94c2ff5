use std::time::Duration;

use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::json::{self, Judged};
use crate::{head, inbox};

/// A [`wirefold::Tap`] on one response.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Watch(wirefold::Watch);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Seen<'a> {
    result: Judged<'a>,
    end: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_to_first_token: Option<f64>,
}

#[wasm_bindgen]
impl Watch {
    /// Takes the options as JSON, and the response's head.
    #[wasm_bindgen(constructor)]
    pub fn new(options: Option<String>, status: u16, headers: &str) -> Result<Self, JsError> {
        let tap = json::for_reading(options)?.tap().map_err(JsError::new)?;
        Ok(Self(tap.watch(status, head::headers(headers))))
    }

    /// Takes `len` bytes from the inbox.
    pub fn push(&mut self, len: usize) {
        inbox::read(len, |chunk| self.0.push(chunk));
    }

    /// Gives what was seen, and frees the tap.
    pub fn finish(self, end: &str) -> Result<String, JsError> {
        let seen = self.0.finish(wirefold_bind::named_end(end));
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        json::write(&Seen {
            result: Judged::from(&seen.result),
            end: wirefold_bind::end_name(seen.end),
            time_to_first_token: seen.time_to_first_token.map(milliseconds),
        })
    }
}
