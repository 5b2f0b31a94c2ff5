// The entry for browsers. Bundlers know this form of URL, and copy the file that it names.

import init from "../../wasm/wirefold.js";

const url = new URL("../../wasm/wirefold_bg.wasm", import.meta.url);
await init({ module_or_path: url });

export * from "../index.js";
