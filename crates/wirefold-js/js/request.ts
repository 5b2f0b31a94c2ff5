// Checks, repairs and translates a request before it is sent.

import * as wasm from "../wasm/wirefold.js";
import { optionsJson } from "./boundary.js";
import { bytesOf, isChunk } from "./inbox.js";
import { call } from "./module.js";
import type { Chunk } from "./types.js";

/** A request's JSON, or the plain data for it. */
export type RequestBody = Chunk | object;
export type Provider = "anthropic" | "openai" | "gemini" | "bedrock";
/** The dialects whose requests can be translated. */
export type Client = "anthropic" | "openai-chat" | "openai-responses" | "gemini";
/** A kind of server. `compatible` is one that imitates OpenAI's chat API. */
export type Target = "openai" | "compatible" | "responses" | "anthropic" | "gemini" | "bedrock";

/** Something that the provider would refuse or, if it is not `blocking`, that is unwise. */
export interface Finding {
  kind: string;
  path: string;
  message: string;
  blocking: boolean;
  retryable: boolean;
}

/** Something that was dropped, replaced or invented, with its JSON Pointer in the input. */
export interface Report {
  path: string;
  reason: string;
}

export interface CheckOptions {
  maxImages?: number;
  maxImageBytes?: number;
}

export interface RepairOptions extends CheckOptions {
  /** Put a note in place of whatever would still be refused. */
  omit?: boolean;
}

/** How requests are prepared for a server. */
export interface TargetOptions extends RepairOptions {
  /** Whose limits apply. The target's by default. */
  provider?: Provider;
  /** Named in place of the request's own. */
  model?: string;
  repair?: boolean;
  /** The limit on output tokens, for a request that gives none. */
  maxTokens?: number;
  /** A JSON Merge Patch, which is applied last. */
  patch?: Record<string, unknown>;
}

export interface TranslateOptions extends TargetOptions {
  /** The request's dialect. `anthropic` by default. */
  client?: Client;
  /** `openai` by default. */
  target?: Target;
  /** Ask for a stream, as a Gemini request does in its URL. */
  stream?: boolean;
}

interface Rewritten {
  /** The new request as JSON text, ready to send. */
  body: string;
  reports: Report[];
}

/** A request with what could be `fixed`, and the `findings` that remain. */
export interface Repaired extends Rewritten {
  fixed: Finding[];
  findings: Finding[];
}

export interface Translation extends Rewritten {
  /** What follows the base URL that the provider's SDK would be given. */
  path: string;
  /** The findings that did not block it. */
  advice: Finding[];
}

/** A request could not be read, or has `findings` that stop its translation. */
export class RequestError extends Error {
  override name = "RequestError";
  readonly findings: Finding[];

  constructor(message: string, findings: Finding[] = []) {
    super(message);
    this.findings = findings;
  }
}

/** Finds the media in a request that `provider` would refuse. */
export function check(request: RequestBody, provider: Provider, options?: CheckOptions): Finding[] {
  return run("check", request, { ...options, provider: String(provider) }).findings;
}

/** Fixes what can be fixed. */
export function repair(
  request: RequestBody,
  provider: Provider,
  options?: RepairOptions,
): Repaired {
  return run("repair", request, { ...options, provider: String(provider) });
}

/** Rewrites a request for another provider's API. */
export function translate(request: RequestBody, options: TranslateOptions = {}): Translation {
  return run("translate", request, options);
}

export function requestBytes(request: RequestBody): Uint8Array {
  if (typeof request === "string") return new TextEncoder().encode(request);
  if (isChunk(request)) return bytesOf(request);
  // As JSON, a Request, a promise or a stream would pass for a request with nothing in it.
  if (Object.prototype.toString.call(request) !== "[object Object]") {
    throw new TypeError("a request is JSON text, its bytes or plain data");
  }
  return requestBytes(JSON.stringify(request));
}

function run(job: string, request: RequestBody, options: object) {
  const [settings, bytes] = [optionsJson(options), requestBytes(request)];
  const [body, json = ""] = call(() => wasm.runOnRequest(job, settings, bytes));
  const notes = JSON.parse(json);
  if (notes.error !== undefined) throw new RequestError(notes.error, notes.findings);
  return { body, ...notes };
}
