// The entry for Cloudflare Workers, which run only WebAssembly that is imported.

import { initSync } from "../../wasm/wirefold.js";
// @ts-expect-error: only this runtime's bundler can resolve it.
import module from "../../wasm/wirefold_bg.wasm";
import { attach } from "../inbox.js";

attach(initSync({ module }).memory);

export * from "../index.js";
