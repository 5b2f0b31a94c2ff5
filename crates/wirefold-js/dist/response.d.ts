import type { Head } from "./types.js";
/** Goes by shape, since polyfills and frameworks have classes of their own. */
export declare function isResponse(value: unknown): value is Response;
/** The headers that describe the body as it is read, after `fetch` has decompressed it. */
export declare function headerLines({ headers }: Head): string;
/** Calls a user's callback, whose failure must not break the traffic. */
export declare function notify<T>(callback: (value: T) => unknown, value: T): void;
