import type { Chunk, End, Observation, Options } from "./types.js";
/** Reads one response, knowing its status and headers. */
export declare class Watch {
    #private;
    constructor(response: Response, options?: Options);
    push(chunk: Chunk): void;
    finish(end: End): Observation;
}
