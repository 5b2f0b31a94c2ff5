// Reads 100,000 streams in every way, and fails if memory keeps growing. It needs --expose-gc.

import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { Collapser, Route, tap } from "wirefold";
import { longChat } from "./streams.js";

const events = longChat(5).map((event) => new TextDecoder().decode(event));
const route = new Route("compatible");
const ask = {
  model: "m",
  max_tokens: 9,
  messages: [{ role: "user", content: "Hi" }],
  stream: true,
};
const filter = (delta, onward) => onward.send(delta);

/** In KiB: the JavaScript heap, and what lies outside it, which includes the module's memory. */
async function heldAfter(streams) {
  for (let number = 1; number <= streams; number++) {
    const collapser = new Collapser();
    for (const event of events) collapser.push(event.replace("Bq7x2L", number));
    // The others are left to the garbage collector.
    if (number % 2) assert.ok(collapser.finish().whole);
    if (number % 20 === 0) await tap(new Response(events.join("")), () => {}).arrayBuffer();
    if (number % 20 === 1) {
      const exchange = route.exchange("/messages", ask);
      const upstream = new Response(events.join(""));
      if (number % 40 === 1) await (await exchange.respond(upstream, { filter })).arrayBuffer();
    }
    // Finalizers can run a round late, and the module never shrinks, so rounds are kept small.
    if (number % 250 === 0) await collect();
  }
  await collect();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) >> 10;
}

async function collect() {
  globalThis.gc();
  await setImmediate();
  await setImmediate();
}

const [early, late] = [await heldAfter(10_000), await heldAfter(100_000)];
console.log(`held: ${early} KiB after 10,000 streams, ${late} KiB after 100,000 more`);
assert.ok(late - early < 2048);
