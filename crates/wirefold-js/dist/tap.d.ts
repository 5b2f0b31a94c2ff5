import type { Observation, Options } from "./types.js";
export interface TapOptions extends Omit<Options, "tools" | "status"> {
    /** The `performance.now()` that times count from, such as when the request was sent. */
    start?: number;
}
/**
 * Gives a response with the same head and bytes, and calls `onEnd` once: when its body ends, fails
 * or is cancelled. An exception in `onEnd` is logged.
 */
export declare function tap(response: Response, onEnd: (seen: Observation) => unknown, { start, ...options }?: TapOptions): Response;
