use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::json::{self, Judged};
use crate::{head, inbox};

/// A [`wirefold::Transcoder`] on one response. Each step gives the bytes to send on.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Rewrite(wirefold_bind::Rewrite);

#[derive(Serialize)]
struct Done<'a, R> {
    result: Judged<'a>,
    reports: R,
}

#[wasm_bindgen]
impl Rewrite {
    /// Takes the options for reading and for writing as JSON, and the response's head.
    #[wasm_bindgen(constructor)]
    pub fn new(
        options: Option<String>,
        writing: &str,
        status: u16,
        headers: &str,
    ) -> Result<Self, JsError> {
        let transcoder = json::options(options)?.transcoder(json::read(writing)?);
        Ok(Self(wirefold_bind::Rewrite::new(transcoder, status, head::headers(headers))))
    }

    /// The output's headers, as a JSON list of pairs.
    pub fn headers(&self) -> Result<String, JsError> {
        let pairs = self.0.headers().map(|(name, value)| (name, String::from_utf8_lossy(value)));
        json::write(&Vec::from_iter(pairs))
    }

    /// Takes `len` bytes from the inbox.
    pub fn push(&mut self, len: usize) -> Vec<u8> {
        inbox::read(len, |chunk| self.0.push(chunk)).into()
    }

    /// Gives a keep-alive, unless there was output since the last tick.
    pub fn tick(&mut self) -> Vec<u8> {
        self.0.tick().into()
    }

    /// Whether the output is over.
    #[wasm_bindgen(js_name = isOver)]
    pub fn is_over(&self) -> bool {
        self.0.is_over()
    }

    /// Ends the source.
    pub fn end(&mut self, end: &str) -> Vec<u8> {
        self.0.end(end).into()
    }

    /// Gives what was read, and frees the transcoder.
    pub fn finish(self) -> Result<String, JsError> {
        let done = self.0.finish();
        let reports = wirefold_bind::reports(&done.reports);
        json::write(&Done { result: Judged::from(&done.result), reports })
    }
}
