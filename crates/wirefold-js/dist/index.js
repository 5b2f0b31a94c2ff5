export { collapse } from "./collapse.js";
export { Collapser } from "./collapser.js";
export { tap } from "./tap.js";
export { transcode } from "./transcode.js";
