// `speed.js [FOLDER]` prints how many times as fast as the peer wirefold is, at one event a chunk.
// FOLDER has real streams, in a subfolder for each dialect. The peer only parses, and keeps nothing.

import assert from "node:assert/strict";
import { join } from "node:path";
import { createParser } from "eventsource-parser";
import { Collapser } from "wirefold";
import { longChat, real } from "./streams.js";

function ours(stream) {
  const collapser = new Collapser();
  for (const chunk of stream) collapser.push(chunk);
  return collapser.finish();
}

function peer(stream, decode) {
  let last;
  const parser = createParser({
    onEvent({ data }) {
      if (data !== "[DONE]") last = JSON.parse(data);
    },
  });
  for (const chunk of stream) parser.feed(decode(chunk));
  return last;
}

const STREAMING = { stream: true };
const shared = new TextDecoder();
const peers = [
  (stream) => {
    const decoder = new TextDecoder();
    return peer(stream, (chunk) => decoder.decode(chunk, STREAMING));
  },
  // Node has a faster path for this, which would break a character that the network cuts in two.
  (stream) => peer(stream, (chunk) => shared.decode(chunk)),
];

/** Each reader's best time on each stream. They take turns, so that a busy machine slows all. */
function milliseconds(readers, streams, rounds) {
  const best = readers.map(() => streams.map(() => Infinity));
  for (let round = 0; round < rounds; round++) {
    for (const [reader, read] of readers.entries()) {
      for (const [number, stream] of streams.entries()) {
        const start = performance.now();
        read(stream);
        best[reader][number] = Math.min(best[reader][number], performance.now() - start);
      }
    }
  }
  return best;
}

function isReadable(stream) {
  try {
    return peers[0](stream) !== undefined;
  } catch {
    return false;
  }
}

const sum = (numbers) => numbers.reduce((a, b) => a + b);

function row(name, streams, rounds) {
  const [mine, ...others] = milliseconds([ours, ...peers], streams, rounds);
  const perEvent = (sum(mine) / sum(streams.map((it) => it.length))) * 1e6;
  const cells = [name, streams.length.toLocaleString("en"), perEvent.toFixed(0)];
  for (const theirs of others) {
    const ratios = theirs.map((time, number) => time / mine[number]).sort((a, b) => a - b);
    const median = streams.length > 1 ? ` (${ratios[ratios.length >> 1].toFixed(1)})` : "";
    cells.push((sum(theirs) / sum(mine)).toFixed(1) + median);
  }
  console.log(`| ${cells.join(" | ")} |`);
}

console.log(
  "| Streams | Count | ns an event | eventsource-parser | The same, with whole characters |",
);
console.log("|---|--:|--:|--:|--:|");
const folder = process.argv[2];
if (folder) {
  row("Real, all SSE", real(folder).filter(isReadable), 15);
  const chats = real(join(folder, "openai-chat")).filter((it) => it.length >= 200);
  row("Real chat, 200 events or more", chats.filter(isReadable), 30);
}
assert.ok(ours(longChat()).whole);
row("Generated chat, 1,000 events", [longChat()], 500);
