// Passes a body on, and notices every way in which it can end.

import type { End } from "./types.js";

/** What sits between a body and its reader. */
export interface Relay {
  /** Gives the bytes to pass on for this chunk, which may be none. */
  chunk(chunk: Uint8Array): Uint8Array;
  /** Gives the bytes to pass on while the body is silent. */
  tick?(): Uint8Array;
  /** Whether the rest of the body is of no use. */
  isOver?(): boolean;
  /** Is called once. Gives the last bytes to pass on, or nothing to end just as the body did. */
  end(end: End): Uint8Array | undefined;
}

type Bytes = ReadableStream<Uint8Array>;
type Controller = ReadableStreamDefaultController<Uint8Array>;

// Where there is no such registry, a body that is neither read nor cancelled goes unnoticed.
const abandoned =
  typeof FinalizationRegistry === "function"
    ? new FinalizationRegistry<Pump>((pump) => pump.cancel().catch(() => {}))
    : undefined;

/** A stream that reads `body` only when it is read itself, so that it adds no delay or buffer. */
export function relay(body: Bytes, through: Relay, tickEvery?: number): Bytes {
  const pump = new Pump(body.getReader(), through, tickEvery);
  const stream = new ReadableStream(pump, { highWaterMark: 0 });
  abandoned?.register(stream, pump);
  return stream;
}

/** Holds no reference to its stream, which could otherwise never be collected. */
class Pump implements UnderlyingDefaultSource<Uint8Array> {
  #reader: ReadableStreamDefaultReader<Uint8Array>;
  #through: Relay | undefined;
  #tickEvery: number | undefined;
  #last: Uint8Array | undefined;
  #isCancelled = false;

  constructor(reader: ReadableStreamDefaultReader<Uint8Array>, through: Relay, tickEvery?: number) {
    this.#reader = reader;
    this.#through = through;
    this.#tickEvery = tickEvery;
    // An SDK leaves by aborting its request, and may never read again. The wait lets a chunk that
    // was read just before the failure go first.
    reader.closed.catch((error) => setTimeout(() => this.#end(endOf(error))));
  }

  async pull(controller: Controller): Promise<void> {
    const timer = this.#tickEvery && setInterval(() => this.#tick(controller), this.#tickEvery);
    try {
      while (!this.#through?.isOver?.()) {
        const next = await this.#reader.read();
        if (next.done || this.#through === undefined) break;
        const bytes = this.#through.chunk(next.value);
        if (bytes.length !== 0) return controller.enqueue(bytes);
      }
      this.#end("ended");
    } catch (error) {
      this.#end(endOf(error));
      if (this.#last === undefined) throw error;
    } finally {
      clearInterval(timer);
    }
    if (this.#isCancelled) return;
    if (this.#last?.length) controller.enqueue(this.#last);
    controller.close();
    // If the body has failed, that has been passed on already.
    this.#reader.cancel().catch(() => {});
  }

  cancel(reason?: unknown): Promise<void> {
    this.#isCancelled = true;
    this.#end("dropped");
    return this.#reader.cancel(reason);
  }

  #tick(controller: Controller): void {
    const isBeingRead = controller.desiredSize === 0;
    const bytes = isBeingRead ? this.#through?.tick?.() : undefined;
    if (bytes?.length) controller.enqueue(bytes);
  }

  #end(end: End): void {
    const through = this.#through;
    this.#through = undefined;
    if (through) this.#last = through.end(end);
  }
}

function endOf(error: unknown): End {
  return (error as Error | undefined)?.name === "AbortError" ? "dropped" : "failed";
}
