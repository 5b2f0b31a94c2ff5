import * as wasm from "../wasm/wirefold.js";
import { construct, withShortcuts } from "./boundary.js";
import { Sender } from "./inbox.js";
import { type Relay, relay } from "./relay.js";
import { headerLines, isResponse, notify } from "./response.js";
import type { Collapsed, Dialect, End, Options } from "./types.js";

export interface TranscodeOptions extends Omit<Options, "metadataOnly" | "status"> {
  /** The dialect to write. `dialect` is the source's. */
  to: Dialect;
  /** Written in place of the source's model. */
  model?: string;
  /** An integer to mix into made-up ids. Vary it if the source has no response ids. */
  seed?: number;
  /** The input count for the start of the stream, if the source gives its own only at the end. */
  inputEstimate?: number;
  /** Whether `openai-chat` gets its usage chunk. It does by default. */
  usageChunk?: boolean;
  /** With `markup`, whether the prompt ends in an opening reasoning tag. */
  openReasoning?: boolean;
  /** Writes a keep-alive for each period of this many milliseconds that has no output. */
  keepAlive?: number;
  /** Called once: when the source ends or fails, or the output is cancelled. */
  onEnd?: (done: Transcoded) => unknown;
}

export interface Transcoded {
  /** The source, collapsed. */
  result: Collapsed;
  /** How the output differs from it. */
  reports: { kind: "lost" | "changed" | "invented"; path: string; reason: string }[];
}

/**
 * Gives the same response in another dialect, token by token.
 *
 * Its body never fails: a source that is not whole ends in the target's own error. A status of 400
 * or more stays, with the target's error as the body.
 */
export function transcode(response: Response, options: TranscodeOptions): Response {
  if (!isResponse(response)) throw new TypeError("transcode takes a Response");
  const { to, model, seed, inputEstimate, usageChunk, openReasoning, ...rest } = options;
  const { keepAlive, onEnd = () => {}, ...reading } = rest;
  if (typeof onEnd !== "function") throw new TypeError("onEnd must be a function");
  if (keepAlive !== undefined && !(keepAlive > 0 && keepAlive < 2 ** 31)) {
    throw new TypeError("keepAlive must be a positive number of milliseconds");
  }
  const writing = JSON.stringify({ to, model, seed, inputEstimate, usageChunk, openReasoning });
  const [status, lines] = [response.status, headerLines(response)];
  const rewrite = construct(reading, (json) => new wasm.Rewrite(json, writing, status, lines));
  const headers: [string, string][] = JSON.parse(rewrite.headers());

  // Some successes, such as 204, may have no body, but the output always has one.
  const head = { status: status < 400 ? 200 : Math.min(status, 599), headers };
  const body = response.body ?? new Blob([]).stream();
  return new Response(relay(body, rewriting(rewrite, onEnd), keepAlive), head);
}

function rewriting(rewrite: wasm.Rewrite, onEnd: (done: Transcoded) => unknown): Relay {
  const sender = new Sender();
  return {
    chunk(chunk: Uint8Array): Uint8Array {
      const pieces: Uint8Array[] = [];
      sender.send(chunk, { push: (length) => pieces.push(rewrite.push(length)) });
      return joined(pieces);
    },
    tick: () => rewrite.tick(),
    isOver: () => rewrite.isOver(),
    end(end: End): Uint8Array {
      const last = rewrite.end(end);
      const { result, reports } = JSON.parse(rewrite.finish());
      notify(onEnd, { result: withShortcuts(result), reports });
      return last;
    },
  };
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
