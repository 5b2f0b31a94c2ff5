import * as wasm from "../wasm/wirefold.js";
import { construct, withShortcuts } from "./boundary.js";
import { Sender } from "./inbox.js";
import { type Relay, relay } from "./relay.js";
import { headerLines, isResponse, notify } from "./response.js";
import type { End, Observation, Options } from "./types.js";

export interface TapOptions extends Omit<Options, "tools" | "status"> {
  /** The `performance.now()` that times count from, such as when the request was sent. */
  start?: number;
}

/**
 * Gives a response with the same head and bytes, and calls `onEnd` once: when its body ends, fails
 * or is cancelled. An exception in `onEnd` is logged.
 */
export function tap(
  response: Response,
  onEnd: (seen: Observation) => unknown,
  { start, ...options }: TapOptions = {},
): Response {
  if (!isResponse(response)) throw new TypeError("tap takes a Response");
  if (typeof onEnd !== "function") throw new TypeError("onEnd must be a function");
  const through = watching(
    response,
    options,
    start === undefined ? 0 : performance.now() - start,
    onEnd,
  );
  if (response.body === null) {
    through.end("ended");
    return response;
  }
  return withBody(response, relay(response.body, through));
}

function watching(
  response: Response,
  options: Options,
  waited: number,
  onEnd: (seen: Observation) => unknown,
): Relay {
  const [status, lines, sender] = [response.status, headerLines(response), new Sender()];
  const watch = construct(options, (json) => new wasm.Watch(json, status, lines));
  return {
    chunk(chunk: Uint8Array): Uint8Array {
      sender.send(chunk, watch);
      return chunk;
    },
    end(end: End): undefined {
      const seen = JSON.parse(watch.finish(end));
      seen.totalTime += waited;
      if (seen.timeToFirstToken !== undefined) seen.timeToFirstToken += waited;
      notify(onEnd, { ...seen, result: withShortcuts(seen.result), status });
    },
  };
}

function withBody(response: Response, body: ReadableStream<Uint8Array>): Response {
  const { status, statusText, headers } = response;
  // A server may send a status that the constructor refuses, and it takes no URL.
  const copy = new Response(body, { status: Math.min(status, 599), statusText, headers });
  for (const key of ["status", "url", "redirected", "type"] as const) {
    if (copy[key] !== response[key]) Object.defineProperty(copy, key, { value: response[key] });
  }
  return copy;
}
