import type { Chunk } from "./types.js";
/** Something in the module that reads the first `length` bytes of the inbox. */
export interface Receiver {
    push(length: number): void;
}
export declare function attach(instanceMemory: WebAssembly.Memory): void;
/** Sends the chunks of one body, in order. */
export declare class Sender {
    #private;
    send(chunk: Chunk, to: Receiver): void;
    flush(to: Receiver): void;
}
export declare function isChunk(value: unknown): value is Chunk;
