import * as wasm from "../wasm/wirefold.js";
import { construct, finished, withShortcuts } from "./boundary.js";
import { Sender } from "./inbox.js";
import { headerLines } from "./response.js";
import type { Chunk, Collapsed, Delta, Head, Options } from "./types.js";

/**
 * Turns the chunks of one response back into its message, wherever they are cut.
 *
 * `finish` frees its memory, and so does garbage collection.
 */
export class Collapser {
  #inner: wasm.Collapser | undefined;
  #sender = new Sender();
  /** The result, between `lastDeltas` and `finish`. */
  #ended: Collapsed | undefined;

  /** With the `head` of the response, a failure's status and `Retry-After` are in the result. */
  constructor(options?: Options, head?: Head) {
    const lines = head && headerLines(head);
    this.#inner = construct(options, (json) => new wasm.Collapser(json, head?.status, lines));
  }

  /** Takes the next chunk. Bad bytes never throw: trouble is part of the result. */
  push(chunk: Chunk): void {
    this.#sender.send(chunk, this.#inner ?? finished());
  }

  /** Takes the next chunk as `push` does, and gives the deltas that it completes. */
  deltas(chunk: Chunk): Delta[] {
    const inner = this.#inner ?? finished();
    let deltas: Delta[] = [];
    const push = (length: number) => {
      const more: Delta[] = JSON.parse(inner.deltas(length));
      if (deltas.length === 0) deltas = more;
      else for (const delta of more) deltas.push(delta);
    };
    this.#sender.send(chunk, { push });
    return deltas;
  }

  /** Says that the body is over, and gives the deltas that were held back. `finish` may follow. */
  lastDeltas(): Delta[] {
    const [deltas, result] = JSON.parse(this.#end().finishWithDeltas());
    this.#ended = withShortcuts(result);
    return deltas;
  }

  /** Says that the body is over, and gives the result. */
  finish(): Collapsed {
    const result = this.#ended ?? withShortcuts(JSON.parse(this.#end().finish()));
    this.#ended = undefined;
    return result;
  }

  #end(): wasm.Collapser {
    const inner = this.#inner ?? finished();
    this.#inner = undefined;
    this.#sender.flush(inner);
    return inner;
  }
}
