// Copies chunks into the module's memory, a piece at a time.

import { inbox } from "./module.js";
import type { Chunk } from "./types.js";

/** Something in the module that reads the first `length` bytes of the inbox. */
export interface Receiver {
  push(length: number): void;
}

const encoder = new TextEncoder();

/** Sends the chunks of one body, in order. */
export class Sender {
  /** The first half of a surrogate pair, if the last chunk was a string that ended with one. */
  #half = "";

  send(chunk: Chunk, to: Receiver): void {
    if (typeof chunk === "string") {
      const text = this.#half + chunk;
      const isCut = (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800;
      this.#half = isCut ? text.slice(-1) : "";
      sendText(isCut ? text.slice(0, -1) : text, to);
    } else {
      const bytes = chunk instanceof Uint8Array ? chunk : bytesOf(chunk);
      if (this.#half !== "" && bytes.length > 0) this.flush(to);
      sendBytes(bytes, to);
    }
  }

  flush(to: Receiver): void {
    sendText(this.#half, to);
    this.#half = "";
  }
}

export function isChunk(value: unknown): value is Chunk {
  return typeof value === "string" || ArrayBuffer.isView(value) || isArrayBuffer(value);
}

/** Unlike `instanceof`, this also knows a buffer from another realm, such as a test runner's. */
function isArrayBuffer(value: unknown): value is ArrayBuffer {
  return Object.prototype.toString.call(value).endsWith("ArrayBuffer]");
}

export function bytesOf(chunk: unknown): Uint8Array {
  if (isArrayBuffer(chunk)) return new Uint8Array(chunk);
  if (!ArrayBuffer.isView(chunk)) throw new TypeError("a chunk is bytes or a string");
  return new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
}

function sendBytes(bytes: Uint8Array, to: Receiver): void {
  const size = inbox().length;
  for (let at = 0; at < bytes.length; at += size) {
    const piece = bytes.length <= size ? bytes : bytes.subarray(at, at + size);
    inbox().set(piece);
    to.push(piece.length);
  }
}

function sendText(text: string, to: Receiver): void {
  for (let rest = text; rest !== ""; ) {
    const { read, written } = encoder.encodeInto(rest, inbox());
    to.push(written);
    rest = rest.slice(read);
  }
}
