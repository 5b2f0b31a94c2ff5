import * as wasm from "../wasm/wirefold.js";
import { call } from "./module.js";
import type { Dialect, Result } from "./types.js";

/** The body that the provider, or that of another dialect, would have sent without streaming. */
export function toNative(result: Result, dialect?: Dialect): Record<string, unknown> {
  return JSON.parse(call(() => wasm.toNative(resultJson(result), dialect)));
}

/** The assistant's turn, as the dialect's next request takes it: an object, or a list of items. */
export function toMessage(result: Result): Record<string, unknown> | Record<string, unknown>[] {
  return JSON.parse(call(() => wasm.toMessage(resultJson(result))));
}

function resultJson(result: Result): string {
  return JSON.stringify({ ...result, text: undefined, toolCalls: undefined });
}
