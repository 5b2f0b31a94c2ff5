import * as wasm from "../wasm/wirefold.js";
import { construct, withShortcuts } from "./boundary.js";
import { Sender } from "./inbox.js";
import { headerLines } from "./response.js";
/** Reads one response, knowing its status and headers. */
export class Watch {
    #inner;
    #sender = new Sender();
    #status;
    constructor(response, options) {
        const headers = headerLines(response);
        this.#status = response.status;
        this.#inner = construct(options, (json) => new wasm.Watch(json, response.status, headers));
    }
    push(chunk) {
        this.#sender.send(chunk, this.#inner);
    }
    finish(end) {
        this.#sender.flush(this.#inner);
        const seen = JSON.parse(this.#inner.finish(end));
        return { ...seen, result: withShortcuts(seen.result), status: this.#status };
    }
}
