use wasm_bindgen::prelude::*;
use wirefold_bind::DeltaList;

use crate::json::{self, Judged};
use crate::{head, inbox};

/// A [`wirefold::Collapser`].
#[wasm_bindgen]
#[derive(Debug)]
pub struct Collapser(wirefold::Collapser);

#[wasm_bindgen]
impl Collapser {
    /// Takes the options as JSON, and the response's head if there is one.
    #[wasm_bindgen(constructor)]
    pub fn new(
        options: Option<String>,
        status: Option<u16>,
        headers: Option<String>,
    ) -> Result<Self, JsError> {
        let collapser = json::for_reading(options)?.collapser();
        Ok(Self(match status.zip(headers) {
            Some((status, headers)) => collapser.with_head(status, head::headers(&headers)),
            None => collapser,
        }))
    }

    /// Takes `len` bytes from the inbox.
    pub fn push(&mut self, len: usize) {
        inbox::read(len, |chunk| self.0.push(chunk));
    }

    /// Takes `len` bytes from the inbox, and gives a list of deltas.
    pub fn deltas(&mut self, len: usize) -> Result<String, JsError> {
        let mut list = DeltaList::default();
        inbox::read(len, |chunk| self.0.push_with(chunk, |delta| list.push(delta)));
        Ok(list.finish()?)
    }

    /// Gives the result so far.
    pub fn snapshot(&self) -> Result<String, JsError> {
        json::write(&Judged::from(&self.0.snapshot()))
    }

    /// Gives the result, and frees the collapser.
    pub fn finish(self) -> Result<String, JsError> {
        json::write(&Judged::from(&self.0.finish()))
    }

    /// Gives the last deltas and the result as a pair, and frees the collapser.
    #[wasm_bindgen(js_name = finishWithDeltas)]
    pub fn finish_with_deltas(self) -> Result<String, JsError> {
        let mut list = DeltaList::default();
        let result = self.0.finish_with(|delta| list.push(delta));
        Ok(format!("[{},{}]", list.finish()?, json::write(&Judged::from(&result))?))
    }
}
