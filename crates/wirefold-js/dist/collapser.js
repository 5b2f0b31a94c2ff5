import * as wasm from "../wasm/wirefold.js";
import { construct, finished, withShortcuts } from "./boundary.js";
import { Sender } from "./inbox.js";
import { headerLines } from "./response.js";
/**
 * Turns the chunks of one response back into its message, wherever they are cut.
 *
 * `finish` frees its memory, and so does garbage collection.
 */
export class Collapser {
    #inner;
    #sender = new Sender();
    /** The result, between `lastDeltas` and `finish`. */
    #ended;
    /** With the `head` of the response, a failure's status and `Retry-After` are in the result. */
    constructor(options, head) {
        const lines = head && headerLines(head);
        this.#inner = construct(options, (json) => new wasm.Collapser(json, head?.status, lines));
    }
    /** Takes the next chunk. Bad bytes never throw: trouble is part of the result. */
    push(chunk) {
        this.#sender.send(chunk, this.#inner ?? finished());
    }
    /** Takes the next chunk as `push` does, and gives the deltas that it completes. */
    deltas(chunk) {
        const inner = this.#inner ?? finished();
        let deltas = [];
        const push = (length) => {
            const more = JSON.parse(inner.deltas(length));
            if (deltas.length === 0)
                deltas = more;
            else
                for (const delta of more)
                    deltas.push(delta);
        };
        this.#sender.send(chunk, { push });
        return deltas;
    }
    /** Says that the body is over, and gives the deltas that were held back. `finish` may follow. */
    lastDeltas() {
        const [deltas, result] = JSON.parse(this.#end().finishWithDeltas());
        this.#ended = withShortcuts(result);
        return deltas;
    }
    /** Says that the body is over, and gives the result. */
    finish() {
        const result = this.#ended ?? withShortcuts(JSON.parse(this.#end().finish()));
        this.#ended = undefined;
        return result;
    }
    #end() {
        const inner = this.#inner ?? finished();
        this.#inner = undefined;
        this.#sender.flush(inner);
        return inner;
    }
}
