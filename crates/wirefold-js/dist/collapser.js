import * as wasm from "../wasm/wirefold.js";
import { construct, finished, withShortcuts } from "./boundary.js";
import { Sender } from "./inbox.js";
/**
 * Turns the chunks of one response back into its message, wherever they are cut.
 *
 * `finish` frees its memory, and so does garbage collection.
 */
export class Collapser {
    #inner;
    #sender = new Sender();
    constructor(options) {
        this.#inner = construct(options, (json) => new wasm.Collapser(json));
    }
    /** Takes the next chunk. Bad bytes never throw: trouble is part of the result. */
    push(chunk) {
        this.#sender.send(chunk, this.#inner ?? finished());
    }
    /** Says that the body is over, and gives the result. */
    finish() {
        const inner = this.#inner ?? finished();
        this.#inner = undefined;
        this.#sender.flush(inner);
        return withShortcuts(JSON.parse(inner.finish()));
    }
}
