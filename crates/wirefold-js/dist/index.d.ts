export { type Body, collapse } from "./collapse.js";
export { Collapser } from "./collapser.js";
export { type TapOptions, tap } from "./tap.js";
export type * from "./types.js";
