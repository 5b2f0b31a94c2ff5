//! One fixed place in the module's memory that JavaScript copies chunks into.
//!
//! Passing a slice would allocate for every chunk, and a large chunk would grow the memory for good.

use std::cell::RefCell;

use wasm_bindgen::prelude::*;

const SIZE: usize = 64 << 10;

thread_local! {
    static INBOX: RefCell<[u8; SIZE]> = const { RefCell::new([0; SIZE]) };
}

/// The module's memory, which is another after each restart.
#[wasm_bindgen(js_name = inboxMemory)]
pub fn inbox_memory() -> JsValue {
    wasm_bindgen::memory()
}

/// Where the inbox starts.
#[wasm_bindgen(js_name = inboxAddress)]
pub fn inbox_address() -> usize {
    INBOX.with(|inbox| inbox.as_ptr().expose_provenance())
}

/// How many bytes it holds.
#[wasm_bindgen(js_name = inboxSize)]
pub fn inbox_size() -> usize {
    SIZE
}

/// Lends the first `len` bytes.
pub fn read<T>(len: usize, take: impl FnOnce(&[u8]) -> T) -> T {
    INBOX.with_borrow(|inbox| take(&inbox[..len.min(SIZE)]))
}
