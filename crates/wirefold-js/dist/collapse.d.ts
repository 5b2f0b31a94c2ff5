import type { Chunk, Collapsed, Options } from "./types.js";
/** A response's body, in any form that it comes in. */
export type Body = Response | Chunks | Chunk;
type Chunks = ReadableStream<Chunk> | AsyncIterable<Chunk> | Iterable<Chunk>;
/**
 * Reads a body to its end, and gives its message. Check the result's `whole`.
 *
 * Bad bytes never reject, but a failure to read them does. To keep what came before one, use `tap`.
 */
export declare function collapse(body: Body, options?: Options): Promise<Collapsed>;
export {};
