// Streams to measure on, each as a list of its events.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const WORDS =
  "the of and to a in is that for it with as stream parser message provider which token";
const ODDITIES = [".", ",", ":", " 42", ".\n\n", "\n", ' "', " café", " 日本語", " 🙂"];
const encoder = new TextEncoder();

/** As OpenAI sends it, with random padding, a clock that moves, and one odd token in five. */
export function longChat(events = 1000) {
  let seed = 1;
  const below = (limit) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % limit;
  };
  const pick = (list) => list[below(list.length)];
  const event = (number, delta, reason = null) => {
    const chunk = {
      id: "chatcmpl-Bq7x2LmN4pRs8TuVw0YzAbCdEfGhI",
      object: "chat.completion.chunk",
      created: 1_766_000_000 + Math.floor(number / 60),
      model: "gpt-4o-2024-08-06",
      service_tier: "default",
      system_fingerprint: "fp_0123456789",
      choices: [{ index: 0, delta, logprobs: null, finish_reason: reason }],
      usage: null,
      obfuscation: Array.from({ length: below(16) }, () => below(36).toString(36)).join(""),
    };
    return `data: ${JSON.stringify(chunk)}\n\n`;
  };
  const token = () => (below(5) === 0 ? pick(ODDITIES) : ` ${pick(WORDS.split(" "))}`);
  const tokens = Array.from({ length: events }, (_, number) => event(number, { content: token() }));
  const first = event(0, { role: "assistant", content: "" });
  const all = [first, ...tokens, event(events, {}, "stop"), "data: [DONE]\n\n"];
  return all.map((text) => encoder.encode(text));
}

export function real(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".sse"));
  return names.sort().map((name) => {
    const events = readFileSync(join(folder, name), "latin1").split(/(?<=\n\n|\r\n\r\n)/);
    return events.map((event) => new Uint8Array(Buffer.from(event, "latin1")));
  });
}
