import * as wasm from "../wasm/wirefold.js";
import { construct, withShortcuts } from "./boundary.js";
import { Sender } from "./inbox.js";
import { relay } from "./relay.js";
import { headerLines, isResponse, notify } from "./response.js";
/**
 * Gives a response with the same head and bytes, and calls `onEnd` once: when its body ends, fails
 * or is cancelled. An exception in `onEnd` is logged.
 */
export function tap(response, onEnd, { start, ...options } = {}) {
    if (!isResponse(response))
        throw new TypeError("tap takes a Response");
    if (typeof onEnd !== "function")
        throw new TypeError("onEnd must be a function");
    const through = watching(response, options, start === undefined ? 0 : performance.now() - start, onEnd);
    if (response.body === null) {
        through.end("ended");
        return response;
    }
    return withBody(response, relay(response.body, through));
}
function watching(response, options, waited, onEnd) {
    const [status, lines, sender] = [response.status, headerLines(response), new Sender()];
    const watch = construct(options, (json) => new wasm.Watch(json, status, lines));
    return {
        chunk(chunk) {
            sender.send(chunk, watch);
            return chunk;
        },
        end(end) {
            const seen = JSON.parse(watch.finish(end));
            seen.totalTime += waited;
            if (seen.timeToFirstToken !== undefined)
                seen.timeToFirstToken += waited;
            notify(onEnd, { ...seen, result: withShortcuts(seen.result), status });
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
