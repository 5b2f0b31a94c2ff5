// Passes a body on, and notices every way in which it can end.

import type { End } from "./types.js";

/** What sits between a body and its reader. */
export interface Relay {
  /** Gives the bytes to pass on for this chunk, which may be none. */
  chunk(chunk: Uint8Array): Uint8Array;
  /** Gives the bytes to pass on when there have been none for a while. */
  keepAlive?(): Uint8Array;
  /** Whether the rest of the body is of no use. */
  isOver?(): boolean;
  /** Is called once. Gives the last chunks to pass on, or nothing to end just as the body did. */
  end(end: End, error?: unknown): Uint8Array[] | undefined;
}

type Bytes = ReadableStream<Uint8Array>;
type Read = ReadableStreamReadResult<Uint8Array>;
type Controller = ReadableStreamDefaultController<Uint8Array> & {
  byobRequest?: ReadableStreamBYOBRequest | null;
};

// Where there is no such registry, a body that is neither read nor cancelled goes unnoticed.
const abandoned =
  typeof FinalizationRegistry === "function"
    ? new FinalizationRegistry<Pump>((pump) => pump.cancel().catch(() => {}))
    : undefined;

/** A stream that reads the pump's body only when it is read itself, so it adds no delay or buffer. */
export function streamOf(pump: Pump): Bytes {
  const stream = new ReadableStream(pump as UnderlyingSource<Uint8Array>, { highWaterMark: 0 });
  abandoned?.register(stream, pump);
  return stream;
}

/** Holds no reference to its stream, which could otherwise never be collected. */
export class Pump {
  /** The stream is of the same kind as the body, so any reader of the one can read the other. */
  readonly type: "bytes" | undefined;
  #reader: ReadableStreamDefaultReader<Uint8Array>;
  #through: Relay | undefined;
  #keepAlive: number | undefined;
  /** A read that a keep-alive has overtaken. */
  #reading: Promise<Read> | undefined;
  #ready: Uint8Array[] = [];
  #failure: { error: unknown } | undefined;
  #isCancelled = false;

  constructor(body: Bytes, through: Relay, keepAlive?: number) {
    this.type = isByteStream(body) ? "bytes" : undefined;
    this.#reader = body.getReader();
    this.#through = through;
    this.#keepAlive = keepAlive && Math.ceil(keepAlive);
    // An SDK leaves by aborting its request, and may never read again. The wait lets a chunk that
    // was read just before the failure go first.
    this.#reader.closed.catch((error) => setTimeout(() => this.#end(endOf(error), error)));
  }

  /** Reads until there is something to pass on, or the body is over. */
  async fill(): Promise<void> {
    let quietSince = this.#keepAlive ? performance.now() : 0;
    try {
      while (this.#ready.length === 0 && this.#through && !this.#through.isOver?.()) {
        this.#reading ??= this.#reader.read();
        const next = await (this.#keepAlive
          ? until(quietSince + this.#keepAlive, this.#reading)
          : this.#reading);
        if (next === undefined) {
          quietSince = performance.now();
          this.#put(this.#through?.keepAlive?.());
        } else if (next.done) {
          break;
        } else {
          this.#reading = undefined;
          this.#put(this.#through?.chunk(next.value));
        }
      }
      if (this.#ready.length === 0) this.#end("ended");
    } catch (error) {
      this.#end(endOf(error), error);
    }
  }

  async pull(controller: Controller): Promise<void> {
    await this.fill();
    if (this.#isCancelled) return;
    const chunk = this.#ready.shift();
    if (chunk !== undefined) return controller.enqueue(chunk);
    if (this.#failure) throw this.#failure.error;
    controller.close();
    controller.byobRequest?.respond(0);
  }

  cancel(reason?: unknown): Promise<void> {
    this.#isCancelled = true;
    const cancelled = this.#reader.cancel(reason);
    this.#end("dropped");
    return cancelled;
  }

  #put(chunk: Uint8Array | undefined): void {
    if (chunk !== undefined && chunk?.length !== 0) this.#ready.push(chunk);
  }

  #end(end: End, error?: unknown): void {
    const through = this.#through;
    if (through === undefined) return;
    this.#through = undefined;
    const last = through.end(end, error);
    if (last === undefined && end !== "ended") this.#failure = { error };
    for (const chunk of last ?? []) this.#put(chunk);
    // If the body has failed, that has been noted already.
    this.#reader.cancel().catch(() => {});
  }
}

export function endOf(error: unknown): End {
  return (error as Error | undefined)?.name === "AbortError" ? "dropped" : "failed";
}

function isByteStream(body: Bytes): boolean {
  try {
    body.getReader({ mode: "byob" }).releaseLock();
    return true;
  } catch {
    return false;
  }
}

/** Gives nothing if the time comes first. */
function until(time: number, reading: Promise<Read>): Promise<Read | undefined> {
  return new Promise((resolve, reject) => {
    const left = time - performance.now();
    const timer = setTimeout(resolve, Math.max(left, 0), undefined);
    if (left <= 0) resolve(undefined);
    reading.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
