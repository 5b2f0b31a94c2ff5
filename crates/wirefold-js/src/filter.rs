use wasm_bindgen::prelude::*;
use wirefold::{Delta, Onward};

#[wasm_bindgen]
extern "C" {
    /// What `filter.ts` makes of the caller's function.
    #[derive(Debug)]
    pub type Filter;

    #[wasm_bindgen(method)]
    fn ask(this: &Filter, delta: &str) -> Option<String>;
}

pub fn for_library(
    filter: Filter,
) -> impl FnMut(Delta<'_>, &mut Onward<'_>) + Send + Sync + 'static {
    wirefold_bind::filter(move |delta| filter.ask(delta))
}
