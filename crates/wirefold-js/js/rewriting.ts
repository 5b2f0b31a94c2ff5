// What transcoding and exchanges share: one response's way through the module.

import * as wasm from "../wasm/wirefold.js";
import { LOST, lostResult, withShortcuts } from "./boundary.js";
import type { Filter } from "./filter.js";
import { Sender } from "./inbox.js";
import { call, type Held } from "./module.js";
import { Pump, type Relay } from "./relay.js";
import { notify } from "./response.js";
import type { Collapsed, Dialect, End, ProviderError } from "./types.js";

export interface RewriteOptions<Done> {
  /** Sees each delta before it is written. Only what it sends onward is. */
  filter?: Filter;
  /** Writes a keep-alive for each period of this many milliseconds that has no output. */
  keepAlive?: number;
  /** Called once: when the source ends or fails, or the output is cancelled. */
  onEnd?: (done: Done) => unknown;
}

export interface Transcoded {
  /** The source, collapsed. */
  result: Collapsed;
  /** How the output differs from it. */
  reports: { kind: "lost" | "changed" | "invented"; path: string; reason: string }[];
  /** The error that the output ends in, if it does. */
  error?: ProviderError;
}

const NOTHING = new Uint8Array(0);

export function checkOptions({ keepAlive, onEnd = () => {} }: RewriteOptions<never>): void {
  if (typeof onEnd !== "function") throw new TypeError("onEnd must be a function");
  if (keepAlive !== undefined && !(keepAlive > 0 && keepAlive < 2 ** 31)) {
    throw new TypeError("keepAlive must be a positive number of milliseconds");
  }
}

export class Rewriting<Done extends Transcoded> implements Relay {
  #held: Held<wasm.Rewrite>;
  #to: Dialect;
  #onEnd: (done: Done) => unknown;
  #sender = new Sender();
  #head: ResponseInit | undefined;
  #isStream: boolean;

  /** For an exchange, `isStream` is not known until its head is. */
  constructor(
    held: Held<wasm.Rewrite>,
    to: Dialect,
    isStream: boolean | undefined,
    onEnd: (done: Done) => unknown = () => {},
  ) {
    [this.#held, this.#to, this.#onEnd] = [held, to, onEnd];
    this.#isStream = isStream ?? false;
    if (isStream !== undefined) this.#head = {};
  }

  /** The head of an exchange's response. It is certain once there is output. */
  get head(): ResponseInit | undefined {
    return this.#head;
  }

  pump(source: Response, keepAlive: number | undefined): Pump {
    // Some successes, such as 204, may have no body, but the output always has one.
    return new Pump(source.body ?? new Blob([]).stream(), this, keepAlive);
  }

  chunk(chunk: Uint8Array): Uint8Array {
    const pieces: Uint8Array[] = [];
    const push = (length: number) => pieces.push(this.#step((it) => it.push(length)));
    this.#sender.send(chunk, { push });
    return joined(pieces);
  }

  keepAlive(): Uint8Array {
    return this.#step((it) => it.keepAlive());
  }

  isOver(): boolean {
    return this.#held.use((it) => it.isOver()) ?? true;
  }

  end(end: End): Uint8Array[] {
    const ended = this.#held.use((it) => ({ last: it.end(end), ...JSON.parse(it.finish()) }));
    const { last, lastWrite, head, result, ...rest } = ended ?? this.#lost();
    this.#head ??= head;
    notify(this.#onEnd, { result: withShortcuts(result), ...rest });
    const cut = last.length - lastWrite;
    return [last.slice(0, cut), last.slice(cut)];
  }

  #step(write: (rewrite: wasm.Rewrite) => Uint8Array): Uint8Array {
    const written = this.#held.use((it) => {
      const bytes = write(it);
      if (bytes.length > 0 && this.#head === undefined) {
        [this.#head, this.#isStream] = [JSON.parse(it.head()), true];
      }
      return bytes;
    });
    return written ?? NOTHING;
  }

  /** The ending of a response that was lost with the module, which the new module writes. */
  #lost() {
    const error = { message: LOST, class: "server", retryable: true, raw: {} };
    const { status, headers, body } = JSON.parse(
      call(() => wasm.refusal(this.#to, "server", LOST)),
    );
    const last = this.#isStream
      ? call(() => wasm.errorEvent(JSON.stringify({ outcome: "error", error }), this.#to))
      : new TextEncoder().encode(body);
    const head = { status, headers };
    return { last, lastWrite: 0, head, result: lostResult(), reports: [], error };
  }
}

function joined(pieces: Uint8Array[]): Uint8Array {
  if (pieces.length === 1 && pieces[0]) return pieces[0];
  const all = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    all.set(piece, at);
    at += piece.length;
  }
  return all;
}
