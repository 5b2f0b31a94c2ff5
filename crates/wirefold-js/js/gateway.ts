// Serves one API from another.

import * as wasm from "../wasm/wirefold.js";
import { optionsJson } from "./boundary.js";
import { adapt } from "./filter.js";
import { call, Held } from "./module.js";
import { streamOf } from "./relay.js";
import {
  type Client,
  type Report,
  type RequestBody,
  requestBytes,
  type Target,
  type TargetOptions,
} from "./request.js";
import { headerLines, isResponse } from "./response.js";
import { checkOptions, type RewriteOptions, Rewriting, type Transcoded } from "./rewriting.js";
import type { Options, ProviderError } from "./types.js";

export interface RouteOptions
  extends TargetOptions,
    Pick<Options, "markup" | "openReasoning" | "harmony" | "maxFrame" | "maxResult"> {}

/** What became of an exchange. */
export interface Replied extends Transcoded {
  /** The bytes of content that the server sent, for a bill when it sent no usage. */
  contentBytes?: number;
}

/** One request on its way to the server. Post `body` to `path`, with `headers` and your key. */
export interface Exchange {
  client: Client;
  /** What follows the base URL that the provider's SDK would be given. */
  path: string;
  headers: Record<string, string>;
  body: string;
  reports: Report[];
  /** The model that the server is asked for. */
  model?: string;
  /** Whether it is asked for a stream. */
  stream: boolean;
  /** Roughly how many tokens the input has. */
  inputEstimate: number;
  /**
   * Turns the server's response into the client's, once.
   *
   * It waits for the first content, the end or a keep-alive, so an error that comes first has a
   * real HTTP status, and you can try another route. The body never fails.
   */
  respond(upstream: Response, options?: RewriteOptions<Replied>): Promise<Response>;
}

/** A response that is only an error, in the client's dialect. */
export class Refusal extends Error {
  override name = "Refusal";
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly body: string;

  /** An error of a gateway's own, such as a wrong key or a server that cannot be reached. */
  constructor(client: Client, errorClass: ProviderError["class"], message: string) {
    super(message);
    const made = JSON.parse(call(() => wasm.refusal(client, errorClass, message)));
    [this.status, this.headers, this.body] = [made.status, made.headers, made.body];
  }

  /** The response to send. */
  response(): Response {
    return new Response(this.body, { status: this.status, headers: this.headers });
  }
}

/** A server, and how requests are prepared for it. Make it once. */
export class Route {
  #settings: string;
  #reading: string;

  constructor(target: Target, options: RouteOptions = {}) {
    const { markup, openReasoning, harmony, maxFrame, maxResult, ...rest } = options;
    this.#settings = optionsJson({ ...rest, target: String(target) });
    this.#reading = optionsJson({ markup, openReasoning, harmony, maxFrame, maxResult });
    // So that a wrong option throws here, and not for each request.
    this.#pending("", new Uint8Array(0)).free();
  }

  /**
   * Translates one request, or throws a `Refusal` to send to the client. `path` is that of the
   * client's URL, and shows its dialect unless `client` is given.
   */
  exchange(path: string, request: RequestBody, client?: Client): Exchange {
    const pending = this.#pending(path, requestBytes(request), client);
    const [body, described] = [pending.takeBody(), JSON.parse(pending.describe())];
    if (body === undefined) {
      pending.free();
      throw Object.assign(new Refusal("openai-chat", "other", described.message), described);
    }
    const { input_estimate: inputEstimate, model, ...rest } = described;
    const respond = responder(pending, rest.client);
    return { ...rest, body, model: model ?? undefined, inputEstimate, respond };
  }

  #pending(path: string, body: Uint8Array, client?: Client): wasm.Pending {
    if (typeof path !== "string") throw new TypeError("the path must be a string");
    return call(() => new wasm.Pending(this.#settings, this.#reading, client, path, body));
  }
}

function responder(pending: wasm.Pending, client: Client): Exchange["respond"] {
  let isUsed = false;
  return async (upstream, options = {}) => {
    if (!isResponse(upstream)) throw new TypeError("respond takes a Response");
    if (isUsed) throw new TypeError("the exchange has had its reply already");
    checkOptions(options);
    const [status, lines, ask] = [upstream.status, headerLines(upstream), adapt(options.filter)];
    isUsed = true;
    const reply = new Held(new Held(pending).use((it) => it.reply(status, lines, ask)));
    const rewriting = new Rewriting(reply, client, undefined, options.onEnd);
    const pump = rewriting.pump(upstream, options.keepAlive);
    await pump.fill();
    return new Response(streamOf(pump), rewriting.head);
  };
}
