import type { Chunk, Collapsed, Options } from "./types.js";
/**
 * Turns the chunks of one response back into its message, wherever they are cut.
 *
 * `finish` frees its memory, and so does garbage collection.
 */
export declare class Collapser {
    #private;
    constructor(options?: Options);
    /** Takes the next chunk. Bad bytes never throw: trouble is part of the result. */
    push(chunk: Chunk): void;
    /** Says that the body is over, and gives the result. */
    finish(): Collapsed;
}
