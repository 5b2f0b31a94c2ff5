import type { Chunk, Collapsed, Delta, Head, Options } from "./types.js";
/**
 * Turns the chunks of one response back into its message, wherever they are cut.
 *
 * `finish` frees its memory, and so does garbage collection.
 */
export declare class Collapser {
    #private;
    /** With the `head` of the response, a failure's status and `Retry-After` are in the result. */
    constructor(options?: Options, head?: Head);
    /** Takes the next chunk. Bad bytes never throw: trouble is part of the result. */
    push(chunk: Chunk): void;
    /** Takes the next chunk as `push` does, and gives the deltas that it completes. */
    deltas(chunk: Chunk): Delta[];
    /** Says that the body is over, and gives the deltas that were held back. `finish` may follow. */
    lastDeltas(): Delta[];
    /** Says that the body is over, and gives the result. */
    finish(): Collapsed;
}
