export { type Body, collapse } from "./collapse.js";
export { Collapser } from "./collapser.js";
export { toMessage, toNative } from "./encode.js";
export type { Filter, Onward } from "./filter.js";
export { type Exchange, Refusal, type Replied, Route, type RouteOptions } from "./gateway.js";
export {
  type CheckOptions,
  type Client,
  check,
  type Finding,
  type Provider,
  type Repaired,
  type RepairOptions,
  type Report,
  type RequestBody,
  RequestError,
  repair,
  type Target,
  type TargetOptions,
  type TranslateOptions,
  type Translation,
  translate,
} from "./request.js";
export type { RewriteOptions, Transcoded } from "./rewriting.js";
export { type TapOptions, tap } from "./tap.js";
export { type TranscodeOptions, transcode } from "./transcode.js";
export type * from "./types.js";
