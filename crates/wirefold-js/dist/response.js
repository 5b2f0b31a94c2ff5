// Reads a response's head, and passes its body on.
/** Goes by shape, since polyfills and frameworks have classes of their own. */
export function isResponse(value) {
    return typeof value === "object" && value !== null && "bodyUsed" in value && "status" in value;
}
/** The headers that describe the body as it is read, after `fetch` has decompressed it. */
export function headerLines({ headers }) {
    const stale = headers.has("content-encoding") ? ["content-encoding", "content-length"] : [];
    let lines = "";
    headers.forEach((value, name) => {
        if (!stale.includes(name))
            lines += `${name}:${value}\n`;
    });
    return lines;
}
// Where there is no such registry, a body that is neither read nor cancelled goes unnoticed.
const abandoned = typeof FinalizationRegistry === "function"
    ? new FinalizationRegistry((pump) => pump.cancel().catch(() => { }))
    : undefined;
/** A stream that reads `body` only when it is read itself, so that it adds no delay or buffer. */
export function relay(body, through) {
    const pump = new Pump(body.getReader(), through);
    const stream = new ReadableStream(pump, { highWaterMark: 0 });
    abandoned?.register(stream, pump);
    return stream;
}
/** Holds no reference to its stream, which could otherwise never be collected. */
class Pump {
    #reader;
    #through;
    #last;
    #isCancelled = false;
    constructor(reader, through) {
        this.#reader = reader;
        this.#through = through;
        // An SDK leaves by aborting its request, and may never read again. The wait lets a chunk that
        // was read just before the failure go first.
        reader.closed.catch((error) => setTimeout(() => this.#end(endOf(error))));
    }
    async pull(controller) {
        for (;;) {
            const next = await this.#reader.read().catch((error) => {
                this.#end(endOf(error));
                if (this.#last === undefined)
                    throw error;
                return { done: true, value: undefined };
            });
            if (this.#isCancelled)
                return;
            if (next.done || this.#through === undefined)
                break;
            const bytes = this.#through.chunk(next.value);
            if (bytes.length !== 0)
                return controller.enqueue(bytes);
        }
        this.#end("ended");
        if (this.#last?.length)
            controller.enqueue(this.#last);
        controller.close();
    }
    cancel(reason) {
        this.#isCancelled = true;
        this.#end("dropped");
        return this.#reader.cancel(reason);
    }
    #end(end) {
        const through = this.#through;
        this.#through = undefined;
        if (through)
            this.#last = through.end(end);
    }
}
function endOf(error) {
    return error?.name === "AbortError" ? "dropped" : "failed";
}
/** Calls a user's callback, whose failure must not break the traffic. */
export function notify(callback, value) {
    const call = async () => callback(value);
    call().catch((error) => console.error("wirefold: a callback failed:", error));
}
