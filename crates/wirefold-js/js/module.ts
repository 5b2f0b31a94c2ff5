// Keeps the package working when its WebAssembly fails, as it does when it runs out of memory.

import * as wasm from "../wasm/wirefold.js";

const EMPTY = new Uint8Array(0);
let view = EMPTY;

/** How often the module has been started anew. */
export let restarts = 0;

/** The place in the module's memory that chunks are copied to. */
export function inbox(): Uint8Array {
  // A view becomes empty when the memory grows.
  if (view.length === 0) {
    view = new Uint8Array(wasm.inboxMemory().buffer, wasm.inboxAddress(), wasm.inboxSize());
  }
  return view;
}

/** Starts the module anew if this error has left it in no state to go on, and tells whether so. */
function recover(error: unknown): boolean {
  const name = (error as Error | undefined)?.name;
  if (name !== "RuntimeError" && name !== "RangeError") return false;
  restarts++;
  view = EMPTY;
  try {
    wasm.__wbg_reset_state();
  } catch {
    // With no room for a new module, the next failure tries again.
  }
  return true;
}

/** Runs something in the module that depends on nothing else in it. */
export function call<T>(work: () => T): T {
  // Others may have used the memory up, so a second try has a new module to itself.
  for (let isLast = false; ; isLast = true) {
    try {
      return work();
    } catch (error) {
      if (!recover(error)) throw new TypeError(`wrong argument: ${(error as Error).message}`);
      if (isLast) throw new RangeError("wirefold ran out of memory", { cause: error });
    }
  }
}

/** Something in the module. It is lost if the module fails, for its own work or another's. */
export class Held<T> {
  protected inner: T | undefined;

  constructor(inner: T | undefined) {
    this.inner = inner;
  }

  /** Gives nothing if it is lost. */
  use<R>(work: (inner: T) => R): R | undefined {
    try {
      return this.inner && work(this.inner);
    } catch (error) {
      return this.lose(error);
    }
  }

  protected lose(error: unknown): undefined {
    this.inner = undefined;
    recover(error);
  }
}

/** The same for something that takes chunks, with no closure to make for each. */
export class HeldReceiver<T extends { push(length: number): void }> extends Held<T> {
  push(length: number): void {
    try {
      this.inner?.push(length);
    } catch (error) {
      this.lose(error);
    }
  }
}
