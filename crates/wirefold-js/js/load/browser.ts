// The entry for browsers. Bundlers know this form of URL, and copy the file that it names.

import init from "../../wasm/wirefold.js";
import { attach } from "../inbox.js";

const url = new URL("../../wasm/wirefold_bg.wasm", import.meta.url);
attach((await init({ module_or_path: url })).memory);

export * from "../index.js";
