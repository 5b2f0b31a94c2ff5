import { restarts } from "./module.js";
import type { Delta } from "./types.js";

/** Where a filter sends what it lets through. It works only until the filter returns. */
export interface Onward {
  /** Passes a delta on. The deltas of a block whose start was not passed on are dropped. */
  send(delta: Delta): void;
  /** Ends the output with an error of the class `filtered`, which has this message. */
  stop(message: string): void;
}

/** Sees each delta before it is written. If it throws, that is logged and the output stops. */
export type Filter = (delta: Delta, onward: Onward) => void;

/** The form in which the module calls a filter. It answers with a JSON list of steps. */
export function adapt(filter: Filter | undefined) {
  if (filter === undefined) return undefined;
  if (typeof filter !== "function") throw new TypeError("filter must be a function");
  return {
    ask(json: string): string | undefined {
      const before = restarts;
      const steps = stepsOf(filter, JSON.parse(json));
      // The caller is then the old module, which must not go on with the new one's memory.
      if (restarts !== before) throw new Error("the module was started anew");
      return steps && `[${steps}]`;
    },
  };
}

function stepsOf(filter: Filter, shown: Delta): string[] | undefined {
  const [unchanged, steps] = [JSON.stringify(shown), [] as string[]];
  let isOver = false;
  const add = (step: string) => {
    if (isOver) throw new TypeError("onward works only until the filter returns");
    steps.push(step);
  };
  const onward: Onward = {
    send(delta) {
      if (typeof delta?.type !== "string") throw new TypeError("send takes a delta");
      const json = JSON.stringify(delta);
      add(json === unchanged ? "null" : json);
    },
    stop: (message) => add(JSON.stringify(String(message))),
  };
  try {
    const returned: unknown = filter(shown, onward);
    if (returned instanceof Promise) throw new TypeError("a filter cannot be async");
    return steps;
  } catch (error) {
    console.error("wirefold: a filter failed:", error);
    return undefined;
  } finally {
    isOver = true;
  }
}
