// What crosses to and from the module as JSON.

import type { Collapsed, Result, ToolCall } from "./types.js";

export const LOST = "WebAssembly failed or ran out of memory";

export function optionsJson(options: object): string {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw new TypeError("the options must be an object");
  }
  return JSON.stringify(options);
}

export function withShortcuts(result: Result & { whole: boolean }): Collapsed {
  let text = "";
  const toolCalls: ToolCall[] = [];
  for (const block of result.choices.find((choice) => choice.index === 0)?.blocks ?? []) {
    if (block.type === "text") text += block.text;
    else if (block.type === "tool_call") toolCalls.push(block);
  }
  const collapsed = result as Collapsed;
  collapsed.text = text;
  collapsed.toolCalls = toolCalls;
  return collapsed;
}

/** The result of a stream that was lost with the module. */
export function lostResult(): Collapsed {
  const truncation = { kind: "limit", reason: LOST, offset: 0 } as const;
  const integrity = { dropped_chunks: 0, harmony_unparsed: false, truncation };
  return withShortcuts({ outcome: "truncated", choices: [], integrity, whole: false });
}

export function finished(): never {
  throw new TypeError("the body has ended already");
}
