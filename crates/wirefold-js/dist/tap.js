import { isResponse, notify, relay } from "./response.js";
import { Watch } from "./watch.js";
/**
 * Gives a response with the same head and bytes, and calls `onEnd` once: when its body ends, fails
 * or is cancelled. An exception in `onEnd` is logged.
 */
export function tap(response, onEnd, { start, ...options } = {}) {
    if (!isResponse(response))
        throw new TypeError("tap takes a Response");
    if (typeof onEnd !== "function")
        throw new TypeError("onEnd must be a function");
    const waited = start === undefined ? 0 : performance.now() - start;
    const through = watching(new Watch(response, options), waited, onEnd);
    if (response.body === null) {
        through.end("ended");
        return response;
    }
    return withBody(response, relay(response.body, through));
}
function watching(watch, waited, onEnd) {
    return {
        chunk(chunk) {
            watch.push(chunk);
            return chunk;
        },
        end(end) {
            const seen = watch.finish(end);
            seen.totalTime += waited;
            if (seen.timeToFirstToken !== undefined)
                seen.timeToFirstToken += waited;
            notify(onEnd, seen);
        },
    };
}
function withBody(response, body) {
    const { status, statusText, headers } = response;
    // A server may send a status that the constructor refuses, and it takes no URL.
    const copy = new Response(body, { status: Math.min(status, 599), statusText, headers });
    for (const key of ["status", "url", "redirected", "type"]) {
        if (copy[key] !== response[key])
            Object.defineProperty(copy, key, { value: response[key] });
    }
    return copy;
}
