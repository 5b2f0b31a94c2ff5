import * as wasm from "../wasm/wirefold.js";
import { optionsJson } from "./boundary.js";
import { adapt } from "./filter.js";
import { call, Held } from "./module.js";
import { streamOf } from "./relay.js";
import { headerLines, isResponse } from "./response.js";
import { checkOptions, type RewriteOptions, Rewriting, type Transcoded } from "./rewriting.js";
import type { Dialect, Options } from "./types.js";

export interface TranscodeOptions
  extends Omit<Options, "metadataOnly" | "status">,
    RewriteOptions<Transcoded> {
  /** The dialect to write. `dialect` is the source's. */
  to: Dialect;
  /** Written in place of the source's model. */
  model?: string;
  /** An integer that makes the made-up ids the same in every run. */
  seed?: number;
  /** The input count for the start of the stream, if the source gives its own only at the end. */
  inputEstimate?: number;
  /** Whether `openai-chat` gets its usage chunk. It does by default. */
  usageChunk?: boolean;
}

/**
 * Gives the same response in another dialect, token by token.
 *
 * Its body never fails: a source that is not whole ends in the target's own error. A status of 400
 * or more stays, with the target's error as the body.
 */
export function transcode(response: Response, options: TranscodeOptions): Response {
  if (!isResponse(response)) throw new TypeError("transcode takes a Response");
  checkOptions(options);
  const { to, model, seed = randomSeed(), inputEstimate, usageChunk, ...rest } = options;
  const { filter, keepAlive, onEnd, ...reading } = rest;
  const writing = optionsJson({ to, model, seed, inputEstimate, usageChunk });
  const [status, lines, ask] = [response.status, headerLines(response), adapt(filter)];
  const rewrite = call(() => new wasm.Rewrite(optionsJson(reading), writing, status, lines, ask));
  const headers: [string, string][] = JSON.parse(rewrite.headers());

  const pump = new Rewriting(new Held(rewrite), to, status < 400, onEnd).pump(response, keepAlive);
  const head = { status: status < 400 ? 200 : Math.min(status, 599), headers };
  return new Response(streamOf(pump), head);
}

/** The module has no randomness of its own. */
function randomSeed(): number {
  const [bits = 0n] = crypto.getRandomValues(new BigUint64Array(1));
  return Number(bits >> 11n);
}
