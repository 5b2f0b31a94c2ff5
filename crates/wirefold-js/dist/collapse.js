import { Collapser } from "./collapser.js";
import { isChunk } from "./inbox.js";
import { isResponse } from "./response.js";
/**
 * Reads a body to its end, and gives its message. Check the result's `whole`.
 *
 * Bad bytes never reject, but a failure to read them does. To keep what came before one, use `tap`.
 */
export async function collapse(body, options) {
    const collapser = new Collapser(options, isResponse(body) ? body : undefined);
    if (isChunk(body))
        collapser.push(body);
    else if (isResponse(body))
        await pushAll(body.body ?? [], collapser);
    else
        await pushAll(body, collapser);
    return collapser.finish();
}
async function pushAll(chunks, to) {
    const object = Object(chunks);
    if ("getReader" in object) {
        // Not every browser can iterate over a stream.
        const reader = chunks.getReader();
        for (let next = await reader.read(); !next.done; next = await reader.read())
            to.push(next.value);
    }
    else if (Symbol.asyncIterator in object) {
        for await (const chunk of chunks)
            to.push(chunk);
    }
    else if (Symbol.iterator in object) {
        for (const chunk of chunks)
            to.push(chunk);
    }
    else {
        throw new TypeError("a body is a Response, a stream, an iterable of chunks, bytes or a string");
    }
}
