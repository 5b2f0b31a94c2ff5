// The entry for Node, and for the runtimes that imitate it.

import { readFileSync } from "node:fs";
import { initSync } from "../../wasm/wirefold.js";

const module = readFileSync(new URL("../../wasm/wirefold_bg.wasm", import.meta.url));
initSync({ module });

export * from "../index.js";
