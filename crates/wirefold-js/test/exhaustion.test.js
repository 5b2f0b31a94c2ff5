// Responses that are too large, where WebAssembly has only 96 MiB.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";
import { CHAT, events, signal } from "./support.js";

setFlagsFromString(`--wasm-max-mem-pages=${96 * 16}`);
const { Collapser, collapse, Route, tap, transcode } = await import("wirefold");

const MIB = 1 << 20;
const NO_LIMITS = { maxFrame: 2 ** 31, maxResult: 2 ** 31 };
const START = events(CHAT).slice(0, 2).join("");
const text = (content) => `data: {"choices":[{"delta":{"content":"${content}"}}]}\n\n`;
const ONE_EVENT = [`${START}data: `, "a".repeat(MIB)];

/** A body that has `start`, and then `piece` until it has that many MiB. */
function large([start, piece], size = 100) {
  const bytes = Buffer.from(piece);
  const pieces = Array.from({ length: Math.ceil((size * MIB) / bytes.length) }, () => bytes);
  return new Response(ReadableStream.from([Buffer.from(start), ...pieces]));
}

async function lengthOf(response) {
  let length = 0;
  for await (const chunk of response.body) length += chunk.length;
  return length;
}

for (const [name, body] of Object.entries({
  "one event": ONE_EVENT,
  "much text": [START, text("a".repeat(MIB))],
  "large events": [START, text("a".repeat(3900 << 10))],
  "no known dialect": ["", `data: {"a":"${"a".repeat(MIB)}"}\n\n`],
})) {
  test(`the default limits come first: ${name}`, async () => {
    const bystander = new Collapser();
    bystander.push(CHAT);
    assert.match((await collapse(large(body))).integrity.truncation.reason, /limit of/);
    const done = signal();
    await lengthOf(transcode(large(body), { to: "openai-responses", onEnd: done.resolve }));
    assert.match((await done.promise).error.message, /limit of/);
    assert.ok(bystander.finish().whole);
  });
}

test("what is just within the default limits fits", async () => {
  const whole = text("a".repeat(3900 << 10)) + CHAT;
  const done = signal();
  await lengthOf(transcode(new Response(whole), { to: "openai-responses", onEnd: done.resolve }));
  assert.ok((await done.promise).result.whole);
  const { integrity } = await collapse(
    `data: {"choices":[],"x":[${"[],".repeat(2_000_000)}1]}\n\n`,
  );
  assert.match(integrity.truncation.reason, /value limit/);
});

test("a tap passes every byte when the memory runs out", async () => {
  const [seen, bystander] = [signal(), signal()];
  const other = tap(new Response(CHAT), bystander.resolve);
  const length = await lengthOf(tap(large(ONE_EVENT), seen.resolve, NO_LIMITS));
  assert.equal(length, ONE_EVENT[0].length + 100 * MIB);
  const { end, result, length: counted } = await seen.promise;
  assert.deepEqual([end, result.whole, counted], ["ended", false, length]);
  assert.match(result.integrity.truncation.reason, /memory/);
  assert.equal(await other.text(), CHAT);
  assert.equal((await bystander.promise).result.whole, false);
  assert.ok((await collapse(CHAT)).whole);
});

for (const to of ["anthropic", "openai-chat", "openai-responses", "gemini", "bedrock-converse"]) {
  test(`a stream for ${to} then ends in an error`, async () => {
    const written = await transcode(large(ONE_EVENT), { to, ...NO_LIMITS }).arrayBuffer();
    const result = await collapse(written);
    assert.deepEqual([result.text, result.outcome], ["Checking", "error"]);
    assert.match(result.error.message, /memory/);
    assert.ok((await collapse(transcode(new Response(CHAT), { to }))).whole);
  });
}

test("an exchange with no head yet then fails with a status, and its route lives on", async () => {
  const route = new Route("anthropic", NO_LIMITS);
  const ask = () => route.exchange("/responses", { model: "m", input: "Hi" });
  const response = await ask().respond(large(["data: ", ONE_EVENT[1]]));
  assert.equal(response.status, 500);
  assert.match((await response.json()).error.message, /memory/);
  assert.equal(ask().path, "/v1/messages");
});
