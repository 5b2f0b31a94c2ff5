// The entry for Cloudflare Workers, which run only WebAssembly that is imported.

import { initSync } from "../../wasm/wirefold.js";
// @ts-expect-error: only this runtime's bundler can resolve it.
import module from "../../wasm/wirefold_bg.wasm";

initSync({ module });

export * from "../index.js";
