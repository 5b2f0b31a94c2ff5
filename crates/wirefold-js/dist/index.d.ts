export { type Body, collapse } from "./collapse.js";
export { Collapser } from "./collapser.js";
export { type TapOptions, tap } from "./tap.js";
export { type Transcoded, type TranscodeOptions, transcode } from "./transcode.js";
export type * from "./types.js";
