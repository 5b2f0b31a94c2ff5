import * as wasm from "../wasm/wirefold.js";
import { finished, lostResult, optionsJson, withShortcuts } from "./boundary.js";
import { Sender } from "./inbox.js";
import { call, HeldReceiver } from "./module.js";
import { headerLines } from "./response.js";
import type { Chunk, Collapsed, Delta, Head, Options } from "./types.js";

/**
 * Turns the chunks of one response back into its message, wherever they are cut.
 *
 * `finish` frees its memory, and so does garbage collection.
 */
export class Collapser {
  #held: HeldReceiver<wasm.Collapser> | undefined;
  #sender = new Sender();
  /** The result, between `lastDeltas` and `finish`. */
  #ended: Collapsed | undefined;

  /** With the `head` of the response, a failure's status and `Retry-After` are in the result. */
  constructor(options?: Options, head?: Head) {
    const json = options === undefined ? undefined : optionsJson(options);
    const lines = head && headerLines(head);
    this.#held = new HeldReceiver(call(() => new wasm.Collapser(json, head?.status, lines)));
  }

  /** Takes the next chunk. Bad bytes never throw: trouble is part of the result. */
  push(chunk: Chunk): void {
    this.#sender.send(chunk, this.#held ?? finished());
  }

  /** Takes the next chunk as `push` does, and gives the deltas that it completes. */
  deltas(chunk: Chunk): Delta[] {
    const held = this.#held ?? finished();
    let deltas: Delta[] = [];
    const push = (length: number) => {
      const more: Delta[] = held.use((it) => JSON.parse(it.deltas(length))) ?? [];
      if (deltas.length === 0) deltas = more;
      else for (const delta of more) deltas.push(delta);
    };
    this.#sender.send(chunk, { push });
    return deltas;
  }

  /** Gives the result so far, in which markup is not parsed yet and arguments are not checked. */
  snapshot(): Collapsed {
    return resultOf((this.#held ?? finished()).use((it) => it.snapshot()));
  }

  /** Says that the body is over, and gives the deltas that were held back. `finish` may follow. */
  lastDeltas(): Delta[] {
    const [deltas, result] = this.#end().use((it) => JSON.parse(it.finishWithDeltas())) ?? [];
    this.#ended = result ? withShortcuts(result) : lostResult();
    return deltas ?? [{ type: "truncated", truncation: this.#ended.integrity.truncation }];
  }

  /** Says that the body is over, and gives the result. */
  finish(): Collapsed {
    const result = this.#ended ?? resultOf(this.#end().use((it) => it.finish()));
    this.#ended = undefined;
    return result;
  }

  #end(): HeldReceiver<wasm.Collapser> {
    const held = this.#held ?? finished();
    this.#held = undefined;
    this.#sender.flush(held);
    return held;
  }
}

function resultOf(json: string | undefined): Collapsed {
  return json === undefined ? lostResult() : withShortcuts(JSON.parse(json));
}
