import type { End } from "./types.js";
/** What sits between a body and its reader. */
export interface Relay {
    /** Gives the bytes to pass on for this chunk, which may be none. */
    chunk(chunk: Uint8Array): Uint8Array;
    /** Is called once. Gives the last bytes to pass on, or nothing to end just as the body did. */
    end(end: End): Uint8Array | undefined;
}
/** Goes by shape, since polyfills and frameworks have classes of their own. */
export declare function isResponse(value: unknown): value is Response;
/** The headers that describe the body as it is read, after `fetch` has decompressed it. */
export declare function headerLines({ headers }: Response): string;
/** A stream that reads `body` only when it is read itself, so that it adds no delay or buffer. */
export declare function relay(body: ReadableStream<Uint8Array>, through: Relay): ReadableStream<Uint8Array>;
/** Calls a user's callback, whose failure must not break the traffic. */
export declare function notify<T>(callback: (value: T) => unknown, value: T): void;
