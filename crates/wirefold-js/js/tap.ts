import * as wasm from "../wasm/wirefold.js";
import { lostResult, optionsJson, withShortcuts } from "./boundary.js";
import { isChunk, Sender } from "./inbox.js";
import { call, HeldReceiver } from "./module.js";
import { endOf, Pump, type Relay, streamOf } from "./relay.js";
import { headerLines, isResponse, notify } from "./response.js";
import type { End, Observation, Options } from "./types.js";

export interface TapOptions extends Omit<Options, "tools" | "status" | "openReasoning"> {
  /** The `performance.now()` that times count from, such as when the request was sent. */
  start?: number;
}

type OnEnd = (seen: Observation) => unknown;
type Fetch = (input: never, init?: never) => Promise<Response>;

/**
 * Gives a response with the same head and bytes, and calls `onEnd` once: when its body ends, fails
 * or is cancelled. An exception in `onEnd` is logged.
 */
export function tap(response: Response, onEnd: OnEnd, options?: TapOptions): Response;
/** Gives a `fetch` that taps every request, also one that fails before its headers. */
export function tap<F extends Fetch>(
  fetch: F,
  onEnd: OnEnd,
  options?: Omit<TapOptions, "start">,
): (...request: Parameters<F>) => Promise<Response>;
export function tap(source: Response | Fetch, onEnd: OnEnd, given: TapOptions = {}) {
  if (typeof onEnd !== "function") throw new TypeError("onEnd must be a function");
  const { start = performance.now(), ...options } = given;
  const json = optionsJson(options);
  if (isResponse(source)) return tapped(source, watching(json, start, onEnd, source.url, source));
  if (typeof source !== "function") throw new TypeError("tap takes a Response, or fetch");
  watch(json).use((it) => it.free());

  return async (...request: Parameters<Fetch>): Promise<Response> => {
    const [sentAt, url] = [performance.now(), String((request[0] as Request)?.url ?? request[0])];
    let response: Response;
    try {
      response = await source(...request);
    } catch (error) {
      watching(json, sentAt, onEnd, url).end(endOf(error), error);
      throw error;
    }
    return tapped(response, watching(json, sentAt, onEnd, url, response));
  };
}

/** Throws only for a wrong option. */
function watch(options: string, response?: Response): HeldReceiver<wasm.Watch> {
  const [status, lines] = response ? [response.status, headerLines(response)] : [200, ""];
  try {
    return new HeldReceiver(call(() => new wasm.Watch(options, status, lines)));
  } catch (error) {
    if (error instanceof TypeError) throw error;
    return new HeldReceiver<wasm.Watch>(undefined);
  }
}

function watching(
  options: string,
  start: number,
  onEnd: OnEnd,
  url: string,
  response?: Response,
): Relay {
  const [held, sender, status] = [watch(options, response), new Sender(), response?.status];
  const waited = performance.now() - start;
  let length = 0;
  const counter = {
    push(more: number): void {
      length += more;
      held.push(more);
    },
  };
  return {
    chunk(chunk: Uint8Array): Uint8Array {
      if (isChunk(chunk)) sender.send(chunk, counter);
      return chunk;
    },
    end(end: End, error?: unknown): undefined {
      const seen = held.use((it) => JSON.parse(it.finish(end))) ?? { end };
      const result = seen.result ? withShortcuts(seen.result) : lostResult();
      if (seen.timeToFirstToken !== undefined) seen.timeToFirstToken += waited;
      const totalTime = performance.now() - start;
      notify(onEnd, { ...seen, result, status, url, exception: error, totalTime, length });
    },
  };
}

function tapped(response: Response, through: Relay): Response {
  if (response.body === null) {
    through.end("ended");
    return response;
  }
  const { status, statusText, headers } = response;
  const body = streamOf(new Pump(response.body, through));
  // A server may send a status that the constructor refuses, and it takes no URL.
  const copy = new Response(body, { status: Math.min(status, 599), statusText, headers });
  for (const key of ["status", "url", "redirected", "type"] as const) {
    if (copy[key] !== response[key]) Object.defineProperty(copy, key, { value: response[key] });
  }
  return copy;
}
